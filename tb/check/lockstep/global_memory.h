// Global memory as the kernels must see it.
//
// A miss, store or atomic takes effect for all cores at its `order` record, or at once on a
// GPU that has none. Memory is then what has
// landed, with the writes that are ordered but not yet answered laid over it. Each core has its own
// view of the lines that it has missed, which only its own stores change. An L2 gathers the
// writes to a line into one, up to its `write_back` record.
#pragma once

#include <deque>
#include <functional>
#include <unordered_map>
#include <unordered_set>

#include "gen/config/config.h"
#include "isa/emulator/device_memory.h"
#include "isa/registers.h"
#include "tb/check/lockstep/owed_bus_write.h"

namespace heddle {

class GlobalMemory {
 public:
  using Reader = std::function<void(const ShadowByte* line)>;
  using Update = std::function<OwedBusWrite(const ShadowByte* line)>;

  GlobalMemory(const DeviceMemory& memory, const Config& config)
      : memory_(memory),
        line_bytes_(static_cast<uint32_t>(config.l1.line)),
        has_orders_(config.is_shared()),
        has_l2_(config.l2.enabled),
        lets_loads_pass_(config.lsu.replay_queue),
        cores_(static_cast<size_t>(config.gpu.cores)) {}

  [[nodiscard]] size_t cores() const { return cores_.size(); }
  [[nodiscard]] uint32_t line_bytes() const { return line_bytes_; }
  [[nodiscard]] bool has_orders() const { return has_orders_; }
  [[nodiscard]] bool has_l2() const { return has_l2_; }
  [[nodiscard]] bool lets_loads_pass() const { return lets_loads_pass_; }
  // See LoopWatch.
  uint64_t& epoch() { return epoch_; }

  // Without hints, or once it is let go, nothing is known of what a kernel writes.
  void begin_kernel(uint32_t slot, uint64_t cycle, const LaunchHints* hints);
  void let_go(uint32_t slot) { kernels_.at(slot).hints = nullptr; }
  // Throws if any of its accesses is still under way.
  void end_kernel(uint32_t slot, uint64_t cycle);

  // The line, unless its miss is not yet ordered. Then `reader` can be given it later.
  const ShadowByte* load(const AccessRecord& record);
  void await_line(const AccessRecord& record, Reader reader);
  void store(const AccessRecord& record, std::optional<OwedBusWrite> write);
  void atomic(const AccessRecord& record, Update update);
  void fence(const AccessRecord& record, bool acquires);
  // Any of those, by a kernel that has been let go.
  void unknown_access(const AccessRecord& record);

  void order(uint64_t cycle, const OrderRecord& record);
  void signal(const SignalRecord& record);
  void write_back(uint64_t cycle, uint32_t line);
  void bus_write(uint64_t cycle, uint32_t burst, const std::vector<WrittenByte>& bytes);
  void bus_error(uint32_t address);
  void bus_answer(uint32_t address);

 private:
  using Line = std::vector<ShadowByte>;
  struct View {
    Line bytes;
    bool is_ordered = false;
    uint64_t missed = 0;                               // The cycle.
    std::vector<std::pair<uint32_t, Reader>> readers;  // With their slots.
  };
  struct Request {
    AccessRecord record;
    std::optional<OwedBusWrite> write{};
    Update update{};
  };
  struct Core {
    std::unordered_map<uint32_t, View> views;
    std::deque<Request> unordered;
    uint64_t acquired = 0;
  };
  struct Write {
    uint32_t slot = 0;
    std::optional<OwedBusWrite> owed{};
    std::optional<uint32_t> signal{};  // Its address.
    bool is_sent = false;              // Then `owed` has what the bus carried.
    bool is_exact = true;              // Otherwise the burst need not have the bytes of `owed`.
  };
  // What an L2 holds for a line. Its bytes lie in their places, and the others have no address.
  struct Gathered : Write {
    uint32_t slots = 0;
  };
  struct Owner {
    const LaunchHints* hints = nullptr;
    uint64_t began = 0;
  };

  [[noreturn]] void refuse(const AccessRecord& record, const std::string& what) const;
  [[nodiscard]] bool is_followed(uint32_t slot) const { return kernels_.at(slot).hints != nullptr; }
  [[nodiscard]] uint32_t line_of(uint32_t address) const { return address & ~(line_bytes_ - 1); }
  void read_line(uint32_t line, Line& bytes) const;
  // True if that changed it.
  bool apply(const std::optional<OwedBusWrite>& write, Line& bytes) const;
  void send(Request request);
  void gather(const OrderRecord& record, const std::optional<OwedBusWrite>& write);
  View* ordered_view(const AccessRecord& record);

  const DeviceMemory& memory_;
  uint32_t line_bytes_;
  bool has_orders_;
  bool has_l2_;
  bool lets_loads_pass_;
  std::vector<Core> cores_;
  std::array<Owner, max_kernel_slots> kernels_{};
  std::unordered_map<uint32_t, std::vector<Write>> unanswered_;  // By line, oldest first.
  std::unordered_map<uint32_t, Gathered> gathered_;
  std::unordered_set<uint32_t> refused_;  // Lines in which an L2 and memory may differ.
  Line scratch_;
  bool has_forgotten_ = false;  // Views, which with one core can be had again from memory.
  uint64_t epoch_ = 0;
};

}  // namespace heddle
