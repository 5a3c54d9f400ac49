// Counts the steps in which the Collatz sequence from i + 1 reaches 1. Neighbours need very
// different counts, so a warp keeps looping for its slowest lane while the others sit idle: compare
// the lane instructions with the warp instructions times the lanes.
//
//   heddle run firmware/examples/collatz.cl --grid 256 --arg steps=zeros:u32:256 --print steps

kernel void collatz(global uint* steps) {
  const size_t i = get_global_id(0);
  uint count = 0;
  for (ulong n = i + 1; n != 1; ++count) n = n % 2 == 0 ? n / 2 : 3 * n + 1;
  steps[i] = count;
}
