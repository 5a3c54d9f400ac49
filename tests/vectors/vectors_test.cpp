// The HSA Foundation's arithmetic vectors, through the finalizer and a device.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <fstream>
#include <map>
#include <sstream>

#include "compiler/finalizer/finalizer.h"
#include "compiler/hsail/module.h"
#include "gen/config/load.h"
#include "host/driver/driver.h"

namespace heddle {
namespace {

// All rows of one mnemonic.
struct Batch {
  std::string mnemonic;
  std::string classes;            // Of the destination, then of each source: c, s or d.
  std::vector<uint64_t> numbers;  // For each row, its sources and then its expected result.

  [[nodiscard]] size_t rows() const { return numbers.size() / classes.size(); }
  [[nodiscard]] uint64_t at(size_t row, size_t column) const {
    return numbers[row * classes.size() + column];
  }
};

std::map<std::string, Batch> read_batches() {
  std::map<std::string, Batch> batches;
  std::ifstream file(HEDDLE_SOURCE_DIR "/../shared/vectors/hsail-arithmetic.tsv");
  for (std::string line; std::getline(file, line);) {
    std::istringstream fields(line);
    std::string mnemonic;
    fields >> mnemonic;
    Batch& batch = batches[mnemonic];
    batch.mnemonic = mnemonic;
    fields >> batch.classes >> std::hex;
    for (uint64_t number = 0; fields >> number;) batch.numbers.push_back(number);
  }
  return batches;
}

std::string kernel_around(const std::string& body) {
  return fmt::format(R"(module &vectors:1:0:$full:$small:$default;
kernel &check(kernarg_u32 %in, kernarg_u32 %out) {{
  ld_kernarg_u32 $s10, [%in];
  ld_kernarg_u32 $s11, [%out];
{}}};)",
                     body);
}

// Code for one row, whose sources from number `first_constant` on are constants.
std::string row_code(const Batch& batch, size_t row, size_t first_constant) {
  std::string code;
  std::string instruction = fmt::format("{} ${}0", batch.mnemonic, batch.classes[0]);
  for (size_t source = 0; source + 1 < batch.classes.size(); ++source) {
    const char kind = batch.classes[source + 1];
    const std::string reg = fmt::format("${}{}", kind == 'd' ? 'd' : 's', source + 1);
    const int bits = kind == 'd' ? 64 : 32;
    code += source >= first_constant
                ? fmt::format("mov_b{} {}, {};\n", bits, reg, batch.at(row, source))
                : fmt::format("ld_global_u{} {}, [$s10 + {}];\n", bits, reg,
                              8 * (row * batch.classes.size() + source));
    if (kind == 'c') code += fmt::format("cvt_b1_u32 $c{}, {};\n", source + 1, reg);
    instruction += fmt::format(", ${}{}", kind, source + 1);
  }
  code += instruction + ";\n";
  if (batch.classes[0] == 'c') code += "cvt_u32_b1 $s0, $c0;\n";
  const char* store = batch.classes[0] == 'd' ? "u64 $d0" : "u32 $s0";
  return code + fmt::format("st_global_{}, [$s11 + {}];\n", store, 8 * row);
}

bool matches(hsail::Type type, uint64_t actual, uint64_t expected) {
  const auto is_nan = [](uint64_t bits) {
    return std::isnan(std::bit_cast<float>(static_cast<uint32_t>(bits)));
  };
  if (type == hsail::Type::f32 && is_nan(expected)) return is_nan(actual);
  const bool is_narrow = bits_of(type) == 8 || bits_of(type) == 16;
  return ((actual ^ expected) & low_bits(is_narrow ? static_cast<int>(bits_of(type)) : 64)) == 0;
}

hsail::Type result_type(const Batch& batch) {
  const hsail::Module module = hsail::parse(kernel_around(row_code(batch, 0, 0)), "vectors");
  for (const hsail::Statement& statement : module.functions[0].body) {
    const auto& instruction = std::get<hsail::Instruction>(statement.content);
    if (instruction.operands[0].reg.number == 0) return instruction.type;
  }
  return hsail::Type::none;
}

class Vectors : public testing::Test {
 protected:
  void SetUp() override {
    if (batches_.empty()) GTEST_SKIP() << "the vectors are not beside the checkout";
  }

  void check(Driver& driver, const Batch& batch, const std::string& body, size_t items) {
    const Buffer in = driver.allocate("in", 8 * batch.numbers.size());
    const Buffer out = driver.allocate("out", 8 * batch.rows());
    driver.write(in, {reinterpret_cast<const uint8_t*>(batch.numbers.data()), in.size});
    Program program = driver.load(finalize(kernel_around(body), batch.mnemonic, driver.target()));
    driver.launch(program, {.grid = {static_cast<uint32_t>(items)}, .arguments = {in, out}});
    std::vector<uint64_t> results(batch.rows());
    driver.read(out, {reinterpret_cast<uint8_t*>(results.data()), out.size});
    driver.release(in);
    driver.release(out);

    const hsail::Type type = result_type(batch);
    for (size_t row = 0; row < batch.rows(); ++row) {
      const uint64_t expected = batch.at(row, batch.classes.size() - 1);
      ASSERT_TRUE(matches(type, results[row], expected))
          << row_code(batch, row, 0)
          << fmt::format("gave {:#x}, not {:#x}", results[row], expected);
    }
  }

  const std::map<std::string, Batch> batches_ = read_batches();
};

class VectorsOnDevice : public Vectors, public testing::WithParamInterface<DeviceKind> {};

TEST_P(VectorsOnDevice, EachRowAsAWorkItem) {
  Driver driver = open_driver(GetParam(), load_config("small", {}));
  size_t rows = 0;
  for (const auto& [mnemonic, batch] : batches_) {
    rows += batch.rows();
    const std::string find_row = fmt::format(
        "workitemabsid_u32 $s12, 0; mad_u32 $s10, $s12, {}, $s10; mad_u32 $s11, $s12, 8, $s11;\n",
        8 * batch.classes.size());
    check(driver, batch, find_row + row_code(batch, 0, SIZE_MAX), batch.rows());
  }
  EXPECT_EQ(rows, 61'596);
}

// Constants take other paths through the finalizer, which no device changes.
TEST_F(Vectors, EachRowWithConstantSources) {
  Driver driver = open_driver(DeviceKind::emulator, load_config("small", {}));
  for (const auto& [mnemonic, batch] : batches_) {
    for (size_t first_constant = 0; first_constant < 2; ++first_constant) {
      if (first_constant + 1 >= batch.classes.size()) continue;
      std::string body;
      for (size_t row = 0; row < batch.rows(); ++row) body += row_code(batch, row, first_constant);
      check(driver, batch, body, 1);
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Emulator, VectorsOnDevice, testing::Values(DeviceKind::emulator));
INSTANTIATE_TEST_SUITE_P(Verilog, VectorsOnDevice, testing::Values(DeviceKind::rtl));

}  // namespace
}  // namespace heddle
