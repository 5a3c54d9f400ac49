// Calls the instruction of dot4.cpp. The macro lets the kernel do without it.
#ifndef heddle_dot4
int dot4(uint a, uint b, int sum) {
  const int4 products = convert_int4(as_char4(a)) * convert_int4(as_char4(b));
  return sum + products.x + products.y + products.z + products.w;
}
#endif

kernel void products(global const uint* a, global const uint* b, global int* sums) {
  const size_t i = get_global_id(0);
  sums[i] = dot4(a[i], b[i], sums[i]);
}
