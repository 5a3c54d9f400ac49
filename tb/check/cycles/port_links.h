// What passes between the models of the cores and of memory in one cycle.
#pragma once

#include <optional>

#include "tb/trace/records.h"

namespace heddle::timing {

// A miss, a store or an atomic.
struct LineRequest {
  AccessKind kind = AccessKind::miss;
  uint32_t line = 0;
  uint32_t first_beat = 0;  // Of a write.
  uint32_t last_beat = 0;
  uint32_t slot = 0;
  uint32_t core = 0;
  bool is_whole = false;  // It stores every byte of the line.
  uint32_t ticket = 0;    // Counts its core's misses and atomics.
};

struct CodeRequest {
  uint32_t address = 0;
  uint32_t slot = 0;
  uint32_t core = 0;
};

// A line request lasts a cycle. The others are offered until they are taken.
struct ToPort {
  std::optional<LineRequest> line{};
  std::optional<LineRequest> atomic{};
  std::optional<CodeRequest> code{};
  bool takes_line_beat = true;
};

enum class Reader : uint8_t { l1, code, packet, atomics };

struct ReadBeat {
  Reader reader = Reader::l1;
  bool last = false;
  bool failed = false;  // This one, or an earlier one of its burst.
};

struct FromPort {
  [[nodiscard]] std::optional<ReadBeat> last_beat_for(Reader reader) const {
    return beat && beat->reader == reader && beat->last ? beat : std::nullopt;
  }

  bool has_line_room = false;
  bool takes_atomic = false;
  bool answers_atomic = false;
  bool takes_code_request = false;
  bool takes_packet_request = false;
  bool data_idle = false;  // Every store and atomic has been answered.
  bool write_failed = false;
  std::optional<ReadBeat> beat{};
};

// What a core hears of memory.
struct ToCore {
  bool has_line_room = false;
  bool takes_atomic = false;
  bool answers_atomic = false;
  bool takes_code_request = false;
  bool data_idle = false;
  std::optional<ReadBeat> line{};  // These two are last beats.
  std::optional<ReadBeat> code{};
};

}  // namespace heddle::timing
