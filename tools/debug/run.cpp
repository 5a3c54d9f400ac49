#include "tools/debug/run.h"

#include <cstdio>

namespace heddle::debug {
namespace {

// It is no std::exception, so that nothing takes it for a failure.
struct Abandoned {};

}  // namespace

class Run::Follower final : public WarpFollower {
 public:
  Follower(Run& run, RunningCode code) : run_(run), code_(std::move(code)) {}
  Follower(const Follower&) = delete;
  Follower& operator=(const Follower&) = delete;
  ~Follower() override {
    std::erase_if(run_.warps_, [&](const auto& entry) { return &entry.second.code == &code_; });
  }

  void start(uint32_t slot, const Warp& warp) override {
    run_.warps_.erase(slot);
    run_.warps_.try_emplace(slot, code_, slot, warp);
  }

  void before(uint32_t slot, const Decoded& instruction) override {
    WarpView& view = run_.warps_.at(slot_ = slot);
    view.advance();
    run_.announce({Event::Kind::instruction, &view, view.warp.simt().mask(), &instruction});
    const MemoryAccess access =
        instruction.row->accesses_memory() ? view.warp.access(instruction) : MemoryAccess{};
    if (access.faulty != 0)
      return run_.announce(
          {Event::Kind::fault, &view, access.faulty, &instruction, describe(access)});
    if (const LaneMask lanes = view.perform(instruction); lanes != 0)
      run_.announce({Event::Kind::store, &view, lanes, &instruction});
    // It stays for what is found in this instruction.
    std::erase_if(run_.warps_,
                  [&](const auto& entry) { return entry.second.live == 0 && entry.first != slot; });
  }

  void found(const Mistake& mistake) override {
    const WarpView& view = run_.warps_.at(slot_);
    LaneMask lanes = view.warp.simt().mask();
    for_each_lane(lanes, [&](size_t lane) {
      for (const char end : {' ', ':'}) {
        const size_t named = mistake.message.find("work-item ");
        if (named == mistake.message.find("work-item " + view.item_name(lane) + end))
          lanes = lane_bit(lane);
      }
    });
    run_.announce({Event::Kind::mistake, &view, lanes, nullptr,
                   fmt::format("Mistake ({}): {}", mistake.kind_name(), mistake.message)});
  }

 private:
  static std::string describe(const MemoryAccess& access) {
    const uint32_t address = access.addresses[lowest_lane(access.faulty)];
    if (access.instruction.segment == Segment::kernarg)
      return "Fault: a trap, a failed assertion or a full stack";
    return fmt::format(
        "Fault: a {}-byte access at address {:#x} is {}", access.instruction.access_bytes, address,
        address % access.instruction.access_bytes != 0 ? "misaligned" : "outside its memory");
  }

  Run& run_;
  RunningCode code_;
  uint32_t slot_ = 0;
};

Run::Run(const Subject& subject) : thread_([this, subject] { work(subject); }) {}

Run::~Run() {
  is_abandoned_ = true;
  may_go_.release();
  thread_.join();
}

void Run::work(const Subject& subject) {
  const auto follow = [this](const LaunchHints& hints, RunningKernel& kernel,
                             const DeviceMemory& memory) {
    std::shared_ptr<const Symbols>& symbols = symbols_[hints.object->hsail];
    if (!symbols) symbols = std::make_shared<Symbols>(*hints.object);
    sources_.try_emplace(hints.object->hsail_name, hints.object->hsail);
    // With no kernel at work, the device's memory is up to date, and the host may have changed it.
    if (std::ranges::none_of(warps_, [](const auto& entry) { return entry.second.live != 0; }))
      global_ = std::make_shared<Stored>();
    return std::make_unique<Follower>(
        *this, RunningCode{hints, kernel, memory, symbols, launches_++, global_});
  };
  const auto add_sources = [this](const CodeObject&, const Sources& texts) {
    for (const auto& [name, text] : texts) sources_[name] = text;
  };
  may_go_.acquire();
  try {
    if (!is_abandoned_) status_ = subject.run({follow, &pipeline_, add_sources});
  } catch (const Abandoned&) {
    status_ = 0;
  } catch (const std::exception& error) {
    fmt::print(stderr, "heddle: {}\n", error.what());
    const auto* known = dynamic_cast<const Error*>(&error);
    status_ = static_cast<int>(known != nullptr ? known->status() : Status::failure);
  }
  std::fflush(stdout);
  has_stopped_.release();
}

void Run::announce(const Event& event) {
  if (is_abandoned_) throw Abandoned{};
  ++events_;
  if (!wanted_(event)) return;
  std::fflush(stdout);
  has_stopped_.release();
  may_go_.acquire();
  if (is_abandoned_) throw Abandoned{};
}

void Run::go(Wanted wanted, const std::function<void()>& idle) {
  if (status_) return;
  wanted_ = std::move(wanted);
  may_go_.release();
  while (!has_stopped_.try_acquire_for(std::chrono::milliseconds(50))) idle();
}

const WarpView* Run::find(const ItemId& id) const {
  for (const auto& [slot, view] : warps_) {
    if (view.code.launch == id.launch && view.number == id.warp) return &view;
  }
  return nullptr;
}

}  // namespace heddle::debug
