#include "firmware/workloads/host/matrix.h"
#include "firmware/workloads/host/workload.h"

namespace workloads {
namespace {

void run(const Size& size) {
  const size_t rows = size[0], columns = size[1];
  const std::vector<float> a = random_floats(rows * columns);
  const std::vector<float> r = random_floats(rows);
  const std::vector<float> p = random_floats(columns);

  Device device;
  const Buffer matrix = device.upload(a);
  const Buffer s = device.zeros<float>(columns);
  const Buffer q = device.zeros<float>(rows);
  device.launch("find_s", {columns}, {256}, rows, columns, matrix, device.upload(r), s);
  device.launch("find_q", {rows}, {256}, rows, columns, matrix, device.upload(p), q);

  const Matrix host_a(a, columns);
  expect_close("s", device.download(s), (transposed(host_a) * r).values);
  expect_close("q", device.download(q), (host_a * p).values);
}

}  // namespace
}  // namespace workloads

int main(int argc, char** argv) {
  return workloads::run_workload(argc, argv,
                                 "Computes s = A' r and q = A p, where A' is the transpose of A.",
                                 {{"ROWS", 256}, {"COLUMNS", 256}}, workloads::run);
}
