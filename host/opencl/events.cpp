#include "host/opencl/events.h"

#include <algorithm>
#include <array>
#include <map>
#include <utility>

#include "host/driver/device_queue.h"
#include "host/service/client.h"

namespace heddle::icd {

// A status counts down from CL_QUEUED to CL_COMPLETE; an error is below that.
struct ClEvent : Handled<cl_event, CL_INVALID_EVENT> {
  using Function = void (*)(cl_event, cl_int status, void* data);
  struct Callback {
    cl_int status;
    Function function;
    void* data;
  };
  struct Follower {
    Ref<ClEvent> event;
    bool listed;  // In its wait list, and not merely later in the queue.
  };

  [[nodiscard]] bool ended() const { return status <= CL_COMPLETE; }

  Ref<ClContext> context;
  Command command;  // A user event's has no queue.
  cl_int status = CL_QUEUED;
  std::array<cl_ulong, CL_QUEUED + 1> times{};  // By status.
  std::vector<Callback> callbacks;
  std::vector<Follower> followers;
  size_t awaited = 0;
  bool awaited_failure = false;
  bool polled = false;                      // The program has asked for its status.
  std::list<Ref<ClEvent>>::iterator place;  // Among its queue's unfinished commands.
};

namespace {

// The device's time in nanoseconds, which only kernels advance. 0 would pass for no time stamp.
cl_ulong now = 1;

std::deque<Ref<ClEvent>>& ready() {
  static auto& commands = *new std::deque<Ref<ClEvent>>;
  return commands;
}

std::map<Ticket, Ref<ClEvent>>& under_way() {
  static auto& launches = *new std::map<Ticket, Ref<ClEvent>>;
  return launches;
}

bool awaiting_launch = false;  // A thread is.
size_t command_callbacks = 0;  // Those that are not due yet.

void defer_due_callbacks(const Ref<ClEvent>& event) {
  std::erase_if(event->callbacks, [&](const ClEvent::Callback& callback) {
    if (event->status > callback.status) return false;
    const cl_int status = event->status < 0 ? event->status : callback.status;
    Call::defer([=] { callback.function(event->handle(), status, callback.data); });
    if (event->command.queue) --command_callbacks;
    return true;
  });
}

void advance(const Ref<ClEvent>& event, cl_int status) {
  event->status = status;
  if (status >= 0) event->times[static_cast<size_t>(status)] = now;
  defer_due_callbacks(event);
}

void end(const Ref<ClEvent>& event, cl_int status) {
  advance(event, status);
  for (const auto& [follower, listed] : std::exchange(event->followers, {})) {
    follower->awaited_failure |= listed && status < 0;
    if (--follower->awaited == 0) ready().push_back(follower);
  }
  Call::wake_others();
}

void follow(const Ref<ClEvent>& event, const Ref<ClEvent>& earlier, bool listed) {
  if (earlier->ended()) {
    event->awaited_failure |= listed && earlier->status < 0;
  } else {
    earlier->followers.push_back({event, listed});
    ++event->awaited;
  }
}

void follow_queue(const Ref<ClEvent>& event, bool has_wait_list) {
  ClQueue& queue = *event->command.queue;
  const cl_command_type type = event->command.type;
  if ((queue.properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) == 0) {
    if (!queue.unfinished.empty()) follow(event, queue.unfinished.back(), false);
  } else if ((type == CL_COMMAND_MARKER || type == CL_COMMAND_BARRIER) && !has_wait_list) {
    for (const Ref<ClEvent>& earlier : queue.unfinished) follow(event, earlier, false);
  } else if (const Ref<ClEvent> barrier = queue.barrier.lock()) {
    follow(event, barrier, false);
  }
  if (type == CL_COMMAND_BARRIER) queue.barrier = event;
  event->place = queue.unfinished.insert(queue.unfinished.end(), event);
}

cl_int note_failure(const ClEvent& event, const std::string& reason, cl_int code) {
  event.context->notify(reason);
  return event.command.queue->failure = code;
}

// Returns the command's status, which is CL_RUNNING if it has left a launch under way.
cl_int run(const Ref<ClEvent>& event) {
  if (event->awaited_failure) return CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
  advance(event, CL_SUBMITTED);
  advance(event, CL_RUNNING);
  try {
    uint64_t nanoseconds = 0;
    {
      const Unlocked unlocked;
      nanoseconds = event->command.action();
    }
    if (event->command.submit) {
      // Under the lock, or another thread might hear of its end before it is listed.
      under_way().emplace(event->command.submit(), event);
      Call::wake_others();
      return CL_RUNNING;
    }
    // Other threads' kernels may have come first.
    event->times[CL_RUNNING] = now;
    now += nanoseconds;
    return CL_COMPLETE;
  } catch (const std::exception& error) {
    return note_failure(*event, error.what(), current_error());
  }
}

void retire(const Ref<ClEvent>& event, cl_int status) {
  end(event, status);
  event->command.action = nullptr;  // Lets go of its buffers and its code.
  event->command.submit = nullptr;
  event->command.queue->unfinished.erase(event->place);
}

void retire_launch(const LaunchEnd& end, const std::string& failure) {
  const Ref<ClEvent> event = std::move(under_way().extract(end.ticket).mapped());
  const CoreFacts& facts = core().facts();
  const cl_ulong start = std::max(event->times[CL_SUBMITTED], facts.nanoseconds(end.start));
  const cl_ulong finish = start + facts.nanoseconds(end.ticks);
  now = std::max(now, finish);
  retire(event, end.status == Status::success ? CL_COMPLETE
                                              : note_failure(*event, failure, CL_OUT_OF_RESOURCES));
  event->times[CL_RUNNING] = start;
  event->times[CL_COMPLETE] = finish;
}

void wait_for(const Ref<ClEvent>& event) {
  Call::work_until([&] { return event->ended(); });
}

std::vector<Ref<ClEvent>> find_events(cl_uint count, const cl_event* handles, cl_int otherwise) {
  std::vector<Ref<ClEvent>> events;
  events.reserve(count);
  for (cl_uint i = 0; i < count; ++i) events.push_back(find<ClEvent>(handles[i], otherwise));
  return events;
}

void check_queue_properties(cl_command_queue_properties properties) {
  constexpr cl_command_queue_properties known =
      CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE;
  require((properties & ~known) == 0, CL_INVALID_VALUE);
}

Ref<ClQueue> create_queue(const Ref<ClContext>& context, const Ref<ClDevice>& /*device*/,
                          cl_command_queue_properties properties) {
  static uint32_t created = 0;
  check_queue_properties(properties);
  const auto queue = std::make_shared<ClQueue>();
  queue->context = context;
  queue->properties = properties;
  queue->number = created++;
  return queue;
}

// This is of OpenCL 2.0, but programs built with newer headers call it without asking.
Ref<ClQueue> create_queue_from_list(const Ref<ClContext>& context, const Ref<ClDevice>& device,
                                    const cl_queue_properties* list) {
  cl_command_queue_properties properties = 0;
  cl_queue_properties bytes = 0;
  for (; list != nullptr && list[0] != 0; list += 2) {
    require(list[0] == CL_QUEUE_PROPERTIES || list[0] == CL_QUEUE_SIZE, CL_INVALID_VALUE);
    (list[0] == CL_QUEUE_SIZE ? bytes : properties) = list[1];
  }
  if ((properties & CL_QUEUE_ON_DEVICE) == 0) {
    require(bytes == 0, CL_INVALID_VALUE);
    return create_queue(context, device, properties);
  }
  // Every queue on the device stands for the one that each launch has.
  require((properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0 &&
              bytes <= most_device_queue_bytes,
          CL_INVALID_VALUE);
  require(core().facts().target.device_queue, CL_INVALID_QUEUE_PROPERTIES);
  const Ref<ClQueue> queue = create_queue(
      context, device,
      properties & ~cl_command_queue_properties{CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT});
  queue->properties = properties;
  context->device_queue_bytes = bytes != 0 ? static_cast<uint32_t>(bytes)
                                           : usual_device_queue_bytes(core().facts().memory_bytes);
  return queue;
}

Info queue_info(const Ref<ClQueue>& queue, cl_command_queue_info name) {
  switch (name) {
    case CL_QUEUE_CONTEXT:
      return Info::of<cl_context>(queue->context->handle());
    case CL_QUEUE_DEVICE:
      return Info::of<cl_device_id>(the_device());
    case CL_QUEUE_REFERENCE_COUNT:
      return Info::of<cl_uint>(queue->references());
    case CL_QUEUE_SIZE:
      require((queue->properties & CL_QUEUE_ON_DEVICE) != 0, CL_INVALID_COMMAND_QUEUE);
      return Info::of<cl_uint>(queue->context->device_queue_bytes);
    case CL_QUEUE_PROPERTIES:
      return Info::of<cl_command_queue_properties>(queue->properties);
    default:
      throw Refusal{CL_INVALID_VALUE};
  }
}

void flush(const Ref<ClQueue>& /*queue*/) {}

void drain(const ClQueue& queue) {
  const std::list<Ref<ClEvent>> commands = queue.unfinished;
  for (const Ref<ClEvent>& event : commands) wait_for(event);
}

void finish(const Ref<ClQueue>& queue) {
  drain(*queue);
  const cl_int failure = std::exchange(queue->failure, CL_SUCCESS);
  require(failure == CL_SUCCESS, failure);
}

// The program may never wait again, so this finishes all that needs only the GPU.
void release_queue(const Ref<ClQueue>& queue) {
  release(queue);
  if (queue->references() > 0) return;
  Call::work_until(
      [&] { return queue->unfinished.empty() || (under_way().empty() && ready().empty()); });
}

void set_queue_property(const Ref<ClQueue>& queue, cl_command_queue_properties properties,
                        cl_bool enable, cl_command_queue_properties* old) {
  check_queue_properties(properties);
  if ((properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0) drain(*queue);
  set_if_asked(old, queue->properties);
  queue->properties = (queue->properties & ~properties) | (enable != CL_FALSE ? properties : 0);
}

Command marker(const Ref<ClQueue>& queue) { return {queue, CL_COMMAND_MARKER}; }
Command barrier(const Ref<ClQueue>& queue) { return {queue, CL_COMMAND_BARRIER}; }

void enqueue_marker(const Ref<ClQueue>& queue, cl_event* event) {
  require(event != nullptr, CL_INVALID_VALUE);
  enqueue(marker(queue), 0, nullptr, event);
}

void enqueue_barrier(const Ref<ClQueue>& queue) { enqueue(barrier(queue), 0, nullptr, nullptr); }

void enqueue_wait(const Ref<ClQueue>& queue, cl_uint count, const cl_event* handles) {
  require(count > 0 && handles != nullptr, CL_INVALID_VALUE);
  find_events(count, handles, CL_INVALID_EVENT);
  enqueue(barrier(queue), count, handles, nullptr);
}

void wait_for_events(cl_uint count, const cl_event* handles) {
  require(count > 0 && handles != nullptr, CL_INVALID_VALUE);
  const std::vector<Ref<ClEvent>> events = find_events(count, handles, CL_INVALID_EVENT);
  for (const Ref<ClEvent>& event : events) {
    require(event->context == events[0]->context, CL_INVALID_CONTEXT);
  }
  bool failed = false;
  for (const Ref<ClEvent>& event : events) {
    wait_for(event);
    failed |= event->status < 0;
  }
  require(!failed, CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
}

Ref<ClEvent> create_user_event(const Ref<ClContext>& context) {
  const auto event = std::make_shared<ClEvent>();
  event->context = context;
  event->command.type = CL_COMMAND_USER;
  event->status = CL_SUBMITTED;
  return event;
}

void set_user_event_status(const Ref<ClEvent>& event, cl_int status) {
  require(event->command.type == CL_COMMAND_USER, CL_INVALID_EVENT);
  require(status <= CL_COMPLETE, CL_INVALID_VALUE);
  require(!event->ended(), CL_INVALID_OPERATION);
  end(event, status);
}

void set_event_callback(const Ref<ClEvent>& event, cl_int status, ClEvent::Function function,
                        void* data) {
  require(function != nullptr && status >= CL_COMPLETE && status <= CL_SUBMITTED, CL_INVALID_VALUE);
  event->callbacks.push_back({status, function, data});
  if (event->command.queue) ++command_callbacks;
  defer_due_callbacks(event);
}

// A program that asks twice is waiting, and would go on asking forever if no time passed.
cl_int polled_status(ClEvent& event) {
  if (event.command.queue && !event.ended() && std::exchange(event.polled, true)) await_launch();
  return event.status;
}

Info event_info(const Ref<ClEvent>& event, cl_event_info name) {
  const Ref<ClQueue>& queue = event->command.queue;
  switch (name) {
    case CL_EVENT_COMMAND_QUEUE:
      return Info::of<cl_command_queue>(queue ? queue->handle() : nullptr);
    case CL_EVENT_CONTEXT:
      return Info::of<cl_context>(event->context->handle());
    case CL_EVENT_COMMAND_TYPE:
      return Info::of<cl_command_type>(event->command.type);
    case CL_EVENT_COMMAND_EXECUTION_STATUS:
      return Info::of<cl_int>(polled_status(*event));
    case CL_EVENT_REFERENCE_COUNT:
      return Info::of<cl_uint>(event->references());
    default:
      throw Refusal{CL_INVALID_VALUE};
  }
}

Info profiling_info(const Ref<ClEvent>& event, cl_profiling_info name) {
  require(name >= CL_PROFILING_COMMAND_QUEUED && name <= CL_PROFILING_COMMAND_END,
          CL_INVALID_VALUE);
  const Ref<ClQueue>& queue = event->command.queue;
  const bool profiled = queue && (queue->properties & CL_QUEUE_PROFILING_ENABLE) != 0;
  require(profiled && event->status == CL_COMPLETE, CL_PROFILING_INFO_NOT_AVAILABLE);
  return Info::of<cl_ulong>(event->times[CL_PROFILING_COMMAND_END - name]);
}

}  // namespace

void enqueue(Command command, cl_uint count, const cl_event* wait_list, cl_event* event) {
  require((count == 0) == (wait_list == nullptr), CL_INVALID_EVENT_WAIT_LIST);
  const auto awaited = find_events(count, wait_list, CL_INVALID_EVENT_WAIT_LIST);
  for (const Ref<ClEvent>& earlier : awaited) {
    require(earlier->context == command.queue->context, CL_INVALID_CONTEXT);
  }
  if (command.accepted) std::exchange(command.accepted, {})();

  const auto added = std::make_shared<ClEvent>();
  added->context = command.queue->context;
  added->command = std::move(command);
  advance(added, CL_QUEUED);
  for (const Ref<ClEvent>& earlier : awaited) follow(added, earlier, true);
  follow_queue(added, count > 0);
  if (added->awaited == 0) ready().push_back(added);
  if (added->command.blocking) {
    wait_for(added);
    require(added->status == CL_COMPLETE, added->status);
  }
  if (event != nullptr) *event = added->hand_out();
}

bool run_ready_command() {
  if (ready().empty()) return false;
  const Ref<ClEvent> event = std::move(ready().front());
  ready().pop_front();
  if (const cl_int status = run(event); status != CL_RUNNING) retire(event, status);
  return true;
}

bool await_launch() {
  if (under_way().empty() || std::exchange(awaiting_launch, true)) return false;
  try {
    std::string failure;
    LaunchEnd end;
    {
      const Unlocked unlocked;
      end = core().wait(failure);
    }
    retire_launch(end, failure);
  } catch (const std::exception& error) {
    const cl_int code = current_error();
    for (const auto& [ticket, event] : std::exchange(under_way(), {})) {
      retire(event, note_failure(*event, error.what(), code));
    }
  }
  awaiting_launch = false;
  return true;
}

bool callbacks_await_commands() { return command_callbacks > 0; }

void add_events(cl_icd_dispatch& table) {
  table.clCreateCommandQueue = entry<create_queue>;
  table.clCreateCommandQueueWithProperties = entry<create_queue_from_list>;
  table.clRetainCommandQueue = entry<retain<ClQueue>>;
  table.clReleaseCommandQueue = entry<release_queue>;
  table.clGetCommandQueueInfo = entry<queue_info>;
  table.clSetCommandQueueProperty = entry<set_queue_property>;
  table.clFlush = entry<flush>;
  table.clFinish = entry<finish>;
  table.clEnqueueMarkerWithWaitList = entry<marker>;
  table.clEnqueueBarrierWithWaitList = entry<barrier>;
  table.clEnqueueMarker = entry<enqueue_marker>;
  table.clEnqueueBarrier = entry<enqueue_barrier>;
  table.clEnqueueWaitForEvents = entry<enqueue_wait>;
  table.clWaitForEvents = entry<wait_for_events>;
  table.clCreateUserEvent = entry<create_user_event>;
  table.clSetUserEventStatus = entry<set_user_event_status>;
  table.clSetEventCallback = entry<set_event_callback>;
  table.clRetainEvent = entry<retain<ClEvent>>;
  table.clReleaseEvent = entry<release<ClEvent>>;
  table.clGetEventInfo = entry<event_info>;
  table.clGetEventProfilingInfo = entry<profiling_info>;
}

}  // namespace heddle::icd
