// What every entry point of the OpenCL library shares: objects and their handles, the one lock,
// errors, and the adapters that turn a plain C++ function into an entry of the dispatch table.
#pragma once

#include <CL/cl_icd.h>

#include <cfenv>
#include <deque>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <vector>

namespace heddle::icd {

// Thrown to make an entry point return `code`.
struct Refusal {
  cl_int code;
};

inline void require(bool condition, cl_int code) {
  if (!condition) throw Refusal{code};
}

// The code for the exception that is being handled.
cl_int current_error() noexcept;

// One call of the API. It holds the lock that guards all objects, and gives the thread the default
// floating-point modes, which a program linked with -ffast-math has changed. When it ends, it runs
// the commands that have become ready and the callbacks that have become due.
class Call {
 public:
  Call();
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;
  ~Call();

  // Has a callback of the program called before the thread's outermost call returns. So callbacks
  // do not nest, and never find an object half changed.
  static void defer(std::function<void()> callback);
  // Runs commands, callbacks and the GPU, or sleeps while other threads do, until `done`.
  static void work_until(const std::function<bool()>& done);
  static void wake_others();

 private:
  bool work();

  std::fenv_t modes_{};
  Call* outer_;
  std::deque<std::function<void()>> callbacks_;
};

// Lets other threads in during slow work, which must leave objects alone and drop none.
struct Unlocked {
  Unlocked();
  Unlocked(const Unlocked&) = delete;
  Unlocked& operator=(const Unlocked&) = delete;
  ~Unlocked();
};

template <typename T>
using Ref = std::shared_ptr<T>;

// Lives, and keeps a valid handle, while the program or another object refers to it.
class Object : public std::enable_shared_from_this<Object> {
 public:
  Object();
  Object(const Object&) = delete;
  Object& operator=(const Object&) = delete;
  virtual ~Object();

  static Ref<Object> of(const void* handle);  // Null for anything but a live object's handle.

  [[nodiscard]] cl_uint references() const { return references_; }  // The program's.
  void retain();
  void release();

 protected:
  void* handle_;

 private:
  cl_uint references_ = 0;
  Ref<Object> self_;
};

template <typename HandleType, cl_int invalid_code>
struct Handled : Object {
  using Handle = HandleType;
  static constexpr cl_int invalid = invalid_code;

  [[nodiscard]] Handle handle() const { return static_cast<Handle>(handle_); }
  Handle hand_out() {
    retain();
    return handle();
  }
};

template <typename T>
Ref<T> find(typename T::Handle handle, cl_int otherwise = T::invalid) {
  Ref<T> object = std::dynamic_pointer_cast<T>(Object::of(handle));
  require(object != nullptr, otherwise);
  return object;
}

template <typename T>
void retain(const Ref<T>& object) {
  object->retain();
}

template <typename T>
void release(const Ref<T>& object) {
  require(object->references() > 0, T::invalid);
  object->release();
}

// The answer to a clGet…Info.
struct Info {
  std::string bytes;

  template <typename T>
  static Info list(const std::vector<T>& values) {
    const auto* first = reinterpret_cast<const char*>(values.data());
    return {{first, reinterpret_cast<const char*>(values.data() + values.size())}};
  }
  template <typename T>
  static Info of(std::type_identity_t<T> value) {
    return {{reinterpret_cast<const char*>(&value), reinterpret_cast<const char*>(&value + 1)}};
  }
  static Info text(std::string_view text) { return {std::string(text) + '\0'}; }

  void deliver(size_t room, void* value, size_t* size) const;
};

template <typename Body>
cl_int guarded(Body body) {
  const Call call;
  try {
    body();
    return CL_SUCCESS;
  } catch (...) {
    return current_error();
  }
}

template <typename T, typename V>
void set_if_asked(T* place, V value) {
  if (place != nullptr) *place = value;
}

// A parameter `const Ref<T>&` reaches the entry point as a handle, which is checked.
template <typename T>
struct Passed {
  using Raw = T;
  static T check(T value) { return value; }
};
template <typename T>
struct Passed<const Ref<T>&> {
  using Raw = typename T::Handle;
  static Ref<T> check(Raw handle) { return find<T>(handle); }
};

// Checks the handles from left to right.
template <typename Result, typename... Parameters>
Result checked_call(Result (*function)(Parameters...), typename Passed<Parameters>::Raw... raw) {
  return std::apply(function, std::tuple{Passed<Parameters>::check(raw)...});
}

// What a function returns decides the last parameters of its entry point: for nothing, none; for
// an object, errcode_ret; for Info, the room, the value and its size; for a Command, see events.h.
template <auto function>
struct Entry;

template <typename... Parameters, void (*function)(Parameters...)>
struct Entry<function> {
  static cl_int call(typename Passed<Parameters>::Raw... raw) {
    return guarded([&] { checked_call(function, raw...); });
  }
};

template <typename T, typename... Parameters, Ref<T> (*function)(Parameters...)>
struct Entry<function> {
  static typename T::Handle call(typename Passed<Parameters>::Raw... raw, cl_int* error) {
    typename T::Handle handle = nullptr;
    set_if_asked(error, guarded([&] { handle = checked_call(function, raw...)->hand_out(); }));
    return handle;
  }
};

template <typename... Parameters, Info (*function)(Parameters...)>
struct Entry<function> {
  static cl_int call(typename Passed<Parameters>::Raw... raw, size_t room, void* value,
                     size_t* size) {
    return guarded([&] { checked_call(function, raw...).deliver(room, value, size); });
  }
};

template <auto function>
inline constexpr auto entry = &Entry<function>::call;

const cl_icd_dispatch& dispatch_table();

// Each fills in the entry points of one file.
void add_platform(cl_icd_dispatch& table);
void add_device(cl_icd_dispatch& table);
void add_events(cl_icd_dispatch& table);
void add_buffers(cl_icd_dispatch& table);
void add_transfers(cl_icd_dispatch& table);
void add_images(cl_icd_dispatch& table);
void add_samplers(cl_icd_dispatch& table);
void add_programs(cl_icd_dispatch& table);
void add_kernels(cl_icd_dispatch& table);
void add_unsupported(cl_icd_dispatch& table);

}  // namespace heddle::icd
