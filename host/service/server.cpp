#include "host/service/server.h"

namespace heddle {
namespace {

Argument take_argument(Message& request) {
  const auto kind = request.take<size_t>();
  if (kind == Argument(ValueArgument{}).index()) return request.take_list<ValueArgument>();
  if (kind == Argument(LocalArgument{}).index()) return request.take<LocalArgument>();
  return Buffer{request.take_list(), request.take<uint32_t>(), request.take<uint32_t>()};
}

}  // namespace

std::optional<Message> Server::answer(Message request) {
  const auto refusal = [&](const Error& error) {
    core_.record(error);
    return Message().put(error.status()).put_list(std::string_view(error.what()));
  };
  try {
    Message reply;
    perform(request, reply.put(Status::success));
    return waiting_ ? resume() : reply;
  } catch (const Error& error) {
    return refusal(error);
  } catch (const std::exception& error) {
    return refusal(Error(Status::failure, error.what()));
  }
}

std::optional<Message> Server::resume() {
  if (!waiting_ || holdings_->endings.empty()) return std::nullopt;
  waiting_ = false;
  const Ending ending = std::move(holdings_->endings.front());
  holdings_->endings.pop_front();
  const LaunchStatistics& statistics = ending.statistics;
  const Counter ticks = statistics[Counter::cycles] != 0 ? Counter::cycles : Counter::issued;
  return Message()
      .put(Status::success)
      .put(LaunchEnd{ending.ticket, statistics.start_cycle, statistics[ticks],
                     ending.error ? ending.error->status() : Status::success})
      .put_list(std::string_view(ending.error ? ending.error->what() : ""))
      .put_list(ending.printed);
}

Driver& Server::driver() { return *(holdings_->driver = &core_.driver()); }

void Server::perform(Message& request, Message& reply) {
  const auto word = [&] { return request.take<uint32_t>(); };
  switch (const auto kind = request.take<Request>()) {
    case Request::describe:
      if (word() != protocol_version) {
        fail(Status::failure, "the program loaded the library of another Heddle release");
      }
      reply.put(core_.facts()).put(window_.emplace().id());
      break;
    case Request::allocate: {
      const std::string name = request.take_list();
      const Buffer buffer = driver().allocate(name, word());
      holdings_->buffers[buffer.address] = buffer;
      reply.put(buffer.address);
      break;
    }
    case Request::release: {
      const uint32_t address = word();
      driver().release(holdings_->buffers.at(address));
      holdings_->buffers.erase(address);
      break;
    }
    case Request::write:
    case Request::read: {
      const Place place = take_place(request);
      const auto first = request.take<size_t>();
      move(kind, place, first, request.take<size_t>());
      break;
    }
    case Request::copy: {
      const Place source = take_place(request);
      const Place target = take_place(request);
      for (size_t first = 0; first < source.rows.bytes(); first += Window::bytes) {
        const size_t size = std::min(Window::bytes, source.rows.bytes() - first);
        move(Request::read, source, first, size);
        move(Request::write, target, first, size);
      }
      break;
    }
    case Request::load:
      reply.put(load(request));
      break;
    case Request::variables: {
      const Buffer& variables = driver().place_variables(holdings_->programs.at(word()));
      holdings_->buffers[variables.address] = variables;
      reply.put(variables.address);
      break;
    }
    case Request::unload: {
      const uint32_t number = word();
      holdings_->buffers.erase(holdings_->programs.at(number).variables().address);
      driver().unload(holdings_->programs.at(number));
      holdings_->programs.erase(number);
      break;
    }
    case Request::submit:
      reply.put(submit(request));
      break;
    case Request::launch:
      submit(request);
      [[fallthrough]];
    case Request::wait:
      waiting_ = holdings_->under_way > 0 || !holdings_->endings.empty();
      if (!waiting_) fail(Status::failure, "the library waited with no launch under way");
      break;
  }
}

Server::Place Server::take_place(Message& request) {
  return {holdings_->buffers.at(request.take<uint32_t>()), request.take<Rows>()};
}

void Server::move(Request direction, const Place& place, size_t first, size_t size) {
  if (!window_ || place.rows.bytes() == 0)
    fail(Status::failure, "the library asked to move nothing");
  Driver& device = driver();
  place.rows.for_each_piece(first, size, [&](size_t at, size_t done, size_t bytes) {
    if (direction == Request::read) {
      device.read(place.buffer, window_->part(done, bytes), static_cast<uint32_t>(at));
    } else {
      device.write(place.buffer, window_->part(done, bytes), static_cast<uint32_t>(at));
    }
  });
}

uint32_t Server::load(Message& request) {
  Program program = driver().load(parse_code_object(request.take_list(), "program"));
  SourceTexts sources;
  for (auto count = request.take<size_t>(); count > 0; --count) {
    const std::string name = request.take_list();
    sources[name] = request.take_list();
  }
  if (!sources.empty()) core_.on_sources(program.object(), sources);
  holdings_->programs[++loads_] = std::move(program);
  return loads_;
}

Ticket Server::submit(Message& request) {
  using Sizes = std::vector<uint32_t>;
  Program& program = holdings_->programs.at(request.take<uint32_t>());
  Launch launch{.kernel = request.take_list(),
                .grid = request.take_list<Sizes>(),
                .group = request.take_list<Sizes>(),
                .offset = request.take_list<Sizes>(),
                .queue = request.take<uint32_t>(),
                .device_queue_bytes = request.take<uint32_t>()};
  for (auto count = request.take<size_t>(); count > 0; --count) {
    launch.arguments.push_back(take_argument(request));
  }
  const Ticket ticket = core_.submit(run_, holdings_, program, std::move(launch));
  ++launches_made_;
  return ticket;
}

}  // namespace heddle
