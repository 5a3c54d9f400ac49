// The units of a core, one a file. Each function builds a module, and opens by describing it.
#pragma once

#include "gen/links/links.h"
#include "gen/links/opcodes.h"

namespace heddle::gen {

void core(Module& m, const Shape& s);
void instruction_cache(Module& m, const Shape& s);
void barriers(Module& m, const Shape& s);
void kernel_accounts(Module& m, const Shape& s);

void partition(Module& m, const Shape& s);
void fetch(Module& m, const Shape& s);
void decode(Module& m, const Shape& s);
void scoreboard(Module& m, const Shape& s);
void instruction_buffer(Module& m, const Shape& s);
void operand_collector(Module& m, const Shape& s);
void register_file(Module& m, const Shape& s);
void sp_unit(Module& m, const Shape& s);
void sfu_unit(Module& m, const Shape& s);
void dp_unit(Module& m, const Shape& s);
void dp_lane(Module& m);
void simt_stack(Module& m, const Shape& s);
void warp_probe(Module& m, const Shape& s);
void write_back(Module& m, const Shape& s);

// The read ports of the register file: for each bank and port, an enable and a row.
Layout register_read_link(const Shape& s);
Layout register_data_link(const Shape& s);
std::string register_port_name(int bank, int port);

}  // namespace heddle::gen
