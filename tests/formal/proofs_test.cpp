// Each proof at small sizes, and with faults planted. HEDDLE_LONG_TESTS adds larger sizes.
#include <fmt/ranges.h>
#include <gtest/gtest.h>

#include "gen/config/load.h"
#include "gen/memory/line_ring.h"
#include "gen/policies/ages.h"
#include "tests/formal/prover.h"

namespace heddle::test {
namespace {

using namespace gen;
using Settings = std::vector<std::string>;

// Proves the `quick` sizes, and plants the faults in the first.
template <typename Size>
void check(Proof (*proof_at)(const Size&), const std::vector<Size>& quick,
           const std::vector<Size>& slow, const std::vector<PlantedFault>& faults) {
  for (const Size& size : quick) expect_proved(proof_at(size));
  for (const PlantedFault& fault : faults) expect_refuted(proof_at(quick.front()), fault);
  if (std::getenv("HEDDLE_LONG_TESTS") == nullptr) return;
  for (const Size& size : slow) expect_proved(proof_at(size));
}

// A circuit that the generator builds inside other units, as a module of its own.
std::vector<VerilogFile> alone(const std::function<void(Module&)>& build) {
  Design design("heddle_");
  design.define("circuit", build);
  return {{"heddle_circuit.v", design.verilog().front().second}};
}

// These modules of a whole GPU.
std::vector<VerilogFile> units(const Config& config, const std::vector<std::string>& names) {
  const std::vector<VerilogFile> all = generate_verilog(config);
  std::vector<VerilogFile> files;
  files.reserve(names.size());
  for (const std::string& name : names) {
    const auto file = std::ranges::find(all, "heddle_" + name + ".v", &VerilogFile::name);
    files.push_back(all.at(static_cast<size_t>(file - all.begin())));
  }
  return files;
}

// The concatenation of numbered nets, such as {busy_1, busy_0}.
std::string joined(const std::string& pattern, int first, int end) {
  std::vector<std::string> nets;
  for (int i = end - 1; i >= first; --i) nets.push_back(fmt::format(fmt::runtime(pattern), i));
  return fmt::format("{{{}}}", fmt::join(nets, ", "));
}

std::string title(const std::string& unit, const Settings& settings) {
  return fmt::format("{}, {}", unit, fmt::join(settings, " "));
}

const Layout byte{{"data", 8}};

template <typename Queue>
void show_queue(Module& m, const Queue& queue) {
  m.output("holds_any", queue.holds_any());
  m.output("has_room", queue.has_room());
  m.output("head", byte, queue.head());
}

Proof fifo(const int& depth) {
  return {.name = fmt::format("Fifo of {}", depth),
          .files = alone([&](Module& m) {
            const Fifo queue(m, "words", byte, depth);
            queue.push(m.input("push"), m.input("in", byte));
            queue.pop(m.input("pop"));
            show_queue(m, queue);
          }),
          .properties = "queue.sv",
          .defines = {{"DEPTH", std::to_string(depth)}, {"WORDS", "words"}}};
}

Proof double_buffer(const int& depth) {
  return {.name = "DoubleBuffer",
          .files = alone([](Module& m) {
            const DoubleBuffer queue(m, "words", byte);
            const Signal push = m.input("push");
            const Bundle in = m.input("in", byte);
            queue.update(push, m.input("pop"));
            m.when(push, [&] { queue.tail().next(in); });
            show_queue(m, queue);
          }),
          .properties = "queue.sv",
          .defines = {{"DEPTH", std::to_string(depth)}, {"WORDS", "words_data"}}};
}

Proof line_ring(const int& depth) {
  const Config config;
  // The ring only stores and compares lines, so a few bits show as much as all of them.
  const Shape shape{.config = config, .line_bits = 4};
  return {
      .name = fmt::format("LineRing of {}", depth),
      .files = alone([&](Module& m) {
        const LineRing ring(m, shape, depth);
        const Signal line = m.input("line", shape.line_bits);
        m.when(m.input("prepares"), [&] { ring.prepare(line); });
        ring.update(m.input("takes"), m.input("frees"));
        m.output("found", ring.search(m.input("sought", shape.line_bits), m.input("counts_next")));
        m.output("oldest_line", ring.oldest_line());
        m.output("is_full", ring.is_full());
        m.output("is_empty", ring.is_empty());
      }),
      .properties = "line_ring.sv",
      .defines = {{"DEPTH", std::to_string(depth)}, {"SEARCHABLE", joined("line_{}", 0, depth)}}};
}

Proof round_robin_of(const int& count) {
  return {.name = fmt::format("round_robin of {}", count),
          .files = alone([&](Module& m) {
            m.output("grant",
                     round_robin(m, "picked", m.input("requests", count), m.input("advance")));
          }),
          .properties = "round_robin.sv",
          .defines = {{"COUNT", std::to_string(count)}}};
}

Proof ages(const int& count) {
  return {.name = fmt::format("Ages of {}", count),
          .files = alone([&](Module& m) {
            const Ages order(m, "elders", m.input("launched", count), m.input("promoted", count));
            m.output("grant", order.oldest("oldest", m.input("requests", count)));
            // Ages has no reset, so this gives the module the port.
            m.output("awake", m.delay("awake", ones(1)));
          }),
          .properties = "ages.sv",
          .defines = {{"COUNT", std::to_string(count)}, {"ELDERS", joined("elders_{}", 1, count)}}};
}

Proof scheduler(const Settings& settings) {
  const Config config = load_config("tiny", settings);
  const int warps = config.warps_per_scheduler();
  return {.name = title("scheduler", settings),
          .files = units(config, {"scheduler"}),
          .properties = "scheduler.sv",
          .defines = {{"COUNT", std::to_string(warps)},
                      {"ELDERS", joined("elders_{}", 1, warps)},
                      {"LRR", std::to_string(policy_number("lrr"))},
                      {"LSU_QUEUE", std::to_string(config.lsu.queue)}},
          .free_rams = "t:$mem_v2",
          .induction = 2};
}

Proof bank_arbiter(const Settings& settings) {
  const Config config = load_config("tiny", settings);
  return {.name = title("bank arbiter", settings),
          .files = units(config, {"bank_arbiter"}),
          .properties = "bank_arbiter.sv",
          .defines = {{"SAME_BANK", joined("request_same_bank_{}", 1, config.core.lanes)},
                      {"SAME_WORD", joined("request_same_word_{}", 1, config.core.lanes)}}};
}

Proof scoreboard(const Settings& settings) {
  const Config config = load_config("tiny", settings);
  const int entries = config.core.scoreboard;
  return {.name = title("scoreboard", settings),
          .files = units(config, {"scoreboard", "instruction_buffer"}),
          .properties = "scoreboard.sv",
          .defines = {{"BUSY", joined("busy_{}", 0, entries)},
                      {"TARGETS", joined("targets_{}[watched]", 0, entries)},
                      {"WAITS", joined("{" + joined("waits_{{0}}_{}", 0, entries) + "}", 0,
                                       config.core.ibuffer)}},
          .induction = 2};
}

Proof simt_stack(const Settings& settings) {
  return {.name = title("SIMT stack", settings),
          .files = units(load_config("tiny", settings), {"simt_stack"}),
          .properties = "simt_stack.sv",
          .induction = 2};
}

Proof axi_master(const Settings& settings) {
  const Config config = load_config("tiny", settings);
  return {.name = title("AXI4 master", settings),
          .files = units(config, {"memory_port", "request_order", "write_tracker", "atomic_unit",
                                  "axi_master"}),
          .properties = "axi_master.sv",
          .defines = {{"CODE_LINE", std::to_string(config.icache.line)}},
          .free_rams = "c:lines c:strobes c:beats",
          .induction = 2};
}

Proof axi_lite(const std::string& preset) {
  return {.name = "AXI4-Lite slave of " + preset,
          .files = units(load_config(preset), {"control_registers"}),
          .properties = "axi_lite.sv",
          .induction = 2};
}

TEST(Proofs, Fifo) {
  check(fifo, {3}, {2, 4, 8, 13},
        {{"!= words_read_at", "!= words_write_at", "flags"},
         {"words[words_write_at] <=", "words[words_read_at] <=", "order"}});
}

TEST(Proofs, DoubleBuffer) {
  check(double_buffer, {2}, {}, {{"push | ~words_has_room |", "push |", "flags"}});
}

TEST(Proofs, LineRing) {
  check(line_ring, {3}, {4, 8}, {{"line_2 <= line", "line_2 <= line_1", "search"}});
}

// Above 8, `lowest` is a carry chain.
TEST(Proofs, RoundRobin) {
  check(round_robin_of, {3, 9}, {4, 32},
        {{"(picked_previous | (picked_previous - 3'd1))", "picked_previous", "bounded_waiting"},
         {"picked_later[2] & ~(|picked_later[1:0])", "picked_later[2]", "one_hot"}});
}

TEST(Proofs, Ages) {
  check(ages, {4}, {8}, {{"elders_2 | elders_moved[1:0]", "elders_2", "oldest_wins"}});
}

TEST(Proofs, Scheduler) {
  const std::string every_policy =
      fmt::format("scheduler.policies={}", fmt::join(policy_names, ","));
  check(scheduler, {{"core.warps=3", "lsu.queue=2", "scheduler.policies=lrr,gto,swl"}},
        {{"core.warps=4", "lsu.queue=4", every_policy}},
        {{"(candidates & last_granted)", "(warps_ready & last_granted)", "only_requesters"}});
}

TEST(Proofs, BankArbiter) {
  check(bank_arbiter, {{"core.lanes=4"}}, {{"core.lanes=8", "l1.line=32", "group_memory.banks=8"}},
        {{"pending[0] & request_same_bank_1", "1'b0", "one_word_a_bank"}});
}

TEST(Proofs, Scoreboard) {
  check(scoreboard, {{"core.warps=2", "core.scoreboard=2", "core.ibuffer=2"}},
        {{"core.warps=3", "core.scoreboard=4", "core.ibuffer=4"}},
        {{"(following_warp == fetched_warp) ? taken", "1'b0 ? taken", "no_hazard"}});
}

TEST(Proofs, SimtStack) {
  check(simt_stack, {{"core.lanes=4", "core.warps=2"}}, {{"core.lanes=4", "core.warps=4"}},
        {{"(settles ? 2'd0 : now_depth) : 2'd0", "(settles ? 2'd0 : now_depth) : now_depth",
          "depth_bound"}});
}

TEST(Proofs, AxiMaster) {
  check(axi_master, {{"l1.line=16", "axi.data_width=64"}}, {{"l1.line=32", "axi.data_width=64"}},
        {{"m_axi_wlast <= ends", "m_axi_wlast <= 1'b1", "last_beat_marked"},
         {"~m_axi_arvalid & ~m_axi_awvalid", "~m_axi_awvalid", "read_stays"}});
}

TEST(Proofs, AxiLiteSlave) {
  check<std::string>(axi_lite, {"tiny"}, {"small"},
                     {{"has_data & ~s_axil_bvalid", "has_data", "answers_in_time"}});
}

}  // namespace
}  // namespace heddle::test
