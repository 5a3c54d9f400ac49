#pragma once

#include <unistd.h>

#include <functional>
#include <mutex>
#include <span>

#include "host/driver/driver.h"
#include "host/service/protocol.h"
#include "host/service/rows.h"
#include "host/service/window.h"

namespace heddle {

// The core as a program sees it. Threads take turns. Errors are thrown, having been printed.
class Client {
 public:
  // Reaches the `heddle exec` that started the program, or else simulates this core here.
  explicit Client(const Config& alone = {});

  [[nodiscard]] const CoreFacts& facts() const { return facts_; }

  uint32_t allocate(const std::string& name, uint32_t bytes);
  void release(uint32_t buffer) noexcept;
  // Both sides have the same number of bytes. `on_host` counts from `memory`.
  void write(uint32_t buffer, const Rows& rows, const uint8_t* memory, const Rows& on_host);
  void read(uint32_t buffer, const Rows& rows, uint8_t* memory, const Rows& on_host);
  void copy(uint32_t source, const Rows& from, uint32_t target, const Rows& to);

  uint32_t load(const CodeObject& object, const SourceTexts& sources = {});
  void unload(uint32_t program) noexcept;
  uint32_t variables(uint32_t program);  // Their buffer.
  // Returns the ticks that it took. What the kernel printed goes to stdout, even if it failed.
  uint64_t launch(uint32_t program, const Launch& launch);

  // The two halves of that, between which no simulated time passes. `wait` returns the end of any
  // launch under way, with its `failure` if it has one. Do not mix these with `launch`.
  Ticket submit(uint32_t program, const Launch& launch);
  LaunchEnd wait(std::string& failure);

 private:
  LaunchEnd ask_for_end(const Message& request, std::string& failure);
  void require_owner();
  Message ask(const Message& request);
  void tell(const Message& request) noexcept;

  std::function<Message(const Message&)> exchange_;
  pid_t owner_ = getpid();
  bool complained_ = false;
  std::recursive_mutex mutex_;
  CoreFacts facts_;
  std::unique_ptr<Window> window_;
};

}  // namespace heddle
