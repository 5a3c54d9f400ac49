#include "host/devices/serial/frames.h"

#include <zlib.h>

#include <utility>

namespace heddle {
namespace {

constexpr uint8_t flag = 0x7E;
constexpr uint8_t escape = 0x7D;
constexpr uint8_t flip = 0x20;
constexpr size_t crc_bytes = 4;

uint32_t crc_of(const Bytes& bytes) {
  return static_cast<uint32_t>(crc32_z(0, bytes.data(), bytes.size()));
}

}  // namespace

Bytes little_endian_bytes(uint32_t word) {
  Bytes bytes(4);
  for (size_t i = 0; i < 4; ++i) bytes[i] = static_cast<uint8_t>(word >> 8 * i);
  return bytes;
}

uint32_t little_endian_word(std::span<const uint8_t> bytes) {
  uint32_t word = 0;
  for (size_t i = 0; i < 4; ++i) word |= uint32_t{bytes[i]} << 8 * i;
  return word;
}

Bytes BridgeRequest::message(uint8_t sequence_number) const {
  Bytes bytes{sequence_number, static_cast<uint8_t>(operation)};
  for (const uint8_t byte : little_endian_bytes(address)) bytes.push_back(byte);
  bytes.push_back(static_cast<uint8_t>(count));
  bytes.push_back(static_cast<uint8_t>(count >> 8));
  bytes.insert(bytes.end(), payload.begin(), payload.end());
  return bytes;
}

Bytes encode_frame(const Bytes& message) {
  Bytes frame{flag};
  for (const Bytes& part : {message, little_endian_bytes(crc_of(message))}) {
    for (const uint8_t byte : part) {
      const bool special = byte == flag || byte == escape;
      if (special) frame.push_back(escape);
      frame.push_back(special ? byte ^ flip : byte);
    }
  }
  frame.push_back(flag);
  return frame;
}

std::optional<Bytes> FrameDecoder::feed(uint8_t byte) {
  const bool flipped = std::exchange(escaped_, byte == escape);
  if (byte != flag) {
    if (!escaped_) frame_.push_back(flipped ? byte ^ flip : byte);
    return std::nullopt;
  }
  Bytes message = std::exchange(frame_, {});
  if (message.size() <= crc_bytes) return std::nullopt;
  const uint32_t crc = little_endian_word(std::span(message).last(crc_bytes));
  message.resize(message.size() - crc_bytes);
  if (crc != crc_of(message)) return std::nullopt;
  return message;
}

}  // namespace heddle
