#include "host/service/client.h"

#include <unistd.h>

#include <cstdio>
#include <cstdlib>

#include <sstream>
#include "host/service/server.h"
#include "host/service/socket.h"
#include "isa/plugin_instructions.h"

namespace heddle {
namespace {

class ToHeddle {
 public:
  explicit ToHeddle(std::string name) : name_(std::move(name)) {}

  Message answer(const Message& request) {
    try {
      return exchange(request);
    } catch (const Error& error) {
      if (!std::exchange(complained_, true)) fmt::print(stderr, "heddle: {}\n", error.what());
      throw;
    }
  }

 private:
  Message exchange(const Message& request) {
    if (!socket_) socket_.emplace(Socket::connect(name_));
    socket_->send(request);
    std::optional<Message> reply = socket_->receive();
    if (!reply) fail(Status::failure, "`heddle exec` has ended, and its core with it");
    return std::move(*reply);
  }

  std::string name_;
  std::optional<Socket> socket_;
  bool complained_ = false;
};

struct InProcess {
  explicit InProcess(const Config& config)
      : core(facts_of(config), [config] { return open_driver(DeviceKind::rtl, config); }) {}

  SharedCore core;
  Server server{core};

  Message answer(const Message& request) {
    std::optional<Message> reply = server.answer(request);
    for (; !reply; reply = server.resume()) core.advance();
    return std::move(*reply);
  }
};

void put_argument(Message& request, const Argument& argument) {
  request.put(argument.index());
  if (const auto* bytes = std::get_if<ValueArgument>(&argument)) request.put_list(*bytes);
  if (const auto* local = std::get_if<LocalArgument>(&argument)) request.put(*local);
  if (const auto* buffer = std::get_if<Buffer>(&argument)) {
    request.put_list(buffer->name).put(buffer->address).put(buffer->size);
  }
}

Message launch_request(Request kind, uint32_t program, const Launch& launch) {
  Message request;
  request.put(kind).put(program).put_list(launch.kernel);
  request.put_list(launch.grid)
      .put_list(launch.group)
      .put_list(launch.offset)
      .put(launch.queue)
      .put(launch.device_queue_bytes);
  request.put(launch.arguments.size());
  for (const Argument& argument : launch.arguments) put_argument(request, argument);
  return request;
}

}  // namespace

Client::Client(const Config& alone) {
  if (const char* name = std::getenv(socket_variable)) {
    exchange_ = std::bind_front(&ToHeddle::answer, std::make_shared<ToHeddle>(name));
    const char* added = std::getenv(instructions_variable);
    std::istringstream lines(added != nullptr && plugin_instructions().empty() ? added : "");
    int latency = 0;
    for (std::string signature; std::getline(lines >> latency, signature);)
      add_plugin_instruction(signature, latency, nullptr);
  } else {
    exchange_ = std::bind_front(&InProcess::answer, std::make_shared<InProcess>(alone));
  }
  Message reply = ask(Message().put(Request::describe).put(protocol_version));
  facts_ = reply.take<CoreFacts>();
  window_ = std::make_unique<Window>(reply.take<int>());
}

// A forked child shares the socket and the window with its parent.
void Client::require_owner() {
  if (getpid() == owner_) return;
  constexpr const char* problem = "a forked process cannot go on with its parent's use of the GPU";
  if (!std::exchange(complained_, true)) fmt::print(stderr, "heddle: {}\n", problem);
  throw Error(Status::failure, problem);
}

Message Client::ask(const Message& request) {
  const std::scoped_lock lock(mutex_);
  require_owner();
  Message reply = exchange_(request);
  const auto status = reply.take<Status>();
  if (status != Status::success) throw Error(status, reply.take_list());
  return reply;
}

void Client::tell(const Message& request) noexcept {
  try {
    ask(request);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a core that has gone holds nothing.
  }
}

uint32_t Client::allocate(const std::string& name, uint32_t bytes) {
  return ask(Message().put(Request::allocate).put_list(name).put(bytes)).take<uint32_t>();
}

void Client::release(uint32_t buffer) noexcept {
  tell(Message().put(Request::release).put(buffer));
}

void Client::write(uint32_t buffer, const Rows& rows, const uint8_t* memory, const Rows& on_host) {
  for (size_t first = 0; first < rows.bytes(); first += Window::bytes) {
    const std::scoped_lock lock(mutex_);
    require_owner();
    const size_t size = std::min(Window::bytes, rows.bytes() - first);
    on_host.for_each_piece(first, size, [&](size_t at, size_t done, size_t bytes) {
      std::copy_n(memory + at, bytes, window_->part(done, bytes).begin());
    });
    ask(Message().put(Request::write).put(buffer).put(rows).put(first).put(size));
  }
}

void Client::read(uint32_t buffer, const Rows& rows, uint8_t* memory, const Rows& on_host) {
  for (size_t first = 0; first < rows.bytes(); first += Window::bytes) {
    const std::scoped_lock lock(mutex_);
    const size_t size = std::min(Window::bytes, rows.bytes() - first);
    ask(Message().put(Request::read).put(buffer).put(rows).put(first).put(size));
    on_host.for_each_piece(first, size, [&](size_t at, size_t done, size_t bytes) {
      std::ranges::copy(window_->part(done, bytes), memory + at);
    });
  }
}

void Client::copy(uint32_t source, const Rows& from, uint32_t target, const Rows& to) {
  ask(Message().put(Request::copy).put(source).put(from).put(target).put(to));
}

uint32_t Client::load(const CodeObject& object, const SourceTexts& sources) {
  Message request;
  request.put(Request::load).put_list(serialize(object)).put(sources.size());
  for (const auto& [name, text] : sources) request.put_list(name).put_list(text);
  return ask(request).take<uint32_t>();
}

void Client::unload(uint32_t program) noexcept {
  tell(Message().put(Request::unload).put(program));
}

uint32_t Client::variables(uint32_t program) {
  return ask(Message().put(Request::variables).put(program)).take<uint32_t>();
}

LaunchEnd Client::ask_for_end(const Message& request, std::string& failure) {
  const std::scoped_lock lock(mutex_);
  Message reply = ask(request);
  const auto end = reply.take<LaunchEnd>();
  failure = reply.take_list();
  // The program's own stream keeps the order between its lines and the kernel's.
  if (const std::string printed = reply.take_list(); !printed.empty()) {
    std::fwrite(printed.data(), 1, printed.size(), stdout);
    std::fflush(stdout);
  }
  return end;
}

uint64_t Client::launch(uint32_t program, const Launch& launch) {
  std::string failure;
  const LaunchEnd end = ask_for_end(launch_request(Request::launch, program, launch), failure);
  if (end.status != Status::success) throw Error(end.status, failure);
  return end.ticks;
}

Ticket Client::submit(uint32_t program, const Launch& launch) {
  return ask(launch_request(Request::submit, program, launch)).take<Ticket>();
}

LaunchEnd Client::wait(std::string& failure) {
  return ask_for_end(Message().put(Request::wait), failure);
}

}  // namespace heddle
