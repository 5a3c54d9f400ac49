#include "gen/links/port_registers.h"
#include "gen/uncore/units.h"
#include "isa/registers.h"

namespace heddle::gen {
namespace {

enum class Reader : uint8_t { l1, code, packet, atomics };
constexpr int id_bits = 2;

// The signals of an address channel that never change: bursts of full-width beats to normal memory,
// unbuffered so that a response means that the write has landed.
void fixed_attributes(Module& m, const Shape& s, const std::string& channel) {
  m.output(channel + "size", constant(3, index_bits(s.bus_bytes)));
  m.output(channel + "burst", constant(2, Label{"BURST_INCR", 1}));
  m.output(channel + "lock", zeros(1));
  m.output(channel + "cache", constant(4, Label{"CACHE_NORMAL_UNBUFFERED", 2}));
  m.output(channel + "prot", zeros(3));
}

// Returns whether a read is sent in this cycle.
Signal send_addresses(Module& m, const Shape& s, const Bundle& code, const Bundle& packet) {
  const Bundle order = m.input("order", order_link(s));
  const Signal base = m.input("memory_base", 64 - page_bits);
  const Signal clear = m.input("order_is_clear");
  const Signal writes_full = m.input("writes_full");

  const Signal reading = m.output("m_axi_arvalid", m.reg("m_axi_arvalid", {.reset = 0}));
  const Signal writing = m.output("m_axi_awvalid", m.reg("m_axi_awvalid", {.reset = 0}));
  const Signal free = m.let("free", ~reading & ~writing);
  m.output("packet_request_ready", free);
  m.output("code_request_ready", free & ~packet["valid"]);
  const Signal its_turn =
      m.let("its_turn", free & order["valid"] & ~packet["valid"] & ~code["valid"]);
  const Signal writes = m.output("write_sent", its_turn & order["write"] & ~writes_full);
  const Signal reads_line = m.let("reads_line", its_turn & ~order["write"] & clear);
  m.output("order_ready", writes | reads_line);
  const Signal reads = m.let("reads", (free & (packet["valid"] | code["valid"])) | reads_line);
  reading.next(reads | (reading & ~m.input("m_axi_arready")));
  writing.next(writes | (writing & ~m.input("m_axi_awready")));

  const auto burst = [&](const Label& reader, const Signal& address, const Operand& length) {
    return Bundle{
        {"id", constant(id_bits, reader)}, {"address", address}, {"length", length.sized(8)}};
  };
  const Signal first = only_if(order["write"], order["first"]);
  const Bundle data =
      burst(named<Reader::l1>(), concat({order["line"], first, zeros(index_bits(s.bus_bytes))}),
            mux(order["write"], (order["last"] - order["first"]).resize(8), s.line_beats - 1));
  const Bundle chosen = m.let(
      "chosen",
      mux(packet["valid"],
          burst(named<Reader::packet>(), packet["address"],
                int{sizeof(DispatchPacket)} / s.bus_bytes - 1),
          mux(code["valid"],
              burst(named<Reader::code>(), code["address"], s.config.icache.line / s.bus_bytes - 1),
              data.with({{"id", mux(order["is_atomic"], named<Reader::atomics>(), data["id"])}}))));
  const Signal address = concat({base + chosen["address"].from(page_bits).resize(base.width()),
                                 chosen["address"].slice(0, page_bits)});
  const Bundle placed = chosen.with({{"address", address}});
  const Bundle sent = port_registers(m, "burst", placed.layout());
  m.when(free & (packet["valid"] | code["valid"] | order["valid"]), [&] { sent.next(placed); });
  for (const std::string channel : {"m_axi_ar", "m_axi_aw"}) {
    m.output(channel + "id", channel == "m_axi_ar" ? sent["id"] : zeros(id_bits));
    m.output(channel + "addr", sent["address"]);
    m.output(channel + "len", sent["length"]);
    fixed_attributes(m, s, channel);
  }
  return reads;
}

Fifo receive_beats(Module& m, const Shape& s) {
  const Bundle r = m.input(
      "m_axi",
      Layout{{"rid", id_bits}, {"rdata", s.bus_bits}, {"rresp", 2}, {"rlast", 1}, {"rvalid", 1}});
  Fifo beats(m, "beats", {{"id", id_bits}, {"data", s.bus_bits}, {"error", 1}, {"last", 1}}, 2);
  m.output("m_axi_rready", beats.has_room());
  beats.push(
      r["rvalid"] & beats.has_room(),
      {{"id", r["rid"]}, {"data", r["rdata"]}, {"error", r["rresp"][1]}, {"last", r["rlast"]}});
  return beats;
}

// The readers that cannot refuse a beat.
template <typename IsFor>
void offer_blocks(Module& m, const Shape& s, const Bundle& beat, const IsFor& is_for) {
  for (const auto& [name, reader] : {std::pair{"code_beat", named<Reader::code>()},
                                     {"packet_beat", named<Reader::packet>()},
                                     {"own_beat", named<Reader::atomics>()}}) {
    const Signal valid = m.delay(std::string(name) + "_valid", is_for(reader));
    m.output(name, beat_link(s), beat.with({{"valid", valid}}));
  }
}

// Returns whether a write has failed.
Signal receive_responses(Module& m) {
  const Bundle b = m.input("m_axi", Layout{{"bid", id_bits}, {"bresp", 2}, {"bvalid", 1}});
  m.output("m_axi_bready", ones(1));
  m.output("write_answered", m.delay("write_answered", b["bvalid"]));
  return m.delay("write_failed", b["bvalid"] & b["bresp"][1]);
}

Signal data_is_idle(Module& m) {
  return m.output("port_data_idle",
                  m.input("requests_sent") & m.input("writes_idle") & ~m.input("own_busy"));
}

// Other kernels go on after an error, so it only marks its burst.
void shared_master(Module& m, const Shape& s) {
  m.describe(
      "AXI master: sends the addresses, and hands each read beat to whoever asked, by its id.\n\n"
      "Latency: one cycle out and two in; an address every other cycle, a beat each cycle.\n"
      "Hazards: a read of a line waits until that line's writes are answered. A beat's `error` "
      "says that it or an earlier one of its burst failed.");
  const Bundle code = m.input("code_request", block_request_link());
  send_addresses(m, s, code, m.input("packet_request", block_request_link()));
  const Fifo beats = receive_beats(m, s);
  const Bundle& head = beats.head();
  const Signal line_valid = m.reg("line_beat_valid", {.reset = 0});
  const Signal moves = m.let("moves", ~line_valid | m.input("line_beat_ready"));
  const Signal leaves = m.let("leaves", beats.holds_any() & moves);
  beats.pop(leaves);
  m.comment("For each id, whether its current burst has had an error.");
  const Signal spoilt = m.reg("spoilt", {.width = 1 << id_bits, .reset = 0});
  const Signal error = m.let("error", head["error"] | spoilt[head["id"]]);
  m.when(leaves, [&] {
    const Signal own = m.let("own_id", one_hot(head["id"], spoilt.width()));
    spoilt.next((spoilt & ~own) | only_if(error & ~head["last"], own));
  });
  const Bundle beat = m.stage("beat", leaves, head.with({{"error", error}}));
  const auto is_for = [&](const Label& reader) { return leaves & (head["id"] == reader); };
  line_valid.next(~moves | is_for(named<Reader::l1>()));
  m.output("line_beat", beat_link(s), beat.with({{"valid", line_valid}}));
  offer_blocks(m, s, beat, is_for);
  m.output("port_own_beat", m.wire("own_beat_valid"));
  m.output("write_failed", receive_responses(m));
  data_is_idle(m);
}

}  // namespace

void axi_master(Module& m, const Shape& s) {
  if (s.shared) return shared_master(m, s);
  m.describe(
      "AXI master: sends the addresses, and hands each read beat to whoever asked, by its id.\n\n"
      "Latency: one cycle out and two in; an address every other cycle, a beat each cycle.\n"
      "Hazards: a read of a line waits until that line's writes are answered. After an error "
      "response, read data is thrown away until the bus is quiet.");
  const Bundle code = m.input("code_request", block_request_link());
  const Bundle packet = m.input("packet_request", block_request_link());
  const Signal line_ready = m.input("line_beat_ready");
  const Signal discards = m.input("core_reset");
  const Signal reads = send_addresses(m, s, code, packet);

  const Fifo beats = receive_beats(m, s);
  const Bundle& head = beats.head();
  const Signal failed = m.output("bus_failed", m.reg("bus_failed", {.reset = 0}));
  m.comment("The readers lie far apart, so each gets its valid from a register.");
  const Signal line_valid = m.reg("line_beat_valid", {.reset = 0});
  const Signal moves = m.let("moves", ~line_valid | line_ready | discards);
  m.comment("An error waits until the L1 has taken the line before it, or that would be blamed.");
  const Signal leaves =
      m.let("leaves",
            beats.holds_any() & mux(head["error"], (~line_valid & line_ready) | discards, moves));
  beats.pop(leaves);
  const Bundle beat = m.stage("beat", leaves, head);
  const Signal arrived = m.output("event_bytes_read", m.delay("event_bytes_read", leaves));
  const Signal read_failed = m.let("read_failed", arrived & beat["error"]);
  const auto is_for = [&](const Label& reader) {
    return leaves & ~head["error"] & ~read_failed & ~failed & (head["id"] == reader);
  };
  line_valid.next(~moves | is_for(named<Reader::l1>()));
  const Bundle sound = beat.with({{"error", Signal()}});
  m.output("line_beat", beat_link(s), sound.with({{"valid", line_valid}}));
  offer_blocks(m, s, sound, is_for);

  const Signal unanswered =
      m.reg("reads_unanswered", {.width = count_bits(s.config.l1.mshrs + 3), .reset = 0});
  unanswered.next(count_step(unanswered, m.delay("read_sent", reads),
                             m.delay("read_answered", arrived & beat["last"])));

  const Signal write_failed = receive_responses(m);
  const Signal data_idle = data_is_idle(m);
  const Signal idle = m.output("port_idle", data_idle & (unanswered == 0) & ~m.wire("read_sent"));

  const auto address_of = [&](const Signal& line) {
    return concat({line, zeros(s.line_offset_bits)});
  };
  const Signal own_line = m.input("own_order_word", address_bits - 2).from(s.line_offset_bits - 2);
  const std::array asked{address_of(m.input("line_awaited", s.line_bits)), code["address"],
                         packet["address"], address_of(own_line)};
  const Signal fails = m.let("fails", ~failed & (write_failed | read_failed));
  failed.next(fails | (failed & ~idle));
  const Signal culprit =
      mux(write_failed, address_of(m.input("writes_oldest_line", s.line_bits)),
          choose(beat["id"], 4, [&](int id) { return asked.at(static_cast<size_t>(id)); }));
  m.output("bus_error_address", m.stage("bus_error", fails, {{"address", culprit}})["address"]);
}

}  // namespace heddle::gen
