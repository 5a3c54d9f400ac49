#include "tools/debug/protocol.h"

#include <regex>

#include "support/error.h"

namespace heddle::debug {

bool Connection::read_some(bool waits) {
  constexpr size_t longest_header = 1000;
  char byte = 0;
  const Streams::Input input = streams_.read(&byte, waits);
  has_closed_ |= input == Streams::Input::end;
  if (input != Streams::Input::byte) return false;
  bytes_ += byte;
  if (!length_ && (bytes_.ends_with("\r\n\r\n") || bytes_.size() > longest_header)) {
    static const std::regex length(R"(Content-Length: *([1-9]\d{0,6})\r\n)", std::regex::icase);
    std::smatch parts;
    if (std::regex_search(bytes_, parts, length)) length_ = std::stoul(parts[1]);
    has_closed_ = !length_;
    bytes_.clear();
  } else if (length_ == bytes_.size()) {
    Json request = Json::parse(bytes_, nullptr, false);
    has_closed_ = !request.is_object() || !request["command"].is_string();
    if (!has_closed_) requests_.push_back(std::move(request));
    length_.reset();
    bytes_.clear();
  }
  if (has_closed_)
    streams_.write(
        2, "heddle: --dap got something other than a request of the Debug Adapter Protocol\n");
  return !has_closed_;
}

std::optional<Json> Connection::next_request() {
  while (requests_.empty() && !has_closed_) read_some(true);
  if (requests_.empty()) return std::nullopt;
  Json request = std::move(requests_.front());
  requests_.pop_front();
  return request;
}

bool Connection::has_asked_for(std::string_view command) {
  while (!has_closed_ && read_some(false)) continue;
  return std::ranges::any_of(requests_,
                             [&](const Json& request) { return request["command"] == command; });
}

void Connection::send(Json message) {
  message["seq"] = ++sent_;
  const std::string text = message.dump(-1, ' ', false, Json::error_handler_t::replace);
  streams_.write(1, fmt::format("Content-Length: {}\r\n\r\n{}", text.size(), text));
}

void Connection::respond(const Json& request, const Json& body) {
  send({{"type", "response"},
        {"request_seq", request.value("seq", Json())},
        {"command", request["command"]},
        {"success", true},
        {"body", body.is_null() ? Json::object() : body}});
}

void Connection::refuse(const Json& request, const std::string& reason) {
  send({{"type", "response"},
        {"request_seq", request.value("seq", Json())},
        {"command", request["command"]},
        {"success", false},
        {"message", reason},
        {"body",
         {{"error", {{"id", 1}, {"format", "{reason}"}, {"variables", {{"reason", reason}}}}}}}});
}

void Connection::tell(const std::string& event, const Json& body) {
  send({{"type", "event"}, {"event", event}, {"body", body}});
}

}  // namespace heddle::debug
