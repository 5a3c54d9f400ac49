#include "tools/verify/opencl/runs.h"

#include <fmt/ranges.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>

#include "support/installation.h"

namespace heddle::random_opencl {

Pocl::Pocl()
    : process_({helper_path("heddle-pocl"), folder_.path()},
               {.err = folder_.path() / "log", .talks = true}) {}

std::optional<Buffers> Pocl::run(const RandomKernel& kernel, const std::string& source,
                                 bool optimised) {
  const auto file_of = [&](size_t buffer) { return folder_.path() / std::to_string(buffer); };
  write_file(folder_.path() / "kernel.cl", source);
  for (size_t i = 0; i < kernel.buffers.size(); ++i) write_file(file_of(i), kernel.buffers[i]);
  const std::string request =
      fmt::format("{} {} -cl-std=CL1.2 -w{}\n", fmt::join(kernel.grid, " "),
                  fmt::join(kernel.group, " "), optimised ? "" : " -cl-opt-disable");
  send(process_.socket(), request.data(), request.size(), MSG_NOSIGNAL);
  char answer = 0;
  if (TEMP_FAILURE_RETRY(recv(process_.socket(), &answer, 1, 0)) != 1) {
    fail(Status::failure,
         "random kernels are compared with PoCL, which is not running; install the package "
         "pocl-opencl-icd\n{:.300}",
         read_file(folder_.path() / "log", SIZE_MAX));
  }
  if (answer != 0) return std::nullopt;
  Buffers buffers;
  for (size_t i = 0; i < kernel.buffers.size(); ++i) {
    buffers.push_back(read_file(file_of(i), SIZE_MAX));
  }
  return buffers;
}

Outcome run_on_device(const RandomKernel& kernel, CodeObject object, Driver& driver) {
  Program program = driver.load(std::move(object));
  Launch launch{.grid = {kernel.grid.begin(), kernel.grid.end()},
                .group = {kernel.group.begin(), kernel.group.end()}};
  std::vector<Buffer> buffers;
  for (size_t i = 0; i < buffer_names.size(); ++i) {
    const std::string& bytes = kernel.buffers[i];
    buffers.push_back(driver.allocate(buffer_names[i], bytes.size()));
    driver.write(buffers[i], {reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size()});
    launch.arguments.emplace_back(buffers[i]);
  }
  Outcome outcome;
  try {
    driver.launch(program, launch);
    for (const Buffer& buffer : buffers) {
      const std::vector<uint8_t> bytes = driver.read(buffer);
      outcome.buffers.emplace_back(bytes.begin(), bytes.end());
    }
  } catch (const Error& error) {
    outcome = {error.status(), error.what()};
  }
  for (const Buffer& buffer : buffers) driver.release(buffer);
  driver.unload(program);
  return outcome;
}

}  // namespace heddle::random_opencl
