// Lab 7. A video coder looks for the place in a frame where a block of pixels has moved to. Each
// work-item tries one place, and adds up how much the pixels differ. A word holds four of them.
#ifndef heddle_sad4
uint sad4(uint a, uint b, uint sum) {
  const uint4 differences = convert_uint4(abs_diff(as_uchar4(a), as_uchar4(b)));
  return sum + differences.x + differences.y + differences.z + differences.w;
}
#endif

kernel void motion(global const uint* block, global const uint* frame, global uint* out) {
  const size_t place = get_global_id(0);
  uint sum = 0;
  for (int i = 0; i < 32; ++i) sum = sad4(block[i], frame[place + i], sum);
  out[place] = sum;
}
