#include "tests/fpga/simulated_board.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "gen/config/load.h"
#include "support/error.h"
#include "support/files.h"
#include "tb/sim/model/verilated_model.h"

namespace heddle {
namespace {

constexpr int clocks_per_bit = SimulatedBoard::clock_hz / 1'000'000;

std::string unlock_slave(int master) {
  if (master < 0 || unlockpt(master) != 0) fail(Status::failure, "no pseudo-terminal is free");
  return ptsname(master);
}

std::vector<VerilogFile> board_verilog(const std::vector<std::string>& settings) {
  const Config config = load_config("tiny", settings);
  std::vector<VerilogFile> files = generate_verilog(config);
  for (const auto& entry : std::filesystem::directory_iterator(HEDDLE_SOURCE_DIR "/fpga/common")) {
    if (!has_extension(entry, ".v")) continue;
    files.push_back({entry.path().filename(), read_file(entry, SIZE_MAX)});
  }
  files.push_back({"board.v", fmt::format(R"(
    module board (input wire clk, input wire rst, input wire rx, output wire tx);
      heddle_system #(.CLOCK_HZ({}), .AXI_DATA_WIDTH({}), .RAM_BYTES({})) u_system (
          .clk(clk), .rst(rst), .uart_rx(rx), .uart_tx(tx), .leds());
    endmodule)",
                                          SimulatedBoard::clock_hz, config.axi.data_width,
                                          SimulatedBoard::ram_bytes)});
  std::ranges::sort(files, {}, &VerilogFile::name);
  return files;
}

}  // namespace

PseudoTerminal::PseudoTerminal()
    : master_(posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC)),
      path_(unlock_slave(master_)),
      slave_(open(path_.c_str(), O_RDWR | O_NOCTTY | O_CLOEXEC)) {}

PseudoTerminal::~PseudoTerminal() {
  close(slave_);
  close(master_);
}

std::string PseudoTerminal::receive(bool wait) const {
  pollfd master{master_, POLLIN, 0};
  std::array<char, 256> bytes{};
  const ssize_t size =
      poll(&master, 1, wait ? 1 : 0) > 0 ? read(master_, bytes.data(), bytes.size()) : 0;
  return {bytes.data(), static_cast<size_t>(std::max<ssize_t>(size, 0))};
}

void PseudoTerminal::send(const std::string& bytes) const {
  if (write(master_, bytes.data(), bytes.size()) < 0) fail(Status::failure, "cannot answer");
}

SimulatedBoard::SimulatedBoard(uint32_t seed, const std::vector<std::string>& settings)
    : model_(load_model(board_verilog(settings), "board", {.initial_state_seed = seed})),
      rst_(port_named(model_->ports(), "rst")),
      rx_(port_named(model_->ports(), "rx")),
      tx_(port_named(model_->ports(), "tx")),
      request_random_(seed),
      reply_random_(~seed),
      thread_([this](const std::stop_token& stop) { simulate(stop); }) {}

void SimulatedBoard::wait_cycles(uint64_t cycles) const {
  for (const uint64_t end = cycle_ + cycles; cycle_ < end;) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

void SimulatedBoard::press_reset() {
  reset_until_ = UINT64_MAX;
  wait_cycles(16);
  reset_until_ = 0;
}

void SimulatedBoard::simulate(const std::stop_token& stop) {
  constexpr int slice_cycles = 256;
  while (!stop.stop_requested()) {
    for (int cycle = 0; cycle < slice_cycles; ++cycle) tick();
    // While the line is quiet, leave the processor to the host.
    const std::string bytes = terminal_.receive(cycle_ - last_traffic_ > slice_cycles);
    for (const char byte : damage(bytes, request_random_, damaged_requests)) {
      const unsigned bits = 0x200U | unsigned{static_cast<uint8_t>(byte)} << 1;
      for (int bit = 0; bit < 10; ++bit) {
        rx_levels_.insert(rx_levels_.end(), clocks_per_bit, (bits >> bit & 1) != 0);
      }
    }
  }
}

void SimulatedBoard::tick() {
  rst_.set(cycle_ < reset_until_);
  rx_.set(rx_levels_.empty() || rx_levels_.front());
  if (!rx_levels_.empty()) rx_levels_.pop_front();
  model_->tick();
  watch_tx();
  if (!rx_levels_.empty() || tx_cycle_ >= 0) last_traffic_ = cycle_;
  ++cycle_;
}

void SimulatedBoard::watch_tx() {
  if (tx_cycle_ < 0 && tx_.get()) return;
  if (++tx_cycle_ % clocks_per_bit != clocks_per_bit / 2) return;
  if (tx_cycle_ / clocks_per_bit < 9) {
    tx_bits_ = tx_bits_ >> 1 | (tx_.get() ? 0x80 : 0);
    return;
  }
  tx_cycle_ = -1;
  if (!tx_.get()) return;
  terminal_.send(damage({static_cast<char>(tx_bits_)}, reply_random_, damaged_replies));
}

std::string SimulatedBoard::damage(const std::string& bytes, std::mt19937& random,
                                   std::atomic<int>& count) const {
  std::string passed;
  for (const char byte : bytes) {
    if (const uint32_t period = damage_period; period == 0 || random() % period != 0) {
      passed += byte;
      continue;
    }
    ++count;
    const auto kind = random() % 4;
    if (kind == 1) passed += static_cast<char>(byte ^ 1 << random() % 8);
    if (kind == 2) passed += '\x7E';  // A flag.
    if (kind == 3) passed += '\x7D';  // An escape.
  }
  return passed;
}

}  // namespace heddle
