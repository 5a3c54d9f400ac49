#include "gen/memory/units.h"

namespace heddle::gen {

void data_banks(Module& m, const Shape& s) {
  m.describe(
      "Data banks: the L1's lines, and group memory, in which word w lies in bank w mod banks and "
      "each bank has its own row address.\n\n"
      "Latency: one cycle.\n"
      "Hazards: none; a command either reads or writes.");
  const Bundle command = m.input("command", command_link(s));
  const Signal moves = m.input("return_moves");
  const Signal data = m.input("write_data", s.banks * word_bits);
  const Signal strobes = m.input("write_strobes", s.banks * 4);
  const Signal rows = m.input("group_rows", s.group_banks * s.group_row_bits);
  const Signal banks_used = m.input("group_banks_used", s.group_banks);

  const Signal reads = m.let("reads", command["valid"] & moves & command["reads"]);
  const auto write_byte = [&](const Signal& target, int byte) {
    m.when(strobes[byte], [&] { target.next(data.part(byte, 8)); });
  };

  const WideRam lines(m, "lines", s.line_bytes * 8, s.ways * s.sets);
  const Signal line = concat({command["way"], command["set"]});
  const Signal reads_line = reads & ~command["in_group"] & ~command["missed"];
  const Signal bypasses = any(command["bypasses"]);
  Signal line_read = m.stage("cached", reads_line, {{"line", lines.word(line)}})["line"];
  if (s.bypass_bits > 0) {
    m.comment("A line that bypasses the cache stays here while its loads are replayed.");
    const Bundle passing =
        m.stage("passing", command["valid"] & moves & command["writes_l1"] & bypasses,
                {{"line", data.slice(0, line_read.width())}});
    const Signal is_read = m.stage("passing", reads_line, {{"is_read", bypasses}})["is_read"];
    line_read = mux(is_read, passing["line"], line_read);
  }
  m.output("words_of_line", line_read);
  m.when(command["valid"] & command["writes_l1"] & ~bypasses, [&] {
    for (int byte = 0; byte < s.line_bytes; ++byte) write_byte(lines.part(line, byte, 8), byte);
  });

  std::vector<Signal> words;
  for (int bank = 0; bank < s.group_banks; ++bank) {
    const Ram ram = m.ram({"group_bank", bank},
                          {.width = word_bits, .depth = s.group_rows, .collisions_matter = false});
    words.push_back(ram[rows.part(bank, s.group_row_bits)]);
  }
  const auto word = [&](int bank) { return words[static_cast<size_t>(bank)]; };
  const Signal group_read =
      m.output("words_of_group", m.reg("words_of_group", {s.group_banks * word_bits}));
  m.when(reads & command["in_group"], [&] {
    for (int bank = 0; bank < s.group_banks; ++bank) {
      m.when(banks_used[bank], [&] { group_read.part(bank, word_bits).next(word(bank)); });
    }
  });
  m.when(command["valid"] & command["writes_group"], [&] {
    for (int byte = 0; byte < 4 * s.group_banks; ++byte)
      write_byte(word(byte / 4).part(byte % 4, 8), byte);
  });
}

}  // namespace heddle::gen
