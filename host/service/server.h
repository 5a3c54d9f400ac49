#pragma once

#include <memory>
#include <optional>

#include "host/service/rows.h"
#include "host/service/shared_core.h"
#include "host/service/window.h"

namespace heddle {

// Answers one process's requests. When it is destroyed, its launches are given up and its buffers
// freed.
class Server {
 public:
  explicit Server(SharedCore& core, RunId run = {}) : core_(core), run_(run) {}
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;
  ~Server() { holdings_->abandoned = true; }

  // Nothing if the request waits for a launch. The core must then advance until `resume` answers.
  std::optional<Message> answer(Message request);
  std::optional<Message> resume();

  [[nodiscard]] bool waiting() const { return waiting_; }
  [[nodiscard]] size_t launches_made() const { return launches_made_; }
  [[nodiscard]] size_t launches_under_way() const { return holdings_->under_way; }

 private:
  Driver& driver();
  void perform(Message& request, Message& reply);
  struct Place {
    const Buffer& buffer;
    Rows rows;
  };
  Place take_place(Message& request);
  // Between the window and so many of the place's bytes.
  void move(Request direction, const Place& place, size_t first, size_t size);
  uint32_t load(Message& request);
  Ticket submit(Message& request);

  SharedCore& core_;
  std::optional<Window> window_;
  RunId run_;
  std::shared_ptr<Holdings> holdings_ = std::make_shared<Holdings>();
  uint32_t loads_ = 0;
  size_t launches_made_ = 0;
  bool waiting_ = false;
};

}  // namespace heddle
