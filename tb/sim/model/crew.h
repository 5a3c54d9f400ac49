#pragma once

#include <atomic>
#include <functional>
#include <thread>
#include <vector>

namespace heddle {

// Threads that each do their share of a job, again and again. A round takes microseconds, so they
// spin for a while before they sleep.
class Crew {
 public:
  Crew(size_t members, std::function<void(size_t member)> job) : job_(std::move(job)) {
    for (size_t member = 1; member < members; ++member)
      helpers_.emplace_back([this, member] { help(member); });
  }
  Crew(const Crew&) = delete;
  Crew& operator=(const Crew&) = delete;
  ~Crew() {
    is_dismissed_ = true;
    begin_round();
  }

  // The caller is member 0.
  void work() {
    if (helpers_.empty()) return job_(0);
    const auto shares = static_cast<uint32_t>(helpers_.size()) * begin_round();
    job_(0);
    await(shares_done_, shares);
  }

 private:
  uint32_t begin_round() {
    const uint32_t round = ++round_;
    round_.notify_all();
    return round;
  }

  void help(size_t member) {
    for (uint32_t round = 1; await(round_, round), !is_dismissed_; ++round) {
      job_(member);
      ++shares_done_;
      shares_done_.notify_one();
    }
  }

  static void await(const std::atomic<uint32_t>& count, uint32_t wanted) {
    constexpr int spins = 200'000;
    for (int looks = 0;; ++looks) {
      const uint32_t now = count.load(std::memory_order_acquire);
      if (now == wanted) return;
      if (looks >= spins) count.wait(now);
    }
  }

  std::function<void(size_t)> job_;
  alignas(64) std::atomic<uint32_t> round_ = 0;
  alignas(64) std::atomic<uint32_t> shares_done_ = 0;
  std::atomic<bool> is_dismissed_ = false;
  std::vector<std::jthread> helpers_;
};

}  // namespace heddle
