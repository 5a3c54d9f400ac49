#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace heddle {

// Something wrong in a kernel, which need not have spoilt its results this time.
struct Mistake {
  enum class Kind : uint8_t { race, uninitialised, out_of_bounds, divergent_barrier };

  Kind kind = Kind::race;
  std::string kernel{};
  // Of one or two instructions, by line. The lines are the source's, or else the HSAIL's.
  std::vector<uint32_t> pcs{};
  std::vector<uint32_t> lines{};
  std::string message{};

  [[nodiscard]] std::string_view kind_name() const {
    constexpr auto names = std::to_array<std::string_view>(
        {"race", "uninitialised", "out_of_bounds", "divergent_barrier"});
    return names[static_cast<size_t>(kind)];
  }

  void add_to(std::vector<Mistake>& list) const {
    for (const Mistake& known : list) {
      if (known.kind == kind && known.kernel == kernel && known.lines == lines) return;
    }
    list.push_back(*this);
  }
};

}  // namespace heddle
