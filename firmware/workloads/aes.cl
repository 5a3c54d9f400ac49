// AES-128 encryption, a block for each work-item. A word is a column of the state, with row 0 in
// its low byte. Rounds are look-ups in local memory, at random places, so banks conflict.

#define ROUNDS 10

// What a byte in row `row` of `column` adds to a column after SubBytes and MixColumns.
uint mixed(local const uint* tables, int row, uint column) {
  return tables[256 * row + (column >> 8 * row & 255)];
}

// ShiftRows takes each row of a new column from another old one.
uint round_column(local const uint* tables, uint4 old) {
  return mixed(tables, 0, old.x) ^ mixed(tables, 1, old.y) ^ mixed(tables, 2, old.z) ^
         mixed(tables, 3, old.w);
}

// The last round does not mix. Byte 1 of the first table's entries is the plain S-box.
uint last_column(local const uint* tables, uint4 old) {
  return (mixed(tables, 0, old.x) >> 8 & 0xff) | (mixed(tables, 0, old.y >> 8) & 0xff00) |
         (mixed(tables, 0, old.z >> 16) & 0xff00) << 8 |
         (mixed(tables, 0, old.w >> 24) & 0xff00) << 16;
}

kernel __attribute__((reqd_work_group_size(256, 1, 1)))
void encrypt(int count, global const uchar* sbox, constant uint4* round_keys,
             global uint4* blocks) {
  local uint tables[4 * 256];
  const uint once = sbox[get_local_id(0)];
  const uint twice = once << 1 ^ (once >> 7) * 0x11b;
  const uint entry = twice | once << 8 | once << 16 | (twice ^ once) << 24;
  for (uint row = 0; row < 4; ++row) tables[256 * row + get_local_id(0)] = rotate(entry, 8 * row);
  barrier(CLK_LOCAL_MEM_FENCE);
  if (get_global_id(0) >= count) return;

  uint4 s = blocks[get_global_id(0)] ^ round_keys[0];
  for (int i = 1; i < ROUNDS; ++i) {
    s = (uint4)(round_column(tables, s.xyzw), round_column(tables, s.yzwx),
                round_column(tables, s.zwxy), round_column(tables, s.wxyz)) ^ round_keys[i];
  }
  s = (uint4)(last_column(tables, s.xyzw), last_column(tables, s.yzwx),
              last_column(tables, s.zwxy), last_column(tables, s.wxyz));
  blocks[get_global_id(0)] = s ^ round_keys[ROUNDS];
}
