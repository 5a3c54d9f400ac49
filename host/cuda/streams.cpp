#include "host/cuda/streams.h"

#include <list>
#include <set>

#include "host/cuda/mirrors.h"

namespace heddle::cuda {

struct Step {
  Work work;
  std::vector<std::shared_ptr<Step>> awaited{};
  uint32_t queue = 0;  // 0 for the default stream, which waits for the steps that block.
  bool blocks = true;
  std::optional<Ticket> ticket{};
  uint64_t time = 0;  // Of its start, and then of its end, in ticks.
  bool has_ended = false;
};
using StepRef = std::shared_ptr<Step>;

}  // namespace heddle::cuda

struct CUstream_st {
  uint32_t number = 0;
  bool blocks = true;
  heddle::cuda::StepRef last{};
};

struct CUevent_st {
  bool is_timed = true;
  heddle::cuda::StepRef recorded{};
};

namespace heddle::cuda {
namespace {

// A program that launches without ever waiting is held up here, as by a GPU's queue.
constexpr size_t most_pending = 1024;

struct Schedule {
  CUstream_st default_stream;
  std::map<cudaStream_t, std::unique_ptr<CUstream_st>> streams;
  std::map<cudaEvent_t, std::unique_ptr<CUevent_st>> events;
  uint32_t streams_made = 0;
  std::list<StepRef> pending;  // In the order of the calls.
  uint64_t now = 0;
  bool is_starting = false;
};

Schedule& schedule() {
  static auto& all = *new Schedule;
  return all;
}

CUstream_st& stream_of(cudaStream_t handle) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  if (handle == nullptr || handle == cudaStreamLegacy || handle == cudaStreamPerThread)
    return schedule().default_stream;
  require(schedule().streams.contains(handle), cudaErrorInvalidResourceHandle);
  return *handle;
}

CUevent_st& event_of(cudaEvent_t handle) {
  require(schedule().events.contains(handle), cudaErrorInvalidResourceHandle);
  return *handle;
}

bool is_over(const StepRef& step) { return !step || step->has_ended; }

// The driver describes a failure in words.
cudaError_t error_of(const std::string& failure) {
  static const std::pair<const char*, cudaError_t> causes[] = {
      {"an assertion failed", cudaErrorAssert},
      {" hung: ", cudaErrorLaunchTimeout},
      {"is misaligned", cudaErrorMisalignedAddress},
      {" is outside ", cudaErrorIllegalAddress},
      {"bus error", cudaErrorIllegalAddress}};
  for (const auto& [words, error] : causes) {
    if (failure.find(words) != std::string::npos) return error;
  }
  return cudaErrorLaunchFailure;
}

void start_step(Step& step) {
  step.time = schedule().now;
  try {
    if (sticky_error() == cudaSuccess) step.ticket = step.work.start(step.queue);
  } catch (const Error& error) {
    sticky_error() = error.status() == Status::bad_input ? cudaErrorLaunchOutOfResources
                                                         : cudaErrorLaunchFailure;
  }
  step.work.start = nullptr;
  step.has_ended = !step.ticket;
}

void start_ready_steps() {
  // A callback may call the runtime, although CUDA forbids it.
  if (std::exchange(schedule().is_starting, true)) return;
  for (const StepRef& step : schedule().pending) {
    std::erase_if(step->awaited, is_over);
    if (step->work.start && step->awaited.empty()) start_step(*step);
  }
  schedule().pending.remove_if(is_over);
  schedule().is_starting = false;
}

void await_a_launch() {
  Schedule& all = schedule();
  require(!all.is_starting, cudaErrorNotSupported);
  std::string failure;
  const LaunchEnd end = core().wait(failure);
  Step& step = **std::ranges::find(all.pending, end.ticket, &Step::ticket);
  all.now = step.time = std::max(all.now, std::max(step.time, end.start) + end.ticks);
  step.has_ended = true;
  all.pending.remove_if(is_over);
  note_device_writes();
  if (end.status != Status::success && sticky_error() == cudaSuccess) {
    sticky_error() = error_of(failure);
    if (!step.work.suspicion.empty()) fmt::print(stderr, "heddle: {}\n", step.work.suspicion);
  }
  start_ready_steps();
}

void await(const StepRef& step) {
  while (!is_over(step)) await_a_launch();
}

// Nothing ends unless time passes, so a program that polls lets some pass each time.
void poll(const StepRef& step) {
  if (!is_over(step)) await_a_launch();
  require(is_over(step), cudaErrorNotReady);
}

StepRef add_step(cudaStream_t handle, Work work, const StepRef& also_awaited = nullptr) {
  // Launches that nobody waited for still run. This comes before any static object is destroyed.
  thread_local const struct Finisher {
    ~Finisher() { call_anyway(finish_all); }
  } finisher;
  Schedule& all = schedule();
  CUstream_st& stream = stream_of(handle);
  while (all.pending.size() >= most_pending) await_a_launch();
  const auto step = std::make_shared<Step>(
      Step{std::move(work), {stream.last, also_awaited}, stream.number, stream.blocks});
  if (stream.blocks) step->awaited.push_back(all.default_stream.last);
  for (auto earlier = all.pending.rbegin();
       stream.number == 0 && earlier != all.pending.rend() && (*earlier)->queue != 0; ++earlier) {
    if ((*earlier)->blocks) step->awaited.push_back(*earlier);
  }
  all.pending.push_back(stream.last = step);
  start_ready_steps();
  return step;
}

Work marker() {
  return {[](uint32_t) { return std::nullopt; }};
}

}  // namespace

