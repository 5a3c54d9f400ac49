#pragma once

#include "gen/uncore/units.h"

namespace heddle::gen {

// The AXI4-Lite port. A register that the configuration lacks is never written and reads as 0.
class RegisterMap {
 public:
  RegisterMap(Module& m, const Shape& s);

  [[nodiscard]] Signal written(Register offset) const;
  [[nodiscard]] Signal lowest_byte_written(Register offset) const;
  // The bits that a write sets, among the lowest `width`.
  [[nodiscard]] Signal ones_written(Register offset, int width) const;
  // What a read gives.
  void show(Register offset, const Signal& value);
  void show_wide(Register low, Register high, const Signal& value);
  // A register that holds `width` bits, from bit `low` on, of what was written. Or `count` of them
  // side by side, of which the host reaches the `selected` one.
  Signal hold(Register offset, const Name& name, int low, int width, uint64_t reset = 0,
              const Signal& selected = {}, int count = 1);
  // The same, as an output.
  void setting(Register offset, const std::string& name, int low, int width, uint64_t reset = 0);
  // Comes last.
  void answer_reads() const;

 private:
  [[nodiscard]] bool has(Register offset) const { return s_.signals || !is_shared(offset); }
  // A word with the bytes that the write has strobes for, and otherwise those of `old`.
  [[nodiscard]] Signal merged(const Signal& old) const;

  Module& m_;
  const Shape& s_;
  Signal writes_;
  Signal address_;
  Signal data_;
  Signal strobes_;
  Cases<Signal> shown_;
};

}  // namespace heddle::gen
