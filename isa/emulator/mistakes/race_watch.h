// Finds two accesses to one place that nothing orders, of which at least one writes.
#pragma once

#include <unordered_map>

#include "isa/emulator/mistakes/clock.h"
#include "isa/emulator/mistakes/scene.h"

namespace heddle {

class RaceWatch {
 public:
  // One lane's access. A time of 0 stands for none.
  struct Stamp {
    Agent agent;
    uint32_t time;
    uint32_t pc : pc_bits;
    uint32_t lane : 6;
    uint32_t is_atomic : 1;
  };

  struct LastStore {
    Stamp stamp;
    uint32_t value;
    bool is_current;   // No atomic has changed the value since.
    bool is_repeated;  // Others have stored it too, in no order. They are among the sharers.
    bool is_flag;
  };

  // The accesses to a buffer or a group's memory, for each cell of it. Of the loads and atomics
  // since the last store, two are enough if they are the two furthest apart.
  struct History {
    int cell_bits = 2;
    bool is_read = false;
    bool has_flags = false;
    bool has_atomics = false;
    SparseArray<LastStore> stores;  // Empty if the kernel cannot write here.
    SparseArray<std::array<Stamp, 2>> sharers;
    std::unordered_map<uint32_t, VectorClock> released;  // By offset.
  };

  struct Group {
    History memory;  // A later group takes it over as it is.
    uint32_t barrier_time = 0;
    VectorClock known;
    VectorClock arriving;
  };

  struct Thread {
    struct FlagRead {
      uint8_t reg;
      History* history;
      uint32_t offset;
    };

    Agent agent = 0;
    Group* group = nullptr;
    VectorClock known{};
    uint64_t stores = 0;  // A bit for the PC of each store that it has made, modulo 64.
    // A warp acquires when it uses the value. In lockstep, only then has the read taken place.
    std::vector<FlagRead> flag_reads{};

    [[nodiscard]] bool knows_others() const { return !known.empty() || !group->known.empty(); }
  };

  explicit RaceWatch(Scene& scene) : scene_(scene), buffers_(scene.hints.buffers.size()) {}

  void begin(Group& group);
  Agent agent_of(const Warp& warp) const;
  // `buffer` is an index into LaunchHints::buffers, for a global access.
  void access(Thread& thread, const Touch& touch, size_t buffer);
  static void use_flags(Thread& thread, const Decoded& instruction);
  // At a barrier or its end.
  static void arrive(const Thread& thread) { thread.group->arriving.join(thread.known); }
  void open_barrier(Group& group);

 private:
  History history_for(Segment segment, uint32_t address, uint32_t bytes);
  void share(Thread& thread, const Touch& touch, History& history, size_t lane, uint32_t cell);
  void store(Thread& thread, const Touch& touch, History& history, size_t lane, uint32_t cell,
             uint32_t value);
  void synchronise(Thread& thread, const Touch& touch, History& history);
  void conflict(const Stamp& earlier, const Touch& touch, size_t lane);
  [[nodiscard]] std::string work_item(const Stamp& stamp) const;

  Scene& scene_;
  std::vector<std::unique_ptr<History>> buffers_;
  uint32_t now_ = 1;
};

}  // namespace heddle
