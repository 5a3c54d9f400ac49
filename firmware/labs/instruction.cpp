// The start of lab 7. Its datapath is not yet right.
#include <heddle/plugin.h>

using namespace heddle::gen;

// The hardware of one lane.
static Signal datapath(Lane& lane) { return lane.c; }

// What it should compute: `sum`, plus how far each byte of `a` is from that of `b`.
static uint32_t meaning(uint32_t a, uint32_t b, uint32_t sum) {
  for (int shift = 0; shift < 32; shift += 8) {
    const uint32_t x = a >> shift & 0xFF;
    const uint32_t y = b >> shift & 0xFF;
    sum += x < y ? y - x : x - y;
  }
  return sum;
}

HEDDLE_PLUGIN(plugin) {
  plugin.instruction({.signature = "uint sad4(uint a, uint b, uint sum)", .datapath = datapath, .meaning = meaning});
}
