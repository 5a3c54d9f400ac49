// The device's part of k-means, divided as in Rodinia. A point for each work-item.

// Runs once, so that the rounds' loads coalesce. Its own do not: each lane reads along its point.
kernel void transpose(int points, int features, global const float* by_point,
                      global float* by_feature) {
  const int point = get_global_id(0);
  if (point >= points) return;
  for (int f = 0; f < features; ++f) {
    by_feature[f * points + point] = by_point[point * features + f];
  }
}

// A warp reads a line for each feature, and reads them all again for the next centre.
kernel void assign(int points, int features, int clusters, global const float* by_feature,
                   global const float* centres, global int* membership) {
  const int point = get_global_id(0);
  if (point >= points) return;
  int nearest = 0;
  float least = INFINITY;
  for (int cluster = 0; cluster < clusters; ++cluster) {
    float squares = 0;
    for (int f = 0; f < features; ++f) {
      const float difference = by_feature[f * points + point] - centres[cluster * features + f];
      squares += difference * difference;
    }
    if (squares < least) {
      least = squares;
      nearest = cluster;
    }
  }
  membership[point] = nearest;
}
