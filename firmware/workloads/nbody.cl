// The pull of gravity on each body. A body is x, y, z and mass. A group stages the attracting
// bodies in local memory a tile at a time, so the inner loop is bound by arithmetic.

#define TILE 256

kernel __attribute__((reqd_work_group_size(TILE, 1, 1)))
void accelerate(int sources, float softening, global const float4* bodies,
                global float* accelerations) {
  local float4 tile[TILE];
  const float3 place = bodies[get_global_id(0)].xyz;
  float3 sum = 0;
  for (int start = 0; start < sources; start += TILE) {
    tile[get_local_id(0)] = bodies[start + get_local_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = 0; i < TILE; ++i) {
      const float3 r = tile[i].xyz - place;
      const float inverse = native_rsqrt(softening + r.x * r.x + r.y * r.y + r.z * r.z);
      sum += r * (tile[i].w * inverse * inverse * inverse);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  vstore3(sum, get_global_id(0), accelerations);
}
