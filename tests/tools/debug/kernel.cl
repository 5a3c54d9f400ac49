typedef struct { int a; float b[2]; } Pair;
int twice(int v) {
  int r = v * 2;
  return r;
}
kernel void k(global const int* in, global int* out, int n) {
  local int tile[16];
  int i = get_global_id(0);
  Pair p = {i, {1.5f, 2.5f}};
  float4 v = (float4)(i, 1, 2, 3);
  tile[i] = in[i];
  barrier(CLK_LOCAL_MEM_FENCE);
  int x = twice(tile[15 - i]) + n;
  if (i % 2)
    x += p.a;
  for (int j = 0; j < 2; ++j)
    x += (int)v.y;
  out[i] = x;
}
