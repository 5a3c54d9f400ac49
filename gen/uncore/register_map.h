#pragma once

#include "gen/uncore/units.h"

namespace heddle::gen {

// The AXI4-Lite port, and the registers behind it that every GPU has.
class RegisterMap {
 public:
  RegisterMap(Module& m, const Shape& s);

  [[nodiscard]] Signal written(Register offset) const;
  [[nodiscard]] Signal lowest_byte_written(Register offset) const;
  // The bits that a write sets, among the lowest `width`.
  [[nodiscard]] Signal ones_written(Register offset, int width) const;
  // A word with the bytes that the write has strobes for, and otherwise those of `old`.
  [[nodiscard]] Signal merged(const Signal& old) const;
  // What a read gives.
  void show(Register offset, const Signal& value);
  // A register that holds `width` bits, from bit `low` on, of what was written.
  Signal hold(Register offset, const Name& name, int low, int width, uint64_t reset = 0);
  // The same, as an output.
  void setting(Register offset, const std::string& name, int low, int width, uint64_t reset = 0);

  void hold_bases();
  void hold_scheduling();
  // Has the input `packet_ended`.
  void interrupt();
  void show_warp(const Bundle& probe);
  Signal count_cycles();
  // Comes last.
  void answer_reads() const;

 private:
  [[nodiscard]] Signal read(const Signal& address) const;

  Module& m_;
  const Shape& s_;
  Signal writes_;
  Signal address_;
  Signal data_;
  Signal strobes_;
  std::vector<std::pair<Register, Signal>> shown_;
};

}  // namespace heddle::gen
