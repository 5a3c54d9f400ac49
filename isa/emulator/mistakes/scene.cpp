#include "isa/emulator/mistakes/scene.h"

#include "isa/disassembler.h"
#include "isa/emulator/kernel_checks.h"

namespace heddle {
namespace {

std::optional<Extent> extent_of_argument(const Parameter& parameter, uint32_t pointer,
                                         const LaunchHints& hints) {
  const uint32_t element = std::bit_ceil(parameter.count) * bytes_of(parameter.type);
  if (parameter.kind == ParameterKind::local) {
    const auto bytes = hints.inspection->local_bytes.find(parameter.name);
    if (hints.child != 0 || bytes == hints.inspection->local_bytes.end()) return std::nullopt;
    return Extent{parameter.name, Segment::group, pointer, bytes->second, element};
  }
  const Buffer* buffer = buffer_at(hints, pointer);
  // Plain HSAIL's number may lie in a buffer by chance.
  const bool is_doubtful = parameter.kind == ParameterKind::value_or_address;
  if (buffer == nullptr || (is_doubtful && pointer != buffer->address)) return std::nullopt;
  return Extent{parameter.kind == ParameterKind::hidden ? buffer->name : parameter.name,
                Segment::global, buffer->address, buffer->size, element};
}

}  // namespace

std::optional<Extent> extent_of(const MemoryObject& object, const LaunchHints& hints,
                                const DeviceMemory& memory) {
  using Home = MemoryObject::Home;
  const Kernel& kernel = *hints.kernel;
  const auto argument = [&](const Parameter& parameter) {
    return memory.object_at<uint32_t>(hints.packet.kernarg_address + parameter.offset);
  };
  if (object.home == Home::parameter) {
    const Parameter& parameter = kernel.parameters[object.offset];
    return extent_of_argument(parameter, argument(parameter), hints);
  }
  Extent extent{object.name, Segment::global, object.offset, object.bytes, object.element_bytes};
  if (object.home == Home::group) extent.segment = Segment::group;
  if (object.home == Home::private_) extent.segment = Segment::private_;
  if (object.home == Home::constants)
    extent.address += static_cast<uint32_t>(hints.packet.kernel_object) + kernel.data_offset();
  if (object.home == Home::program) {
    const auto base = std::ranges::find(kernel.parameters, "__program_variables", &Parameter::name);
    if (base == kernel.parameters.end()) return std::nullopt;
    extent.address += argument(*base);
  }
  return extent;
}

std::string Extent::element_at(uint32_t at) const {
  const auto offset = static_cast<int32_t>(at - address);
  const auto size = static_cast<int32_t>(element_bytes);
  if (offset == 0 && bytes == element_bytes && segment != Segment::global)
    return fmt::format("'{}'", name);
  if (offset % size != 0 || size == 1) return fmt::format("byte {} of '{}'", offset, name);
  return fmt::format("{}[{}]", name, offset / size);
}

Scene::Scene(const LaunchHints& hints, RunningKernel& kernel, const DeviceMemory& memory)
    : hints(hints), kernel(kernel) {
  for (const MemoryObject& object : hints.kernel->objects)
    extents_.push_back(extent_of(object, hints, memory));
  if (hints.inspection->follow) follower = hints.inspection->follow(hints, kernel, memory);
}

std::optional<Extent> Scene::object_around(Segment segment, uint32_t address) const {
  for (const std::optional<Extent>& extent : extents_) {
    if (extent && extent->segment == segment && extent->holds(address, uint64_t{address} + 1))
      return extent;
  }
  const Buffer* buffer = segment == Segment::global ? buffer_at(hints, address) : nullptr;
  if (buffer == nullptr) return std::nullopt;
  return Extent{buffer->name, segment, buffer->address, buffer->size};
}

std::string Scene::place_of(uint32_t pc) const {
  return source_location(*hints.object, *hints.kernel, pc);
}

bool Scene::is_news(Mistake::Kind kind, uint32_t pc, uint32_t other_pc) {
  return asked_.insert((static_cast<uint64_t>(kind) << pc_bits | pc) << pc_bits | other_pc).second;
}

void Scene::report(Mistake::Kind kind, uint32_t pc, uint32_t other_pc, const std::string& message) {
  std::vector<Mistake>& known = hints.inspection->mistakes;
  const size_t before = known.size();
  mistake_at(hints, kind, pc, other_pc, message).add_to(known);
  if (follower && known.size() > before) follower->found(known.back());
}

}  // namespace heddle
