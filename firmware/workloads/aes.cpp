#include <bit>

#include "firmware/workloads/host/workload.h"

namespace workloads {
namespace {

using Byte = unsigned char;
using Bytes = std::vector<Byte>;

constexpr size_t kBlock = 16;
constexpr size_t kRounds = 10;

// Multiplies by x in AES's field of 256 elements.
Byte doubled(Byte value) { return static_cast<Byte>(value << 1 ^ (value >> 7) * 0x1b); }

// The S-box is the field's inverse, and then an affine map. The powers of 3 reach every element but
// 0, and repeat after 255, which gives the inverses.
Bytes make_sbox() {
  Bytes powers{1};
  while (powers.size() <= 255) powers.push_back(powers.back() ^ doubled(powers.back()));
  Bytes sbox(256, 0x63);
  for (size_t i = 0; i < 255; ++i) {
    for (int turn = 0; turn < 5; ++turn) sbox[powers[i]] ^= std::rotl(powers[255 - i], turn);
  }
  return sbox;
}

Bytes expand_key(Bytes keys, const Bytes& sbox) {
  Byte round_constant = 1;
  for (size_t i = kBlock; i < kBlock * (kRounds + 1); ++i) {
    const size_t place = i % kBlock;
    Byte change = place < 4 ? sbox[keys[i - place - 4 + (place + 1) % 4]] : keys[i - 4];
    if (place == 0) {
      change ^= round_constant;
      round_constant = doubled(round_constant);
    }
    keys.push_back(keys[i - kBlock] ^ change);
  }
  return keys;
}

// A byte at a time, as the standard describes it. Byte i is row i % 4 of column i / 4.
void encrypt_on_host(Byte* state, const Bytes& round_keys, const Bytes& sbox) {
  for (size_t i = 0; i < kBlock; ++i) state[i] ^= round_keys[i];
  for (size_t round = 1; round <= kRounds; ++round) {
    Byte shifted[kBlock];
    for (size_t i = 0; i < kBlock; ++i) shifted[i] = sbox[state[(i + 4 * (i % 4)) % kBlock]];
    for (size_t i = 0; i < kBlock; ++i) {
      const auto below = [&](size_t rows) { return shifted[i / 4 * 4 + (i + rows) % 4]; };
      const Byte mixed = doubled(below(0) ^ below(1)) ^ below(1) ^ below(2) ^ below(3);
      state[i] = (round < kRounds ? mixed : shifted[i]) ^ round_keys[kBlock * round + i];
    }
  }
}

void run(const Size& size) {
  const size_t count = size[0];
  // The key and the first block are the example of FIPS-197, appendix C.1.
  const std::vector<int> example_result{0x69, 0xc4, 0xe0, 0xd8, 0x6a, 0x7b, 0x04, 0x30,
                                        0xd8, 0xcd, 0xb7, 0x80, 0x70, 0xb4, 0xc5, 0x5a};
  Bytes key(kBlock), text = random_bytes(kBlock * count);
  for (Byte i = 0; i < kBlock; ++i) {
    key[i] = i;
    text[i] = static_cast<Byte>(0x11 * i);
  }
  const Bytes sbox = make_sbox();
  const Bytes round_keys = expand_key(key, sbox);

  Device device;
  const Buffer sbox_buffer = device.upload(sbox), key_buffer = device.upload(round_keys);
  const Buffer blocks = device.upload(text);
  device.launch("encrypt", {count}, {256}, count, sbox_buffer, key_buffer, blocks);
  const Bytes result = device.download(blocks);

  for (size_t i = 0; i < count; ++i) encrypt_on_host(&text[kBlock * i], round_keys, sbox);
  expect_equal("ciphertext", {result.begin(), result.end()}, {text.begin(), text.end()});
  expect_equal("FIPS-197 example", {result.begin(), result.begin() + kBlock}, example_result);
}

}  // namespace
}  // namespace workloads

int main(int argc, char** argv) {
  return workloads::run_workload(
      argc, argv, "Encrypts BLOCKS blocks of 16 bytes with AES-128, each on its own.",
      {{"BLOCKS", 6144, 1, 1 << 22}}, workloads::run);
}
