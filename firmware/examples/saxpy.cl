// y = a × x + y, one element per work-item. Neighbouring lanes touch neighbouring words, so each
// load and store coalesces, and the memory's bandwidth sets the speed.
//
//   heddle run firmware/examples/saxpy.cl --grid 1000 \
//       --arg a=2 --arg x=iota:f32:1000 --arg y=iota:f32:1000 --print y

kernel void saxpy(float a, global const float* x, global float* y) {
  const size_t i = get_global_id(0);
  y[i] = a * x[i] + y[i];
}
