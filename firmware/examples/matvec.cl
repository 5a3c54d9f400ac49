// y = a × x for a row-major matrix, one row per work-item. Every lane reads another cache line, and
// comes back to it for the next column. That line survives only if few enough warps take turns, so
// this kernel shows what the scheduling policy does to the L1.
//
//   heddle run firmware/examples/matvec.cl --grid 256 --arg columns=64 \
//       --arg a=random:f32:16384 --arg x=random:f32:64 --arg y=zeros:f32:256 --print y

kernel void matvec(uint columns, global const float* a, global const float* x, global float* y) {
  const size_t row = get_global_id(0);
  float sum = 0;
  for (uint column = 0; column < columns; ++column) sum += a[row * columns + column] * x[column];
  y[row] = sum;
}
