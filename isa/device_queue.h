// The queue into which kernels write the launches of their children. It is a ring of entries, whose
// packets form a chain. firmware/builtins reads this file too, as OpenCL C.
#pragma once

#ifdef __cplusplus
namespace heddle {
#endif

// An entry is a packet, the number of the launch that wrote it, 12 spare bytes and the arguments.
// The host's launch has number 0, and launch n lies in entry (n - 1) mod capacity.
enum {
  entry_parent_word = 16,
  entry_spare_word,
  entry_arguments_word = 20
};  // NOLINT(performance-enum-size)

// What is needed to launch one of a program's blocks.
struct BlockPlan {
  unsigned pattern;  // The address of an entry with all that its launches have in common.
  unsigned words;    // Of that.
  unsigned most_items, usual_items;  // In a group.
  // The words of an entry that take these arguments. One that the block lacks has a spare word.
  unsigned offset_words[3], group_words[3], grid_words[3], dimensions_word, number_word;
  unsigned first_local_word;
};

// A BlockPlan for each block follows it.
struct DeviceQueue {
  unsigned launches;  // So far.
  unsigned capacity;  // In entries; a power of two.
  unsigned entries;   // Their address.
  unsigned entry_bytes;
  unsigned group_memory_bytes;
};

#ifdef __cplusplus
}  // namespace heddle
#endif
