#include "host/opencl/api.h"

#include <condition_variable>
#include <cstdio>
#include <mutex>
#include <unordered_map>

#include "host/opencl/events.h"
#include "support/error.h"

namespace heddle::icd {
namespace {

// The loader reads the dispatch table through a handle before the library sees it. So handles are
// never freed, and are reused late: a second release of an object is then an error, not a crash.
constexpr size_t resting_handles = 4096;

struct State {
  State() {
    for (const auto add : {add_platform, add_device, add_events, add_buffers, add_transfers,
                           add_images, add_samplers, add_programs, add_kernels, add_unsupported}) {
      add(table);
    }
  }

  cl_icd_dispatch table{};
  std::mutex mutex;
  std::condition_variable_any changed;
  std::deque<const cl_icd_dispatch*> handles;
  std::deque<void*> unused;
  std::unordered_map<const void*, Object*> objects;
};

// Never destroyed, since a program's own static objects may call in at exit.
State& state() {
  static State& one = *new State;
  return one;
}

thread_local Call* innermost = nullptr;

}  // namespace

const cl_icd_dispatch& dispatch_table() { return state().table; }

cl_int current_error() noexcept {
  try {
    throw;
  } catch (const Refusal& refusal) {
    return refusal.code;
  } catch (const std::bad_alloc&) {
    return CL_OUT_OF_HOST_MEMORY;
  } catch (const Error&) {
    return CL_OUT_OF_RESOURCES;  // The client has printed it.
  } catch (const std::exception& error) {
    std::fprintf(stderr, "heddle: %s\n", error.what());
    return CL_OUT_OF_RESOURCES;
  }
}

Call::Call() : outer_(innermost) {
  std::fegetenv(&modes_);
  std::fesetenv(FE_DFL_ENV);
  state().mutex.lock();
  innermost = this;
}

Call::~Call() {
  while (work() || (outer_ == nullptr && callbacks_await_commands() && await_launch())) {
  }
  innermost = outer_;
  state().mutex.unlock();
  std::fesetenv(&modes_);
}

bool Call::work() {
  if (callbacks_.empty()) return run_ready_command();
  const std::function<void()> callback = std::move(callbacks_.front());
  callbacks_.pop_front();
  const Unlocked unlocked;
  std::fesetenv(&modes_);
  callback();
  std::fesetenv(FE_DFL_ENV);
  return true;
}

void Call::defer(std::function<void()> callback) {
  Call* outermost = innermost;
  while (outermost->outer_ != nullptr) outermost = outermost->outer_;
  outermost->callbacks_.push_back(std::move(callback));
}

void Call::work_until(const std::function<bool()>& done) {
  while (!done()) {
    if (!innermost->work() && !await_launch()) state().changed.wait(state().mutex);
  }
}

void Call::wake_others() { state().changed.notify_all(); }

Unlocked::Unlocked() { state().mutex.unlock(); }
Unlocked::~Unlocked() { state().mutex.lock(); }

Object::Object() {
  State& all = state();
  if (all.unused.size() > resting_handles) {
    handle_ = all.unused.front();
    all.unused.pop_front();
  } else {
    handle_ = static_cast<void*>(&all.handles.emplace_back(&all.table));
  }
  all.objects[handle_] = this;
}

Object::~Object() {
  state().objects.erase(handle_);
  state().unused.push_back(handle_);
}

Ref<Object> Object::of(const void* handle) {
  const auto found = state().objects.find(handle);
  return found == state().objects.end() ? nullptr : found->second->shared_from_this();
}

void Object::retain() {
  if (references_++ == 0) self_ = shared_from_this();
}

void Object::release() {
  if (--references_ == 0) self_.reset();
}

void Info::deliver(size_t room, void* value, size_t* size) const {
  if (value != nullptr) {
    require(room >= bytes.size(), CL_INVALID_VALUE);
    bytes.copy(static_cast<char*>(value), bytes.size());
  }
  set_if_asked(size, bytes.size());
}

}  // namespace heddle::icd
