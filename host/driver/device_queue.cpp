#include "host/driver/device_queue.h"

#include <utility>

#include "host/driver/launch_plan.h"

namespace heddle {
namespace {

constexpr uint32_t arguments_offset = 4 * entry_arguments_word;

template <typename T>
T read_object(Device& device, uint32_t address) {
  T object;
  device.read_memory(address, {reinterpret_cast<uint8_t*>(&object), sizeof object});
  return object;
}

std::optional<LaunchHints> read_child(Device& device, const LaunchHints& first, uint32_t number) {
  const DeviceQueue& queue = first.family->queue;
  const uint32_t address = queue.entries + (number - 1) % queue.capacity * queue.entry_bytes;
  return first.family->hints_of(first, read_object<QueueEntry>(device, address), number);
}

BlockPlan plan_block(const Target& target, const Kernel& kernel, uint32_t pattern) {
  const auto word_of = [&](const std::string& name) -> uint32_t {
    const auto found = std::ranges::find(kernel.parameters, name, &Parameter::name);
    if (found == kernel.parameters.end()) return entry_spare_word;
    return entry_arguments_word + found->offset / 4;
  };
  const int most = largest_group(target, INT32_MAX, static_cast<int>(kernel.descriptor.registers));
  BlockPlan plan{};
  plan.pattern = pattern;
  plan.words = entry_arguments_word + kernel.descriptor.kernarg_bytes / 4;
  plan.most_items = static_cast<unsigned>(most);
  plan.usual_items =
      std::bit_floor(static_cast<unsigned>(std::min(most, default_group_items(target, kernel))));
  for (size_t d = 0; d < 3; ++d) {
    plan.offset_words[d] = word_of(fmt::format("__global_offset_{}", d));
    plan.group_words[d] = word_of(fmt::format("__group_size_{}", d));
    plan.grid_words[d] = word_of(fmt::format("__grid_size_{}", d));
  }
  plan.dimensions_word = word_of("__dimensions");
  plan.number_word = word_of("__launch_number");
  plan.first_local_word = word_of("local1");
  return plan;
}

std::vector<uint8_t> pattern_of(const LaunchFamily::Block& block, const HiddenArguments& hidden,
                                uint32_t private_base) {
  const KernelDescriptor& needs = block.kernel->descriptor;
  std::vector<uint8_t> bytes =
      value(DispatchPacket{.header = kernel_dispatch_packet_type | packet_continues_bit,
                           .setup = 0,
                           .private_segment_size = round_up(needs.private_bytes, 4U),
                           .group_segment_size = needs.group_bytes,
                           .kernel_object = block.address,
                           .reserved1 = private_base});
  bytes.resize(arguments_offset + needs.kernarg_bytes);
  for (const Parameter& parameter : block.kernel->parameters) {
    if (parameter.kind != ParameterKind::hidden) continue;
    const uint32_t word = hidden_argument(parameter, hidden);
    std::memcpy(&bytes[arguments_offset + parameter.offset], &word,
                std::min<size_t>(4, parameter.size));
  }
  return bytes;
}

}  // namespace

void Driver::find_blocks(Job& job, Program& program) {
  if (!target_.device_queue) {
    fail(Status::bad_input,
         "kernel {} launches kernels, which this GPU was built without; set gpu.device_queue=true",
         job.hints.kernel->name);
  }
  job.hints.family = std::make_shared<LaunchFamily>();
  for (const Kernel& block : program.object_.blocks()) {
    const CodeObject& object = fit_registers(program, block, default_group_items(target_, block));
    const Kernel& fitted = *std::ranges::find(object.kernels, block.name, &Kernel::name);
    job.hints.family->blocks.push_back({&object, &fitted, place_code(job, fitted)});
  }
}

void Driver::prepare_queue(Job& job, uint32_t bytes, HiddenArguments& hidden) {
  LaunchHints& hints = job.hints;
  LaunchFamily& family = *hints.family;
  uint32_t entry_bytes = arguments_offset;
  for (const LaunchFamily::Block& block : family.blocks)
    entry_bytes = std::max(entry_bytes, arguments_offset + block.kernel->descriptor.kernarg_bytes);
  entry_bytes = round_up(entry_bytes, uint32_t{sizeof(DispatchPacket)});
  if (bytes == 0) bytes = usual_device_queue_bytes(device_->memory_bytes());
  // A launch holds its own entry, and needs another for a child.
  const uint32_t capacity = std::bit_floor(std::max(bytes / entry_bytes, 2U));

  // The DeviceQueue and the plans come first, then the patterns, and then the ring.
  const auto blocks = static_cast<uint32_t>(family.blocks.size());
  const uint32_t patterns =
      round_up(uint32_t{sizeof(DeviceQueue)} + blocks * uint32_t{sizeof(BlockPlan)}, 64U);
  const uint32_t ring = patterns + blocks * entry_bytes;
  const uint32_t start =
      take_scratch(job, "the device queue", ring + uint64_t{capacity} * entry_bytes);
  hints.buffers.push_back(job.scratch.back());
  family.queue_address = hidden.device_queue = start;
  family.queue = {0, capacity, start + ring, entry_bytes,
                  static_cast<unsigned>(target_.group_memory_bytes)};

  std::vector<uint8_t> head = value(family.queue);
  head.resize(ring);
  for (uint32_t i = 0; i < blocks; ++i) {
    const uint32_t pattern = patterns + i * entry_bytes;
    std::ranges::copy(value(plan_block(target_, *family.blocks[i].kernel, start + pattern)),
                      &head[sizeof(DeviceQueue) + i * sizeof(BlockPlan)]);
    std::ranges::copy(pattern_of(family.blocks[i], hidden, hints.private_base), &head[pattern]);
  }
  write_memory(start, head);
  clear_memory(start + ring, capacity * entry_bytes);
  hints.packet.continue_at(family.queue.entries | 1);
}

LaunchHints current_launch(Device& device, const Job& job) {
  if (!job.hints.family) return job.hints;
  const DeviceQueue& queue = job.hints.family->queue;
  const uint32_t next = device.read_register(Register::next_packet);
  // That gives its number modulo two rounds of the ring, and it is within one round of the latest.
  const uint32_t place =
      (next - queue.entries) / queue.entry_bytes + ((next & 1) != 0 ? 0 : queue.capacity);
  const uint32_t latest =
      read_object<DeviceQueue>(device, job.hints.family->queue_address).launches;
  const uint32_t number = latest - (latest - place) % (2 * queue.capacity);
  return number == 0 ? job.hints : read_child(device, job.hints, number).value_or(job.hints);
}

void collect_children(Device& device, Job& job) {
  if (!job.hints.family) return;
  LaunchFamily& family = *job.hints.family;
  const uint32_t launches = read_object<DeviceQueue>(device, family.queue_address).launches;
  job.statistics.descendants = launches;
  // No simulator has watched a board, but its queue still holds the last of them.
  if (family.children.empty() && !job.error) {
    for (uint32_t left = std::min(launches, family.queue.capacity); left > 0; --left) {
      if (const auto child = read_child(device, job.hints, launches - left + 1)) family.add(*child);
    }
  }
  job.statistics.children = std::exchange(family.children, {});
}

std::vector<Lineage> lineages_of(const std::vector<LaunchStatistics>& launches) {
  std::vector<Lineage> lineages;
  for (const LaunchStatistics& launch : launches) {
    std::map<uint32_t, std::pair<std::string_view, uint32_t>> known{{0, {launch.kernel, 0}}};
    for (const ChildLaunch& child : launch.children) {
      const auto [parent, generation] =
          known.try_emplace(child.parent, "an earlier launch", 0).first->second;
      known[child.number] = {child.kernel, generation + 1};
      auto lineage = std::ranges::find_if(lineages, [&, from = parent](const Lineage& other) {
        return other.parent == from && other.kernel == child.kernel;
      });
      if (lineage == lineages.end())
        lineage = lineages.insert(lineage, {std::string(parent), child.kernel});
      ++lineage->launches;
      lineage->cycles += child.cycles;
      lineage->generations = std::max(lineage->generations, generation + 1);
    }
  }
  return lineages;
}

}  // namespace heddle
