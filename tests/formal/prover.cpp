#include "tests/formal/prover.h"

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <sys/times.h>
#include <unistd.h>

#include <span>

#include "support/files.h"
#include "support/process.h"

namespace heddle::test {
namespace {

using testing::HasSubstr;

// The longest run from reset in which a cover statement or a planted fault is looked for.
constexpr int search_cycles = 40;

// The CPU time of all the programs that this one has waited for.
double tool_seconds() {
  tms used{};
  times(&used);
  return static_cast<double>(used.tms_cutime + used.tms_cstime) /
         static_cast<double>(sysconf(_SC_CLK_TCK));
}

std::string output_of(const std::vector<std::string>& command, const TemporaryFolder& folder) {
  const ProcessResult result = run_process(command, folder.path());
  return result.out + result.err;
}

// The module with its properties inside, where they see every net.
std::string source_of(const Proof& proof) {
  std::string text = "`default_nettype none\n";
  // The generator's own assertions are proved too.
  text += "`define HEDDLE_ASSERT(name, holds) always @* if (!rst) name: assert (holds);\n";
  for (const auto& [name, value] : proof.defines)
    text += fmt::format("`define {} {}\n", name, value);
  const std::string& top = proof.files.front().text;
  text += fmt::format("{}`include \"common.sv\"\n`include \"{}\"\nendmodule\n",
                      top.substr(0, top.rfind("endmodule")), proof.properties);
  for (const VerilogFile& file : std::span(proof.files).subspan(1)) text += file.text;
  return text;
}

// Whatever is undefined may take any value in each cycle. Logic that no property reads goes.
constexpr std::string_view simplify =
    "delete -output; setundef -undriven -anyseq; opt -keepdc -fast; wreduce -keepdc; "
    "opt_clean -purge; check -assert; dffunmap";

// Reads and flattens the design, and goes on with `script`.
void run_yosys(const Proof& proof, const std::string& script, const TemporaryFolder& folder) {
  std::filesystem::copy(HEDDLE_SOURCE_DIR "/tests/formal", folder.path());
  write_file(folder.path() / "design.sv", source_of(proof));
  const std::string top = std::filesystem::path(proof.files.front().name).stem();
  const std::string freeing = proof.free_rams.empty() ? "" : "delete " + proof.free_rams;
  const ProcessResult yosys =
      run_process({"yosys", "-q", "-p",
                   fmt::format("read_verilog -formal -sv design.sv; hierarchy -check -top {}; "
                               "proc; memory_collect; {}; memory_map; flatten; {}",
                               top, freeing, script)},
                  folder.path());
  if (yosys.status != 0) throw std::runtime_error(yosys.out + yosys.err);
}

std::string ask_z3(std::vector<std::string> options, int cycles, const TemporaryFolder& folder) {
  options.insert(options.begin(), {"yosys-smtbmc", "-s", "z3", "--unroll", "--logic", "QF_BV",
                                   "--noprogress", "-t", std::to_string(cycles)});
  options.emplace_back("design.smt2");
  return output_of(options, folder);
}

}  // namespace

void expect_proved(const Proof& proof) {
  SCOPED_TRACE(proof.name);
  const double start = tool_seconds();
  const TemporaryFolder folder;
  run_yosys(proof,
            fmt::format("{}; write_smt2 design.smt2; chformal -assert -remove; "
                        "techmap -map cover_to_assert.v; opt_clean; aigmap; techmap; "
                        "setundef -anyseq; aigmap; write_aiger -zinit covers.aig",
                        simplify),
            folder);
  const auto passes = HasSubstr("Status: PASSED");
  ASSERT_THAT(ask_z3({}, proof.induction, folder), passes) << "the base case";
  ASSERT_THAT(ask_z3({"-i"}, proof.induction, folder), passes) << "the induction step";
  // ABC finds long runs many times sooner than z3.
  const std::string search = fmt::format("read covers.aig; fold; bmc3 -a -F {}", search_cycles);
  ASSERT_THAT(output_of({"yosys-abc", "-c", search}, folder),
              testing::ContainsRegex("All [1-9] outputs are found to be SAT"))
      << "the cover statements";
  fmt::print("proved in {:5.1f} CPU s: {}\n", tool_seconds() - start, proof.name);
}

void expect_refuted(Proof proof, const PlantedFault& fault) {
  SCOPED_TRACE(proof.name + ", with " + fault.wrong);
  const auto file = std::ranges::find_if(proof.files, [&](const VerilogFile& each) {
    return each.text.find(fault.right) != std::string::npos;
  });
  ASSERT_NE(file, proof.files.end()) << "the Verilog no longer has " << fault.right;
  file->text.replace(file->text.find(fault.right), fault.right.size(), fault.wrong);
  const TemporaryFolder folder;
  run_yosys(proof,
            fmt::format("chformal -assert -cover -remove c:* c:{} %d; {}; write_smt2 design.smt2",
                        fault.breaks, simplify),
            folder);
  EXPECT_THAT(ask_z3({}, search_cycles, folder),
              testing::ContainsRegex("Assert failed in [a-z_]*: " + fault.breaks));
}

}  // namespace heddle::test
