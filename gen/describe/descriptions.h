// Names and sentences for the contract's enumerations and structures, which C++ cannot list itself.
#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

namespace heddle {

struct Description {
  std::string_view name;
  std::string_view meaning;
};

// An entry's place is its number.
std::vector<Description> fault_descriptions();
std::vector<Description> warp_state_descriptions();
std::vector<Description> preload_descriptions();

// An unsigned integer within a structure, or an array of them.
struct MemberDescription {
  std::string_view name;
  size_t offset;
  size_t element_bytes;
  size_t count;
  std::string_view meaning;
};

std::vector<MemberDescription> packet_members();
std::vector<MemberDescription> barrier_members();
std::vector<MemberDescription> descriptor_members();

}  // namespace heddle
