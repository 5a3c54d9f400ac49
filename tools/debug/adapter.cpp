// Answers an editor's requests. Its threads are warps.
#include <filesystem>

#include "tools/debug/commands.h"
#include "tools/debug/debug.h"
#include "tools/debug/expression.h"
#include "tools/debug/protocol.h"
#include "tools/debug/views.h"

namespace heddle::debug {
namespace {

using Words = std::vector<std::string>;
using Motion = Session::Motion;

constexpr uint64_t frames_per_thread = 512;
constexpr size_t most_children = 1000;

class Adapter {
 public:
  explicit Adapter(std::function<Subject(const Words&)> subject_of)
      : subject_of_(std::move(subject_of)) {}

  int serve() {
    while (const std::optional<Json> request = connection_.next_request()) {
      try {
        connection_.respond(
            *request, answer(request->at("command"), request->value("arguments", Json::object())));
        if (request->at("command") == "disconnect") break;
      } catch (const std::exception& error) {
        connection_.refuse(*request, error.what());
        then_ = nullptr;
      }
      try {
        if (const std::function<void()> action = std::exchange(then_, nullptr)) action();
      } catch (const Error& error) {
        tell({Stop::Kind::trouble, error.what()});
      }
    }
    return 0;
  }

 private:
  Json answer(const std::string& command, const Json& arguments) {
    if (command == "initialize") {
      return {{"supportsConfigurationDoneRequest", true},
              {"supportsConditionalBreakpoints", true},
              {"supportsFunctionBreakpoints", true},
              {"supportsEvaluateForHovers", true},
              {"supportsStepBack", true},
              {"supportsSteppingGranularity", true}};
    }
    if (command == "launch") return launch(arguments);
    // A pause has done its work by the time that it comes here.
    if (command == "disconnect" || command == "pause" || command == "setExceptionBreakpoints")
      return {};
    if (!session_) fail(Status::bad_input, "`launch` must come first");
    if (command == "setBreakpoints" || command == "setFunctionBreakpoints")
      return set_breakpoints(arguments);
    if (command == "threads") return threads();
    if (command == "stackTrace") return stack_trace(arguments);
    if (command == "scopes") return scopes(arguments);
    if (command == "variables")
      return {{"variables", handles_.at(arguments.at("variablesReference").get<size_t>() - 1)()}};
    if (command == "evaluate") return evaluate_in(arguments);
    if (command == "source")
      return {{"content", session_->run().sources().at(arguments.at("source").at("name"))}};
    return move(command, arguments);
  }

  Json launch(const Json& arguments) {
    if (session_) fail(Status::bad_input, "something is launched already");
    if (arguments.contains("cwd"))
      std::filesystem::current_path(arguments.at("cwd").get<std::string>());
    stops_on_entry_ = arguments.value("stopOnEntry", false);
    std::string errors;
    show_ = [&](int stream, const std::string& text) {
      if (stream == 2) errors += text;
      show(stream, text);
    };
    const auto has_left = [this] {
      return connection_.has_asked_for("disconnect") || connection_.has_closed();
    };
    session_.emplace(
        subject_of_(arguments.value("args", Words{})), streams_,
        Front{[this](int stream, const std::string& text) { show_(stream, text); },
              [=, this] { return connection_.has_asked_for("pause") || has_left(); }, has_left});
    const Stop start = session_->restart();
    show_ = [this](int stream, const std::string& text) { show(stream, text); };
    if (start.kind == Stop::Kind::end) {
      session_.reset();
      fail(Status::bad_input, "no kernel has started. {}", errors);
    }
    commands_.emplace(*session_);
    then_ = [this] { connection_.tell("initialized"); };
    return {};
  }

  void show(int stream, const std::string& text) {
    connection_.tell(
        "output",
        {{"category", std::array{"console", "stdout", "stderr"}.at(static_cast<size_t>(stream))},
         {"output", text}});
  }

  Json set_breakpoints(const Json& arguments) {
    const Json source = arguments.value("source", Json::object());
    const std::string file = source.value("path", source.value("name", ""));
    std::erase_if(session_->breakpoints(), [&](const Breakpoint& point) {
      return !point.type &&
             (file.empty() ? !point.function.empty()
                           : point.function.empty() && is_same_source(point.line.file, file));
    });
    Json list = Json::array();
    for (const Json& wanted : arguments.value("breakpoints", Json::array())) {
      const Breakpoint& point = session_->add({.line = {file, wanted.value("line", 0U)},
                                               .function = wanted.value("name", ""),
                                               .condition = wanted.value("condition", "")});
      list.push_back({{"id", point.number}, {"verified", true}});
      if (point.function.empty()) list.back()["line"] = point.line.number;
    }
    return {{"breakpoints", list}};
  }

  Json move(const std::string& command, const Json& arguments) {
    static const std::map<std::string, Motion> motions{{"configurationDone", Motion::to_breakpoint},
                                                       {"continue", Motion::to_breakpoint},
                                                       {"reverseContinue", Motion::to_breakpoint},
                                                       {"next", Motion::next},
                                                       {"stepBack", Motion::next},
                                                       {"stepIn", Motion::step},
                                                       {"stepOut", Motion::finish}};
    if (!motions.contains(command)) fail(Status::bad_input, "Heddle has no request `{}`", command);
    Motion motion = motions.at(command);
    if (motion != Motion::to_breakpoint) {
      const Item item = item_in(arguments.at("threadId").get<uint64_t>() * frames_per_thread);
      session_->set_focus(item.view.id_of(item.lane));
      if (arguments.value("granularity", "") == "instruction") motion = Motion::instruction;
    }
    then_ = [=, this] {
      if (command == "configurationDone" && stops_on_entry_) return tell({Stop::Kind::entry});
      tell(command == "reverseContinue" || command == "stepBack" ? session_->move_back(motion)
                                                                 : session_->move(motion));
    };
    return command == "continue" ? Json{{"allThreadsContinued", true}} : Json();
  }

