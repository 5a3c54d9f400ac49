// The messages of the Debug Adapter Protocol: a header with the length, and then JSON.
#pragma once

#include <deque>
#include <nlohmann/json.hpp>
#include <optional>

#include "tools/debug/streams.h"

namespace heddle::debug {

using Json = nlohmann::json;

class Connection {
 public:
  explicit Connection(Streams& streams) : streams_(streams) {}

  // Nothing once the client has gone.
  std::optional<Json> next_request();
  // Takes in what has arrived, without waiting. Returns whether a request of this kind is among it.
  bool has_asked_for(std::string_view command);
  [[nodiscard]] bool has_closed() const { return has_closed_; }

  void respond(const Json& request, const Json& body);
  void refuse(const Json& request, const std::string& reason);
  void tell(const std::string& event, const Json& body = Json::object());

 private:
  bool read_some(bool waits);
  void send(Json message);

  Streams& streams_;
  std::string bytes_;
  std::optional<size_t> length_;  // Once the header is past.
  std::deque<Json> requests_;
  bool has_closed_ = false;
  int sent_ = 0;
};

}  // namespace heddle::debug
