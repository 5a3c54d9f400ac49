#include "gen/dispatch/units.h"

namespace heddle::gen {
namespace {

enum class State : uint8_t { idle, find, cut, preload, start };
constexpr int state_bits = 3;

// What a preload's register gets: `base`, plus `local`, plus the lane's number if `by_lane`.
struct PreloadValue {
  Signal base;
  Signal local;
  bool by_lane = false;
};

// In the order of Preload. `first` holds the ids that lane 0 would have if it were part of the run.
std::vector<PreloadValue> preload_values(const Bundle& dispatch, const Bundle& group,
                                         const Bundle& first) {
  const Signal nothing = zeros(first["x"].width());
  std::vector<PreloadValue> values;
  values.reserve(preload_count);
  for (const std::string& d : dimensions)
    values.push_back({group["origin_" + d], first[d], d == "x"});
  for (const std::string& d : dimensions) values.push_back({zeros(word_bits), first[d], d == "x"});
  for (const std::string& d : dimensions) values.push_back({group["id_" + d], nothing});
  for (const std::string& d : dimensions)
    values.push_back({dispatch["size_" + d].resize(word_bits), nothing});
  for (const std::string& d : dimensions) values.push_back({dispatch["grid_" + d], nothing});
  values.push_back({dispatch["dimensions"].resize(word_bits), nothing});
  values.push_back({zeros(word_bits), nothing, true});
  values.push_back({dispatch["kernarg"], nothing});
  values.push_back({dispatch["object"], nothing});
  return values;
}

}  // namespace

void warp_starter(Module& m, const Shape& s) {
  m.describe(
      std::string(
          "Warp starter: deals a work-group's items out to the lanes of free warps, writes the ids "
          "that the kernel asks for to their registers, and starts them. It works in runs: items "
          "that lie in one row of the group and in one warp, whose x ids are a constant plus the "
          "lane's number.\n\n"
          "Latency: for each run, a cycle and one for each preload; for each warp, three more.\n"
          "Hazards: a warp starts only after its last preload is written.") +
      (s.shared ? " The group placer has set its warps aside."
                : " A group may begin before "
                  "there is room for all of it; that cannot deadlock, because every other group is "
                  "complete."));
  const Bundle dispatch = m.input("dispatch", dispatch_link(s));
  const Bundle group = m.input("group", group_link(s));
  const Signal runs = s.shared ? ones(1) : m.input("dispatch_runs");
  const Signal resident = m.input("warps_resident", s.shared ? 0 : s.core_warps);
  const Signal core = s.shared ? m.input("core_id", s.core_bits) : Signal();
  const Signal preload_ready = m.input("preload_ready");
  const Signal start_ready = m.input("start_ready");

  const int size_bits = group_size_bits(s);
  const Signal state = m.reg("state", {.width = state_bits, .reset = 0});
  const auto is = [&](const Label& candidate) { return state == candidate; };
  m.comment("The next item, and the lane that it goes to.");
  const Bundle item =
      m.regs("item", {{"x", size_bits}, {"y", size_bits}, {"z", size_bits}, {"lane", s.lane_bits}});
  const Bundle warp = m.regs(
      "warp", {{"number", s.core_warp_bits}, {"index", s.core_warp_bits}, {"mask", s.lanes}});
  m.comment("The run: its lanes, and its ids as seen from lane 0, in two's complement.");
  const Bundle run = m.regs("run", {{"mask", s.lanes},
                                    {"x", size_bits + 1},
                                    {"y", size_bits + 1},
                                    {"z", size_bits + 1},
                                    {"ends_warp", 1},
                                    {"ends_group", 1}});
  const Signal to_do = m.reg("preloads_to_do", {preload_count});
  const Signal next_register = m.reg("next_register", {index_bits(preload_count)});
  const Signal preload_valid = m.reg("preload_valid", {.reset = 0});
  const Bundle preload = m.regs("preload", payload(preload_link(s)));
  m.comment("A start is heard all over the core, so it is a register and cannot be refused.");
  const Signal starts = m.reg("start_valid", {.reset = 0});
  const Signal after_run =
      mux(run["ends_warp"], named<State::start>(), constant(state_bits, named<State::cut>()));

  Signal usable;
  if (!s.shared) {
    m.comment("The warps for which the register files have room.");
    usable = m.stage("warps", ~runs,
                     {{"usable", ~(ones(s.core_warps) << dispatch["usable_warps"])}})["usable"];
  }

  // The search for the next warp begins as this one starts.
  const auto find_warp = [&] {
    const Signal vacant = m.let(
        "vacant", usable & ~resident & ~only_if(starts, one_hot(warp["number"], s.core_warps)));
    warp["number"].next(index_of(m.let("first_vacant", lowest(vacant))));
    m.when(starts, [&] { warp["index"].next(next_around(warp["index"], 1 << s.core_warp_bits)); });
    state.next(
        mux(starts & run["ends_group"], named<State::idle>(),
            mux(any(vacant), named<State::cut>(), constant(state_bits, named<State::find>()))));
  };

  const auto take_next_warp = [&] {
    warp["number"].next(
        mux(starts, next_around(warp["number"], 1 << s.core_warp_bits), group["first_warp"]));
    m.when(starts, [&] { warp["index"].next(next_around(warp["index"], 1 << s.core_warp_bits)); });
    state.next(mux(starts & run["ends_group"], named<State::idle>(),
                   constant(state_bits, named<State::cut>())));
  };

  const auto cut_run = [&] {
    const auto wide = [&](const Signal& value) { return value.resize(size_bits + 1); };
    const Signal first_x = m.let("first_x", wide(item["x"]) - wide(item["lane"]));
    m.comment("The lane that would follow the row's last item.");
    const Signal end_lane = m.let("end_lane", wide(group["size_x"]) - first_x);
    const Signal fills_warp = m.let("fills_warp", any(end_lane.from(s.lane_bits)));
    const Signal ends_row = m.let("ends_row", end_lane <= s.lanes);
    const Signal ends_plane = m.let("ends_plane", ends_row & (item["y"] + 1 == group["size_y"]));
    const Signal ends_group = m.let("ends_group", ends_plane & (item["z"] + 1 == group["size_z"]));
    const Signal mask =
        m.let("mask", (ones(s.lanes) << item["lane"]) &
                          ~only_if(~fills_warp, ones(s.lanes) << end_lane.slice(0, s.lane_bits)));
    run.next({{"mask", mask},
              {"x", first_x},
              {"y", wide(item["y"])},
              {"z", wide(item["z"])},
              {"ends_warp", fills_warp | ends_group},
              {"ends_group", ends_group}});
    warp["mask"].next(only_if(any(item["lane"]), warp["mask"]) | mask);
    item["lane"].next(only_if(~fills_warp, end_lane.slice(0, s.lane_bits)));
    item["x"].next(only_if(~ends_row, first_x.slice(0, size_bits) + s.lanes));
    m.when(ends_row, [&] { item["y"].next(only_if(~ends_plane, item["y"] + 1)); });
    m.when(ends_plane, [&] { item["z"].next(item["z"] + 1); });
    to_do.next(dispatch["preloads"]);
    next_register.next(0);
    state.next(named<State::preload>());
  };

  const auto write_preload = [&] {
    const Signal current = m.let("current", lowest(to_do));
    const std::vector<PreloadValue> values = preload_values(dispatch, group, run);
    const auto selected = [&](const auto& part) {
      return any_of(preload_count, [&](int i) {
        return only_if(current[i], part(values.at(static_cast<size_t>(i))));
      });
    };
    const Signal base =
        m.let("base", selected([](const PreloadValue& value) { return value.base; }));
    const Signal local =
        m.let("within_group", selected([](const PreloadValue& value) { return value.local; }));
    preload.next({{"d", next_register.resize(register_bits)},
                  {"mask", run["mask"]},
                  {"value", base + sign_extended(local, word_bits)},
                  {"by_lane", selected([](const PreloadValue& value) {
                     return constant(1, value.by_lane);
                   })}});
    preload_valid.next(any(to_do));
    to_do.next(to_do & ~current);
    next_register.next(next_register + 1);
    m.when(to_do == current, [&] { state.next(after_run); });
  };

  m.when(preload_ready, [&] { preload_valid.next(0); });
  starts.next(0);
  m.when(~runs,
         [&] {
           state.next(named<State::idle>());
           preload_valid.next(0);
         })
      .else_when(starts | is(named<State::find>()),
                 s.shared ? Body(take_next_warp) : Body(find_warp))
      .else_when(is(named<State::idle>()),
                 [&] {
                   m.when(group["valid"], [&] {
                     item.next(blank(item.layout()));
                     warp["index"].next(0);
                     state.next(named<State::find>());
                   });
                 })
      .else_when(is(named<State::cut>()), cut_run)
      .else_when(is(named<State::preload>()),
                 [&] { m.when(~preload_valid | preload_ready, write_preload); })
      .otherwise([&] { starts.next(start_ready & ~preload_valid); });

  const Signal rows = scale(dispatch["warp_rows"].resize(s.row_bits),
                            warp[s.shared ? "index" : "number"].from(s.partition_bits));
  const int gpu_warp_bits = s.core_warp_bits + s.core_bits;
  const Signal in_gpu =
      s.cores == 1
          ? warp["number"]
          : m.let("warp_in_gpu", scale(constant(gpu_warp_bits, s.config.core.warps), core) +
                                     warp["number"].resize(gpu_warp_bits));
  const Bundle bases = m.stage(
      "base_of", is(named<State::cut>()),
      {{"registers", s.shared ? group["first_row"] + rows : rows},
       {"private_words",
        scale(dispatch["private_words"].resize(s.segment_size_bits - 2 + gpu_warp_bits), in_gpu)}});
  const Signal private_base =
      m.stage("warp", is(named<State::preload>()),
              {{"private_base",
                dispatch["private_base"] + concat({bases["private_words"], zeros(s.lane_bits + 2)})
                                               .resize(address_bits)}})["private_base"];
  m.output("preload", preload_link(s), preload.with({{"valid", preload_valid}}));
  m.output("start", start_link(s),
           {{"valid", starts},
            {"slot", dispatch["slot"]},
            {"warp", warp["number"]},
            {"mask", warp["mask"]},
            {"group", group["place"]},
            {"ends_group", run["ends_group"]},
            {"register_base", bases["registers"]},
            {"group_base", group["memory_base"]},
            {"private_base", private_base}});
  m.output("group_started", starts & run["ends_group"]);

  const Bundle record = m.stage("trace_start", starts,
                                {{"core", core},
                                 {"slot", dispatch["slot"]},
                                 {"warp", warp["number"]},
                                 {"mask", warp["mask"]},
                                 {"group_x", group["id_x"]},
                                 {"group_y", group["id_y"]},
                                 {"group_z", group["id_z"]},
                                 {"index", warp["index"]}})
                            .with({{"valid", m.delay("trace_start_valid", starts)}});
  m.output("trace_start", record.layout(), record);
}

}  // namespace heddle::gen
