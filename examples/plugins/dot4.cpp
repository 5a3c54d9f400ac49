// An instruction that adds the four products of signed bytes to a sum:
//
//   heddle run dot4.cl --plugin dot4.cpp --grid 8 --arg a=random:u32:8 --arg b=random:u32:8
//       --arg sums=zeros:i32:8 --print sums
#include <heddle/plugin.h>

using namespace heddle;
using namespace heddle::gen;

// The hardware of one lane, in two stages: the products, and then their sum.
static Signal datapath(Lane& lane) {
  const Signal products = gather(4, [&](int i) {
    return sign_extended(lane.a.part(i, 8), 16) * sign_extended(lane.b.part(i, 8), 16);
  });
  const Bundle held = lane.stage({{"products", products}, {"sum", lane.c}});

  Signal sum = held["sum"];
  for (int i = 0; i < 4; ++i) sum = sum + sign_extended(held["products"].part(i, 16), 32);
  return sum;
}

// What it should compute. Lockstep compares the two in every lane of every warp.
static uint32_t meaning(uint32_t a, uint32_t b, uint32_t sum) {
  for (int shift = 0; shift < 32; shift += 8) {
    sum += static_cast<uint32_t>(static_cast<int8_t>(a >> shift) * static_cast<int8_t>(b >> shift));
  }
  return sum;
}

HEDDLE_PLUGIN(plugin) {
  plugin.instruction(
      {.signature = "int dot4(uint a, uint b, int sum)", .datapath = datapath, .meaning = meaning});
}
