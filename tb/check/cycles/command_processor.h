#pragma once

#include "tb/check/cycles/context.h"
#include "tb/check/cycles/port_links.h"

namespace heddle::timing {

// Takes packets from the queues to the kernel slots. It knows nothing of signals.
class CommandProcessor {
 public:
  // What it does in a cycle. A slot is claimed for a packet, and later or at once given its kernel.
  struct Acts {
    WarpSet claimed = 0;
    WarpSet admitted = 0;
    WarpSet ending = 0;
    bool is_quiet = false;
    bool refuses = false;  // What is admitted.
    KernelRecord record{};
  };

  // Every queue is empty.
  CommandProcessor(Context& context, const DeviceMemory& memory, bool knows_l2);

  [[nodiscard]] bool idle_reset() const { return idle_reset_; }
  // A packet has a signal, or keeps lines in the L2 that came before the models.
  [[nodiscard]] bool meets_unknown() const { return meets_unknown_; }
  [[nodiscard]] WarpSet aborting() const { return aborting_; }
  [[nodiscard]] WarpSet busy() const { return nonempty() | running_queues() | aborting_; }
  [[nodiscard]] uint32_t read_index(size_t queue) const { return ended_[queue]; }
  [[nodiscard]] std::optional<uint32_t> request() const { return request_; }
  [[nodiscard]] Acts acts() const;
  // Null if the packet is refused.
  std::unique_ptr<Code> take_kernel() { return std::move(code_); }

  void step(uint64_t now, const Acts& acts, const FromPort& port);

 private:
  enum class Stage : uint8_t { idle, packet, sort, descriptor, measure, admit };

  [[nodiscard]] WarpSet queues_of(WarpSet slots) const;
  [[nodiscard]] WarpSet nonempty() const;
  [[nodiscard]] WarpSet running_queues() const {
    return queues_of(context_.are.running | context_.are.following);
  }
  [[nodiscard]] WarpSet next_chain() const;
  [[nodiscard]] WarpSet stopped() const { return aborting_ | queues_of(context_.are.faulted); }
  [[nodiscard]] WarpSet free_slots() const;
  [[nodiscard]] WarpSet next_queue() const;
  void advance(uint64_t now, const Acts& acts, const FromPort& port);
  void read_descriptor();

  Context& context_;
  const DeviceMemory& memory_;
  bool is_shared_;
  std::vector<uint32_t> taken_;
  std::vector<uint32_t> ended_;
  WarpSet aborting_ = 0;
  WarpSet ordered_ = 0;  // Queues that wait for their own packets to end.
  WarpSet visited_ = 0;
  WarpSet resumed_ = 0;  // The slot whose chain the packet in hand may continue.
  bool is_absent_ = false;
  Stage stage_ = Stage::idle;
  bool was_quiet_ = true;
  bool idle_reset_ = true;
  bool meets_unknown_ = false;
  bool knows_l2_;
  bool keeps_l2_ = false;
  std::optional<uint32_t> request_;
  uint32_t address_ = 0;
  DispatchPacket packet_;
  std::unique_ptr<Code> code_;
  uint64_t measured_ = 0;
};

}  // namespace heddle::timing
