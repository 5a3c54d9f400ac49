#include "host/service/window.h"

#include <sys/shm.h>

#include <cerrno>
#include <cstring>

#include "support/error.h"

namespace heddle {

Window::Window() : Window(shmget(IPC_PRIVATE, bytes, IPC_CREAT | 0600)) {
  shmctl(id_, IPC_RMID, nullptr);
}

Window::Window(int id)
    : id_(id), memory_(id < 0 ? nullptr : static_cast<uint8_t*>(shmat(id, nullptr, 0))) {
  if (id < 0 || reinterpret_cast<intptr_t>(memory_) == -1) {
    fail(Status::failure, "cannot share memory between heddle and the program: {}",
         std::strerror(errno));
  }
}

Window::~Window() { shmdt(memory_); }

std::span<uint8_t> Window::part(size_t offset, size_t size) const {
  if (offset > bytes || size > bytes - offset) {
    fail(Status::failure, "the OpenCL library asked to move too much at once");
  }
  return {memory_ + offset, size};
}

}  // namespace heddle