void enqueue(cudaStream_t stream, Work work) { add_step(stream, std::move(work)); }

void enqueue(cudaStream_t stream, const std::function<void()>& action) {
  enqueue(stream, Work{[action](uint32_t) {
            action();
            return std::nullopt;
          }});
}

void finish(cudaStream_t stream) { await(add_step(stream, marker())); }

void finish_all() {
  while (!schedule().pending.empty()) await_a_launch();
}

bool launches_are_under_way() {
  return std::ranges::any_of(schedule().pending,
                             [](const StepRef& step) { return step->ticket.has_value(); });
}

void reset_streams() {
  finish_all();
  schedule().streams.clear();
  schedule().events.clear();
}

}  // namespace heddle::cuda

using namespace heddle::cuda;

cudaError_t cudaDeviceSynchronize() { return call(finish_all); }
cudaError_t cudaThreadSynchronize() { return call(finish_all); }

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
  return call([&] {
    require(flags <= cudaStreamNonBlocking);
    auto made = std::make_unique<CUstream_st>(++schedule().streams_made, flags == 0);
    out(stream) = made.get();
    schedule().streams[*stream] = std::move(made);
  });
}

cudaError_t cudaStreamCreate(cudaStream_t* stream) { return cudaStreamCreateWithFlags(stream, 0); }

cudaError_t cudaStreamCreateWithPriority(cudaStream_t* stream, unsigned flags, int /*priority*/) {
  return cudaStreamCreateWithFlags(stream, flags);
}

cudaError_t cudaDeviceGetStreamPriorityRange(int* least, int* greatest) {
  for (int* priority : {least, greatest}) {
    if (priority != nullptr) *priority = 0;
  }
  return cudaSuccess;
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  return call(
      [&] { require(schedule().streams.erase(stream) != 0, cudaErrorInvalidResourceHandle); });
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  return call([&] { finish(stream); });
}

cudaError_t cudaStreamQuery(cudaStream_t stream) {
  return call([&] { poll(add_step(stream, marker())); });
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned /*flags*/) {
  return call([&] { add_step(stream, marker(), event_of(event).recorded); });
}

cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void* data) {
  return call([&] {
    require(function != nullptr);
    enqueue(stream, [=] {
      update_host_mirrors();
      function(data);
    });
  });
}

cudaError_t cudaStreamAddCallback(cudaStream_t stream, cudaStreamCallback_t callback, void* data,
                                  unsigned flags) {
  return call([&] {
    require(callback != nullptr && flags == 0);
    enqueue(stream, [=] {
      update_host_mirrors();
      callback(stream, cudaSuccess, data);
    });
  });
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags) {
  return call([&] {
    auto made = std::make_unique<CUevent_st>((flags & cudaEventDisableTiming) == 0);
    out(event) = made.get();
    schedule().events[*event] = std::move(made);
  });
}

cudaError_t cudaEventCreate(cudaEvent_t* event) { return cudaEventCreateWithFlags(event, 0); }

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  return call(
      [&] { require(schedule().events.erase(event) != 0, cudaErrorInvalidResourceHandle); });
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  return call([&] {
    CUevent_st& recording = event_of(event);
    recording.recorded = add_step(stream, marker());
  });
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  return call([&] { await(event_of(event).recorded); });
}

cudaError_t cudaEventQuery(cudaEvent_t event) {
  return call([&] { poll(event_of(event).recorded); });
}

cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
  return call([&] {
    const auto time_of = [](const CUevent_st& event) {
      require(event.is_timed && event.recorded, cudaErrorInvalidResourceHandle);
      poll(event.recorded);
      return static_cast<double>(event.recorded->time);
    };
    const double ticks = time_of(event_of(end)) - time_of(event_of(start));
    out(milliseconds) = static_cast<float>(ticks * 1000 / core().facts().clock_hz);
  });
}
