#include "tb/bus/axi_slave.h"

#include <fmt/format.h>

#include <algorithm>

#include "support/bits.h"

namespace heddle {
namespace {

constexpr uint64_t incrementing = 1;
constexpr uint64_t page_bytes = 4096;
constexpr size_t most_in_flight = 1024;
constexpr uint64_t stress_jitter = 32;

// The order of a Request's payload.
enum AddressField : uint8_t { id, addr, len, size, burst, lock };
enum DataField : uint8_t { data, strb, last };

std::vector<std::string> address_fields() {
  return {"id", "addr", "len", "size", "burst", "lock", "cache", "prot"};
}

}  // namespace

AxiSlave::Request::Request(const Ports& ports, const std::string& channel,
                           const std::vector<std::string>& fields)
    : name(channel),
      valid(port_named(ports, name + "valid")),
      ready(port_named(ports, name + "ready")) {
  for (const std::string& field : fields) payload.push_back(port_named(ports, name + field));
  ready.set(false);
}

AxiSlave::Response::Response(const Ports& ports, const std::string& channel)
    : valid(port_named(ports, channel + "valid")),
      ready(port_named(ports, channel + "ready")),
      id(port_named(ports, channel + "id")),
      resp(port_named(ports, channel + "resp")) {
  valid.set(false);
}

AxiSlave::AxiSlave(const Ports& ports, const std::string& name, const AxiTiming& timing,
                   AxiObserver observer)
    : timing_(timing),
      random_(timing.stress_seed),
      observer_(std::move(observer)),
      ar_(ports, name + "_ar", address_fields()),
      aw_(ports, name + "_aw", address_fields()),
      w_(ports, name + "_w", {"data", "strb", "last"}),
      r_(ports, name + "_r"),
      b_(ports, name + "_b"),
      rdata_(port_named(ports, name + "_rdata")),
      rlast_(port_named(ports, name + "_rlast")),
      beat_bytes_(static_cast<uint32_t>(rdata_.width / 8)) {}

bool AxiSlave::idle() const {
  return reads_.empty() && arriving_writes_.empty() && complete_writes_.empty() && !r_.offered &&
         !b_.offered;
}

uint64_t AxiSlave::longest_wait() const {
  return 2 * static_cast<uint64_t>(timing_.latency) + stress_jitter + beat_bytes_;
}

void AxiSlave::serve(uint64_t cycle) {
  // What a beat leaves over is kept, so that any rate is met exactly; idle cycles save up no more.
  const auto rate = static_cast<uint64_t>(timing_.bytes_per_cycle);
  budget_ = std::min(budget_ + rate * (cycle - cycle_), rate + beat_bytes_ - 1);
  cycle_ = cycle;

  begin_cycle();
  answer_write();
  take_addresses();
  move_data();
  finish_offer(r_);
  finish_offer(b_);
  busy_ = !idle() || r_.valid.get() || b_.valid.get() || ar_.valid.get() || aw_.valid.get() ||
          w_.valid.get();
}

uint64_t AxiSlave::delay() {
  const auto latency = static_cast<uint64_t>(std::max(timing_.latency, 1));
  return timing_.stress_seed == 0 ? latency : 1 + random_() % (2 * latency + stress_jitter);
}

void AxiSlave::refuse(Burst& burst, Outcome outcome) const {
  burst.outcome = outcome;
  if (observer_.error) observer_.error(burst.address);
}

bool AxiSlave::handshake(Request& channel, bool ready) {
  const bool valid = channel.valid.get();
  channel.ready.set(valid && ready);
  if (!channel.held.empty() || (valid && !ready)) {
    std::string payload;
    for (const Port& port : channel.payload) {
      payload.append(static_cast<const char*>(port.data),
                     static_cast<size_t>(divide_up(port.width, 8)));
    }
    if (!channel.held.empty() && (!valid || payload != channel.held)) {
      violated(fmt::format("the offer on {0}valid changed before {0}ready took it", channel.name));
    }
    channel.held = valid && !ready ? std::move(payload) : std::string();
  }
  if (valid && ready) last_transfer_ = cycle_;
  return valid && ready;
}

std::unique_ptr<AxiSlave::Burst> AxiSlave::open_burst(const Request& channel) {
  const uint64_t start = channel.payload[addr].get() / beat_bytes_ * beat_bytes_;
  const auto bytes = static_cast<uint32_t>(channel.payload[len].get() + 1) * beat_bytes_;
  if (channel.payload[burst].get() != incrementing || channel.payload[lock].get() != 0 ||
      (uint64_t{1} << channel.payload[size].get()) != beat_bytes_) {
    violated(fmt::format("{} asks for other than a plain, full-width INCR burst", channel.name));
  }
  if (start % page_bytes + bytes > page_bytes) {
    violated(fmt::format("the burst of {} bytes at {}addr {:#x} crosses a 4 KiB boundary", bytes,
                         channel.name, start));
  }
  auto opened = std::make_unique<Burst>(
      Burst{.id = channel.payload[id].get(), .address = start - base_, .size = bytes});
  open(*opened);
  return opened;
}

void AxiSlave::take_addresses() {
  if (handshake(ar_, reads_.size() < most_in_flight && !chance(3))) {
    begin_read(*reads_.emplace_back(open_burst(ar_)));
  }
  const size_t writes = arriving_writes_.size() + complete_writes_.size();
  if (handshake(aw_, writes < most_in_flight && !chance(3))) {
    arriving_writes_.push_back(open_burst(aw_));
  }
}

// The burst to answer next. Bursts of one id must keep their order.
std::optional<size_t> AxiSlave::choose(const Bursts& bursts) {
  if (bursts.empty() || chance(4)) return std::nullopt;
  if (timing_.stress_seed != 0) {
    const uint64_t wanted = bursts[random_() % bursts.size()]->id;
    size_t which = 0;
    while (bursts[which]->id != wanted) ++which;
    return bursts[which]->due <= cycle_ ? std::optional(which) : std::nullopt;
  }
  uint64_t waiting_ids = 0;
  for (size_t which = 0; which < (due_in_order_ ? 1 : bursts.size()); ++which) {
    const uint64_t its_id = uint64_t{1} << (bursts[which]->id % 64);
    if ((waiting_ids & its_id) == 0 && bursts[which]->due <= cycle_) return which;
    waiting_ids |= its_id;
  }
  return std::nullopt;
}

void AxiSlave::move_data() {
  std::optional<size_t> read = r_.offered ? std::nullopt : choose(reads_);
  bool write = w_.valid.get() && !arriving_writes_.empty() && !chance(3);
  if (budget_ < beat_bytes_) {
    read.reset();
    write = false;
  } else if (read && write && budget_ < uint64_t{2} * beat_bytes_) {
    write = !reads_first_;
    if (write) read.reset();
    reads_first_ = !reads_first_;
  }
  if (read) offer_read_beat(*read);
  if (handshake(w_, write)) take_write_beat();
}

void AxiSlave::offer_read_beat(size_t which) {
  Burst& read = *reads_[which];
  if (read.outcome == Outcome::okay) {
    std::memcpy(rdata_.data, read.data + read.moved, beat_bytes_);
  } else {
    std::memset(rdata_.data, 0xEE, beat_bytes_);
  }
  read.moved += beat_bytes_;
  r_.id.set(read.id);
  r_.resp.set(static_cast<uint8_t>(read.outcome));
  rlast_.set(read.moved == read.size);
  r_.offered = true;
  budget_ -= beat_bytes_;
  if (read.moved == read.size) reads_.erase(reads_.begin() + static_cast<ptrdiff_t>(which));
}

void AxiSlave::take_write_beat() {
  Burst& write = *arriving_writes_.front();
  const auto* bytes = static_cast<const uint8_t*>(w_.payload[data].data);
  const auto address = static_cast<uint32_t>(write.address + write.moved);
  for (uint64_t strobes = w_.payload[strb].get(); strobes != 0; strobes &= strobes - 1) {
    const auto byte = static_cast<uint32_t>(std::countr_zero(strobes));
    write.bytes.push_back({address + byte, bytes[byte]});
  }
  budget_ -= beat_bytes_;
  write.moved += beat_bytes_;
  if ((w_.payload[last].get() != 0) != (write.moved == write.size)) {
    violated(w_.name + "last does not mark exactly the last beat of the burst");
  }
  if (write.moved != write.size) return;
  if (observer_.write) observer_.write(write.address, write.bytes);
  complete_writes_.push_back(std::move(arriving_writes_.front()));
  arriving_writes_.pop_front();
  begin_write(write);
}

void AxiSlave::answer_write() {
  const std::optional<size_t> which = b_.offered ? std::nullopt : choose(complete_writes_);
  if (!which) return;
  const Burst& write = *complete_writes_[*which];
  if (write.outcome == Outcome::okay) land(write);
  if (observer_.answer) observer_.answer(write.address);
  b_.id.set(write.id);
  b_.resp.set(static_cast<uint8_t>(write.outcome));
  b_.offered = true;
  complete_writes_.erase(complete_writes_.begin() + static_cast<ptrdiff_t>(*which));
}

void AxiSlave::finish_offer(Response& channel) {
  channel.valid.set(channel.offered);
  if (!channel.offered || !channel.ready.get()) return;
  channel.offered = false;
  last_transfer_ = cycle_;
}

void AxiSlave::violated(const std::string& rule) const {
  if (observer_.violation) observer_.violation(rule);
}

}  // namespace heddle