  void tell(const Stop& stop) {
    constexpr std::array reasons{"step",      "breakpoint", "data breakpoint",
                                 "exception", "pause",      "entry"};
    handles_.clear();
    if (!stop.text.empty() && stop.kind != Stop::Kind::breakpoint) show(0, stop.text + '\n');
    if (stop.kind == Stop::Kind::end) {
      connection_.tell("exited", {{"exitCode", session_->run().status().value_or(0)}});
      return connection_.tell("terminated");
    }
    connection_.tell("stopped",
                     {{"reason", reasons.at(static_cast<size_t>(stop.kind))},
                      {"text", stop.text},
                      {"allThreadsStopped", true},
                      {"threadId", session_->has_focus() ? session_->focus().view.slot + 1 : 0}});
  }

  Json threads() {
    Json list = Json::array();
    for (const auto& [slot, view] : session_->run().warps())
      list.push_back({{"id", slot + 1}, {"name", warp_name(view)}});
    return {{"threads", list}};
  }

  // A warp stands for the work-item in focus, or else for its first active one.
  Item item_in(uint64_t frame) {
    const auto found =
        session_->run().warps().find(static_cast<uint32_t>(frame / frames_per_thread - 1));
    if (found == session_->run().warps().end()) fail(Status::bad_input, "that warp is not running");
    const WarpView& view = found->second;
    const bool is_focus = session_->has_focus() && &session_->focus().view == &view;
    const size_t lane =
        is_focus ? session_->focus().lane : lowest_lane(view.warp.simt().mask()) % max_lanes;
    return {view, lane, std::min(frame % frames_per_thread, view.stacks[lane].size() - 1)};
  }

  Json stack_trace(const Json& arguments) {
    const uint64_t first = arguments.at("threadId").get<uint64_t>() * frames_per_thread;
    const Item top = item_in(first);
    const size_t depth = top.view.stacks[top.lane].size();
    Json list = Json::array();
    for (size_t i = arguments.value("startFrame", size_t{0}); i < depth; ++i) {
      const Item item = item_in(first + i);
      const Line line = item.line();
      Json source{{"name", line.file}, {"sourceReference", 1}};
      if (std::filesystem::exists(line.file))
        source = {{"name", line.file},
                  {"path", std::filesystem::absolute(line.file).lexically_normal()}};
      list.push_back({{"id", first + i},
                      {"name", item.frame().function->name},
                      {"source", source},
                      {"line", line.number},
                      {"column", 1}});
    }
    return {{"stackFrames", list}, {"totalFrames", depth}};
  }

  size_t add_handle(std::function<Json()> list) {
    handles_.push_back(std::move(list));
    return handles_.size();
  }

  Json variable(const Item& item, const std::string& name, const Value& value) {
    const auto children = [=, this] {
      Json list = Json::array();
      for (const auto& [own, part] : parts_of(item, value, most_children))
        list.push_back(variable(item, own, part));
      return list;
    };
    return {{"name", name},
            {"value", text_of(item, value)},
            {"type", value.type->text()},
            {"variablesReference",
             value.type->parts.empty() || value.is_unset ? 0 : add_handle(children)}};
  }

  Json scopes(const Json& arguments) {
    const Item item = item_in(arguments.at("frameId"));
    const auto scope = [&](const std::string& title, bool is_of_lanes) {
      const size_t handle = add_handle([=, this] {
        Json list = Json::array();
        for (const std::string& name : variable_names(item)) {
          list.push_back(variable(item, name, variable_named(item, name).value()));
          if (is_of_lanes)
            list.back().update({{"value", show_lanes(item, name)}, {"variablesReference", 0}});
        }
        return list;
      });
      return Json{{"name", title}, {"variablesReference", handle}, {"expensive", false}};
    };
    return {
        {"scopes",
         {scope("Work-item " + item.view.item_name(item.lane), false), scope("All lanes", true)}}};
  }

  // In the editor's console, what is no expression is one of the terminal's commands.
  Json evaluate_in(const Json& arguments) {
    const std::string text = arguments.at("expression");
    try {
      const Item item =
          arguments.contains("frameId") ? item_in(arguments.at("frameId")) : session_->focus();
      Json result = variable(item, "", evaluate(item, text));
      return {{"result", result["value"]},
              {"type", result["type"]},
              {"variablesReference", result["variablesReference"]}};
    } catch (const Error& error) {
      if (arguments.value("context", "") != "repl" || !Commands::knows(text)) throw;
    }
    commands_->last_stop.reset();
    const std::string result = commands_->execute(text);
    const std::optional<Stop> stop = commands_->last_stop;
    // The editor must look again after a change of focus too.
    if (stop || text.starts_with("item") || text.starts_with("warp"))
      then_ = [=, this] { tell({stop ? stop->kind : Stop::Kind::step}); };
    return {{"result", result}, {"variablesReference", 0}};
  }

  std::function<Subject(const Words&)> subject_of_;
  Streams streams_;
  Connection connection_{streams_};
  std::function<void(int, const std::string&)> show_;
  std::optional<Session> session_;
  std::optional<Commands> commands_;
  bool stops_on_entry_ = false;
  std::function<void()> then_;                 // What follows the response.
  std::deque<std::function<Json()>> handles_;  // They list variables, until the next stop.
};

}  // namespace

int debug_by_protocol(const std::function<Subject(const Words&)>& subject_of) {
  return Adapter(subject_of).serve();
}

}  // namespace heddle::debug
