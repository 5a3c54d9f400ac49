// Knuth-Morris-Pratt search. Each work-item counts the matches that start in its chunk of the text,
// so it reads a little way into the next. After a mismatch, lanes fall back by different steps.
kernel void search(int length, int pattern_length, int chunk, global const uchar* text,
                   constant uchar* pattern, constant int* borders, global int* matches) {
  const int start = get_global_id(0) * chunk;
  if (start >= length) return;
  const int end = min(length, start + chunk + pattern_length - 1);
  int matched = 0;
  int found = 0;
  for (int i = start; i < end; ++i) {
    const uchar letter = text[i];
    while (matched >= 0 && pattern[matched] != letter) matched = borders[matched];
    if (++matched == pattern_length) {
      ++found;
      matched = borders[matched];
    }
  }
  matches[get_global_id(0)] = found;
}
