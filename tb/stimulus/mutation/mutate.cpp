#include "tb/stimulus/mutation/mutate.h"

#include <fmt/format.h>

#include <map>
#include <optional>
#include <span>

#include "gen/core/cells.h"
#include "support/error.h"
#include "tb/stimulus/random/dice.h"

namespace heddle {
namespace {

using Tokens = std::vector<std::string_view>;

Tokens tokens_of(std::string_view text) {
  const auto in_word = [](char c) { return std::isalnum(c) != 0 || c == '_' || c == '\''; };
  constexpr std::array pairs{"<=", ">=", "==", "!=", "<<", ">>", "+:"};
  Tokens tokens;
  while (!text.empty()) {
    size_t length = 1;
    if (text.starts_with("//")) {
      length = text.find('\n');
    } else if (in_word(text[0])) {
      length = static_cast<size_t>(std::ranges::find_if_not(text, in_word) - text.begin());
    } else if (std::ranges::count(pairs, text.substr(0, 2)) > 0) {
      length = 2;
    }
    if (std::isspace(text[0]) == 0 && !text.starts_with("//"))
      tokens.push_back(text.substr(0, length));
    text.remove_prefix(length);
  }
  return tokens;
}

// An expression that is assigned or tested. Its tokens lie in its file's text.
struct Site {
  size_t file;
  std::string_view subject;
  Tokens tokens;
  bool in_reset = false;
};

int nesting(std::string_view token) {
  const auto among = [&](std::string_view set) { return int{set.find(token) != set.npos}; };
  return among("([{") - among(")]}");
}

void find_sites(size_t file, const Tokens& tokens, std::vector<Site>& sites) {
  std::string_view subject;
  bool wanted = true;
  int depth = 0;
  auto reset_ends = tokens.begin();
  for (auto at = tokens.begin(); at != tokens.end(); ++at) {
    if (*at == "ifdef") {
      at = std::find(at, tokens.end(), "endif");
    } else if (*at == "if") {
      const auto first = ++at + 1;
      for (int open = 1; (open += nesting(*++at)) > 0;) continue;
      sites.push_back({file, "if", {first, at}});
      if (*first == "rst") reset_ends = std::find(at, tokens.end(), at[1] == "begin" ? "end" : ";");
    } else if (depth == 0 && (*at == "=" || *at == "<=")) {
      const auto first = at + 1;
      // A block begins by giving its temporaries a value that nothing reads.
      const bool is_real = wanted && subject != "unused" && *first != "0";
      at = std::find(first, tokens.end(), ";");
      if (is_real) sites.push_back({file, subject, {first, at}, at <= reset_ends});
      wanted = true;
    } else if (*at == "localparam") {
      wanted = false;
    } else {
      depth += nesting(*at);
      if (depth == 0 && nesting(*at) == 0) subject = *at;
    }
  }
}

std::string joined(std::span<const std::string_view> tokens) {
  std::string text;
  for (const std::string_view token : tokens)
    text += (text.empty() ? "" : " ") + std::string(token);
  return text;
}

// Nothing if it is no operator or sized constant.
std::optional<std::string> changed_token(std::string_view token, Dice& dice) {
  static const std::map<std::string_view, std::string> swaps{
      {"&", "|"},  {"|", "&"},  {"^", "|"},  {"+", "-"},  {"-", "+"},   {"==", "!="}, {"!=", "=="},
      {"<", "<="}, {"<=", "<"}, {">", ">="}, {">=", ">"}, {"<<", ">>"}, {">>", "<<"}, {"~", ""}};
  if (const auto swap = swaps.find(token); swap != swaps.end()) return swap->second;
  if (token.find('\'') == token.npos) return std::nullopt;
  const int width = std::stoi(std::string(token));
  return fmt::format("({} ^ {}'d1 << {})", token, width, dice.between(0, width - 1));
}

// Returns the faulty expression.
std::string mutate(const Site& site, Dice& dice, Mutation& mutation) {
  std::vector<std::pair<size_t, std::string>> changes;
  for (size_t i = 0; i < site.tokens.size(); ++i) {
    if (const auto token = changed_token(site.tokens[i], dice)) changes.emplace_back(i, *token);
  }
  const std::span<const std::string_view> all = site.tokens;
  if (!changes.empty() && !dice.one_in(4)) {
    const auto [at, token] = dice.pick(changes);
    Tokens faulty = site.tokens;
    faulty[at] = token;
    const size_t first = at - std::min<size_t>(at, 4);
    const size_t count = std::min<size_t>(9, all.size() - first);
    mutation.before = joined(all.subspan(first, count));
    mutation.after = joined(std::span(faulty).subspan(first, count));
    return joined(faulty);
  }
  // One bit of the value is inverted, or stuck. It is counted modulo the width.
  const std::string value = "(" + joined(all) + ")";
  const uint32_t number = dice.below(4096);
  const std::string bit = fmt::format("(1'b1 << {} % $bits{})", number, value);
  const bool is_constant = all.size() == 1 && !changes.empty();
  const uint32_t how = is_constant ? 0 : dice.below(3);
  mutation.before = fmt::format("bit {} mod the width", number);
  mutation.after = std::array{"inverted", "stuck at 1", "stuck at 0"}[how];
  return value + std::array{" ^ ", " | ", " & ~"}[how] + bit;
}

// A register, or Verilator would evaluate everything that depends on it twice a cycle.
void add_fault_port(std::string& top) {
  const size_t ports = top.find('\n', top.find("module heddle_gpu ("));
  top.insert(top.find("\n);", ports) + 3,
             fmt::format(" reg [15:0] fault; always @(posedge clk) fault <= {};", fault_port));
  top.insert(ports, fmt::format(" input wire [15:0] {},", fault_port));
}

}  // namespace

std::vector<Mutation> plant_faults(std::vector<VerilogFile>& files, size_t count, uint64_t seed,
                                   std::string_view module) {
  const std::vector<VerilogFile> originals = files;
  std::vector<Site> sites;
  for (size_t file = 0; file < originals.size(); ++file) {
    if (std::ranges::count(cell_files(), originals[file].name, &EmbeddedFile::name) > 0) continue;
    if (originals[file].name.find(module) == std::string::npos) continue;
    find_sites(file, tokens_of(originals[file].text), sites);
  }
  if (sites.empty()) fail(Status::bad_input, "no generated module has `{}` in its name", module);
  if (count > sites.size()) {
    fail(Status::bad_input, "{} has room for {} faults, not {}",
         module.empty() ? "this design" : module, sites.size(), count);
  }
  Dice dice(seed, 2);
  std::vector<const Site*> chosen;
  for (const Site& site : sites) {
    const auto left = static_cast<size_t>(sites.data() + sites.size() - &site);
    if (dice.below(left) < count - chosen.size()) chosen.push_back(&site);
  }

  // From the last, so that the earlier ones stay where they are.
  std::vector<Mutation> mutations(count);
  for (size_t i = count; i-- > 0;) {
    const Site& site = *chosen[i];
    const VerilogFile& original = originals[site.file];
    const char* text = original.text.data();
    const auto first = static_cast<size_t>(site.tokens.front().data() - text);
    const auto end = static_cast<size_t>(site.tokens.back().end() - text);
    mutations[i] = {original.name, 1 + static_cast<size_t>(std::count(text, text + first, '\n')),
                    (site.in_reset ? "reset of " : "") + std::string(site.subject), "", ""};
    const std::string faulty = mutate(site, dice, mutations[i]);
    files[site.file].text.insert(end, ")");
    files[site.file].text.insert(first,
                                 fmt::format("heddle_gpu.fault == {} ? ({}) : (", i + 1, faulty));
  }
  VerilogFile& top = *std::ranges::find(files, "heddle_gpu.v", &VerilogFile::name);
  add_fault_port(top.text);
  top.parts.clear();
  return mutations;
}

}  // namespace heddle
