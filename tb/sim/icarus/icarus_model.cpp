#include "tb/sim/icarus/icarus_model.h"

#include <fmt/ranges.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <sstream>

#include "support/bits.h"
#include "support/error.h"
#include "support/process.h"

namespace heddle {

IcarusModel::IcarusModel(const std::vector<VerilogFile>& files, const std::string& top) {
  std::vector<std::string> command{"iverilog", "-g2005", "-s", "bench", "bench.v"};
  for (const VerilogFile& file : files) {
    write_file(folder_.path() / file.name, file.text);
    command.push_back(file.name);
    if (file.name == top + ".v") find_ports(file.text);
  }
  write_file(folder_.path() / "bench.v", bench(top));
  const ProcessResult compiled = run_process(command, folder_.path());
  if (compiled.status != 0) fail(Status::failure, "Icarus refuses the design:\n{}", compiled.err);
  simulator_.emplace(std::vector<std::string>{"vvp", "-n", folder_.path() / "a.out"},
                     ProcessOptions{.talks = true});
}

// The printer declares a port as `input  wire [MSB:0] NAME,` or `output wire NAME`.
void IcarusModel::find_ports(const std::string& module) {
  std::istringstream lines(module);
  for (std::string line; std::getline(lines, line);) {
    std::string direction;
    std::string kind;
    std::string name;
    std::istringstream words(line.substr(0, line.find(',')));
    words >> direction >> kind >> name;
    if ((direction != "input" && direction != "output") || name == "clk") continue;
    const int width = name.starts_with('[') ? std::stoi(name.substr(1)) + 1 : 1;
    if (name.starts_with('[')) words >> name;
    const std::vector<uint8_t> zeros(static_cast<size_t>(divide_up(width, 64)) * 8);
    Wire& wire =
        (direction == "input" ? inputs_ : outputs_).emplace_back(Wire{name, width, zeros, zeros});
    ports_[name] = {wire.value.data(), width};
    unknown_[name] = {wire.unknown.data(), width};
  }
}

std::string IcarusModel::bench(const std::string& top) const {
  std::string connections;
  int bits = 0;
  for (const Wire& input : inputs_) bits += input.width;
  int low = bits;
  for (const Wire& input : inputs_) {
    connections += fmt::format(", .{}(in[{} +: {}])", input.name, low -= input.width, input.width);
  }
  std::vector<std::string> outputs;
  outputs.reserve(outputs_.size());
  for (const Wire& output : outputs_) outputs.push_back("core." + output.name);
  return fmt::format(R"(module bench;
  localparam STDIN = 32'h8000_0000;
  reg clk = 0;
  reg [{}:0] in;
  {} core(.clk(clk){});
  initial while ($fscanf(STDIN, "%b", in) == 1) begin
    #1 clk = 1;
    #1 clk = 0;
    $display("%b", {{{}}});
    $fflush;
  end
endmodule
)",
                     bits - 1, top, connections, fmt::join(outputs, ", "));
}

void IcarusModel::tick() {
  std::string line;
  for (const Wire& input : inputs_) {
    for (auto bit = static_cast<size_t>(input.width); bit-- > 0;) {
      const auto of = [&](const std::vector<uint8_t>& bytes) {
        return ((bytes[bit / 8] >> (bit % 8)) & 1) != 0;
      };
      line += of(input.unknown) ? 'x' : of(input.value) ? '1' : '0';
    }
  }
  line += '\n';
  send(simulator_->socket(), line.data(), line.size(), MSG_NOSIGNAL);

  size_t length = 1;
  for (const Wire& output : outputs_) length += static_cast<size_t>(output.width);
  line.assign(length, '\0');
  TEMP_FAILURE_RETRY(recv(simulator_->socket(), line.data(), length, MSG_WAITALL));
  if (line.find_first_not_of("01xz") != length - 1 || line.back() != '\n') {
    fail(Status::failure, "vvp has ended, or wrote something unexpected: {}", line.c_str());
  }
  auto digit = line.begin();
  for (Wire& output : outputs_) {
    std::ranges::fill(output.value, 0);
    std::ranges::fill(output.unknown, 0);
    for (auto bit = static_cast<size_t>(output.width); bit-- > 0; ++digit) {
      if (*digit == '0') continue;
      (*digit == '1' ? output.value : output.unknown)[bit / 8] |=
          static_cast<uint8_t>(1U << (bit % 8));
    }
  }
}

}  // namespace heddle
