#include "gen/dispatch/units.h"

namespace heddle::gen {
namespace {

enum class Filling : uint8_t { idle, find, cut, preload, start };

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
      "Warp starter: deals a work-group's items out to the lanes of free warps, writes the ids "
      "that the kernel asks for to their registers, and starts them. It works in runs: items "
      "that lie in one row of the group and in one warp, whose x ids are a constant plus the "
      "lane's number.\n\n"
      "Latency: for each run, a cycle and one for each preload; for each warp, three more.\n"
      "Hazards: a warp starts only after its last preload is written. A group may begin before all "
      "its warps are free; that cannot deadlock, because every other group is complete.");
  const Bundle dispatch = m.input("dispatch", dispatch_link(s));
  const Bundle group = m.input("group", group_link(s));
  const Signal resident = m.input("warps_resident", s.core_warps);
  const Signal core = m.input("core_id", s.core_bits);
  const StreamOut preloads(m, "preload", preload_link(s));
  const Signal start_ready = m.input("start_ready");

  const int size_bits = group_size_bits(s);
  const State<Filling> state(m, "state");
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

  // The search for the next warp begins as this one starts.
  const auto find_warp = [&] {
    const Signal vacant =
        m.let("vacant",
              group["warps"] & ~resident & ~only_if(starts, one_hot(warp["number"], s.core_warps)));
    warp["number"].next(index_of(m.let("first_vacant", lowest(vacant))));
    m.when(starts, [&] { warp["index"].next(next_around(warp["index"], 1 << s.core_warp_bits)); });
    state.go(mux(starts & run["ends_group"], Filling::idle,
                 mux(any(vacant), Filling::cut, Filling::find)));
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
    state.go(Filling::preload);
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
    state.go_if(to_do == current, mux(run["ends_warp"], Filling::start, Filling::cut));
  };

  const auto begin_group = [&] {
    item.next(blank(item.layout()));
    warp["index"].next(0);
    state.go(Filling::find);
  };

  m.when(preloads.ready(), [&] { preload_valid.next(0); });
  starts.next(0);
  m.when(starts | state.is(Filling::find), find_warp).otherwise([&] {
    state.cases(
        {{Filling::idle, [&] { m.when(group["valid"], begin_group); }},
         {Filling::cut, cut_run},
         {Filling::preload, [&] { m.when(~preload_valid | preloads.ready(), write_preload); }},
         {Filling::start, [&] { starts.next(start_ready & ~preload_valid); }}});
  });

  const Signal rows =
      scale(dispatch["warp_rows"].resize(s.row_bits),
            m.let("warp_in_range", warp["number"] - group["first_warp"]).from(s.partition_bits));
  const int gpu_warp_bits = s.core_warp_bits + s.core_bits;
  const Signal in_gpu =
      s.cores == 1
          ? warp["number"]
          : m.let("warp_in_gpu", scale(constant(gpu_warp_bits, s.config.core.warps), core) +
                                     warp["number"].resize(gpu_warp_bits));
  const Bundle bases = m.stage(
      "base_of", state.is(Filling::cut),
      {{"registers", group["first_row"] + rows},
       {"private_words",
        scale(dispatch["private_words"].resize(s.segment_size_bits - 2 + gpu_warp_bits), in_gpu)}});
  const Signal private_base =
      m.stage("warp", state.is(Filling::preload),
              {{"private_base",
                dispatch["private_base"] + concat({bases["private_words"], zeros(s.lane_bits + 2)})
                                               .resize(address_bits)}})["private_base"];
  preloads.offer(preload_valid, preload);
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
