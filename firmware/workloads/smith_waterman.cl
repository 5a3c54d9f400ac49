// Seed extension, as read aligners do it: Smith-Waterman with affine gaps, in which an alignment
// must continue from a seed's score and is dead once it falls to zero. A pair for each work-item.
// The host defines the scores and QUERY_LENGTH. Sequences are interleaved, so loads coalesce.

// The score of a gap that is one letter longer, or that opens after a cell with `score`.
int longer_gap(int gap, int score) { return max(max(gap, score - GAP_OPEN) - GAP_EXTEND, 0); }

kernel void extend(int pairs, int target_length, global const uchar* queries,
                   global const uchar* targets, global int* best_scores) {
  const int pair = get_global_id(0);
  if (pair >= pairs) return;
  // The last row of the table: a cell's score in the low half, and the gap below it in the high.
  uint row[QUERY_LENGTH];
  for (int j = 0; j < QUERY_LENGTH; ++j) row[j] = max(SEED - GAP_OPEN - (j + 1) * GAP_EXTEND, 0);

  int best = SEED;
  for (int i = 0; i < target_length; ++i) {
    const uchar letter = targets[i * pairs + pair];
    int diagonal = i == 0 ? SEED : max(SEED - GAP_OPEN - i * GAP_EXTEND, 0);
    int gap_across = 0;
    for (int j = 0; j < QUERY_LENGTH; ++j) {
      const uint above = row[j];
      const int gap_down = above >> 16;
      const int step = queries[j * pairs + pair] == letter ? MATCH : -MISMATCH;
      const int score = max(diagonal > 0 ? diagonal + step : 0, max(gap_down, gap_across));
      best = max(best, score);
      diagonal = above & 0xffff;
      gap_across = longer_gap(gap_across, score);
      row[j] = longer_gap(gap_down, score) << 16 | score;
    }
  }
  best_scores[pair] = best;
}
