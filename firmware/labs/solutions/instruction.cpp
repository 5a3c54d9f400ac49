// An answer to lab 7.
#include <heddle/plugin.h>

using namespace heddle::gen;

// The hardware of one lane.
static Signal datapath(Lane& lane) {
  const Signal distances = gather(4, [&](int i) {
    const Signal x = lane.a.part(i, 8);
    const Signal y = lane.b.part(i, 8);
    return mux(x < y, y - x, x - y);
  });
  const Bundle held = lane.stage({{"distances", distances}, {"sum", lane.c}});
  Signal sum = held["sum"];
  for (int i = 0; i < 4; ++i) sum = sum + held["distances"].part(i, 8).resize(32);
  return sum;
}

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
