// Loads, stores, atomics and block copies.
#pragma once

#include "compiler/translator/arithmetic.h"

namespace heddle::translator {

std::string_view segment_name(Space space);

// HSAIL's [symbol][base + offset]; each part is optional.
struct Address {
  Space space = Space::global;
  std::string symbol = {};
  std::optional<Scalar> base = {};
  uint32_t offset = 0;
  bool is_constant = false;  // In global memory, but no kernel writes it.
};

// An address and a power of two that divides it.
struct Place {
  Address address;
  unsigned alignment = 1;
  bool is_volatile = false;

  [[nodiscard]] Place operator+(uint32_t bytes) const;
};

class Memory {
 public:
  explicit Memory(Body& body) : body_(body), math_(body) {}

  // The address plus `index` × `scale`.
  Address indexed(Address address, const Scalar& index, uint32_t scale);
  Scalar pointer_to(const Address& address);
  // Between an address within a segment and a flat one.
  Scalar flat_pointer_to(const Address& address);
  Address in_segment(const Address& address, Space space);

  // `is_signed` says how a byte or a halfword is best padded.
  Scalar load(const Place& place, const Scalar& shape, bool is_signed = false);
  void store(const Place& place, const Scalar& value);
  // `type` is the instruction's last part, such as "s32". Gives the old value.
  Scalar atomic(std::string_view operation, std::string_view type, const Address& address,
                const Scalars& sources);

  void copy(const Place& to, const Place& from, const Scalar& bytes, bool may_overlap);
  void fill(const Place& to, const Scalar& byte, const Scalar& bytes);

 private:
  void mark(const Place& place);
  template <typename Step>
  void repeat(const Scalar& bytes, uint32_t unit, const Step& step);

  Body& body_;
  Arithmetic math_;
};

}  // namespace heddle::translator
