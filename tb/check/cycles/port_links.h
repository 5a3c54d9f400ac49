// What passes between the models of the core and of the memory port in one cycle.
#pragma once

#include <cstdint>
#include <optional>

namespace heddle::timing {

struct LineRequest {
  bool write = false;
  uint32_t line = 0;
  uint32_t first_beat = 0;  // Of a write.
  uint32_t last_beat = 0;
};

struct ToPort {
  std::optional<LineRequest> line{};
  std::optional<uint32_t> atomic{};  // These three are addresses, offered until they are taken.
  std::optional<uint32_t> code{};
  std::optional<uint32_t> packet{};
  bool takes_line_beat = true;
};

struct FromPort {
  bool has_line_room = false;
  bool takes_atomic = false;
  bool answers_atomic = false;
  bool takes_block = false;   // Of code, or a packet.
  bool line_arrives = false;  // These three are last beats.
  bool code_arrives = false;
  bool packet_arrives = false;
  bool data_idle = false;  // Every store and atomic has been answered, and every miss sent.
  bool idle = false;
};

}  // namespace heddle::timing
