// Commands from a pipe, or from a terminal with editing and history.
#include <histedit.h>
#include <unistd.h>

#include <cstdio>
#include <cstring>

#include "tools/debug/commands.h"
#include "tools/debug/debug.h"

namespace heddle::debug {
namespace {

using Input = Streams::Input;

std::optional<std::string> read_plain_line(Streams& streams) {
  std::string line;
  for (char byte = 0; byte != '\n' && byte != '\r';) {
    const Input input = streams.read(&byte, true);
    if (input == Input::end) return line.empty() ? std::nullopt : std::optional(line);
    if (input == Input::byte) line += byte;
  }
  return line;
}

class Terminal {
 public:
  explicit Terminal(Streams& streams)
      : streams_(streams),
        editor_(el_init("heddle", fdopen(streams.own(0), "r"), fdopen(streams.own(1), "w"),
                        fdopen(streams.own(2), "w")),
                el_end) {
    history(history_.get(), &event_, H_SETSIZE, 1000);
    history(history_.get(), &event_, H_SETUNIQUE, 1);
    el_set(editor_.get(), EL_EDITOR, "emacs");
    el_set(editor_.get(), EL_HIST, history, history_.get());
    el_set(editor_.get(), EL_PROMPT, +[](EditLine*) { return "(heddle) "; });
    el_set(editor_.get(), EL_CLIENTDATA, this);
    el_set(editor_.get(), EL_GETCFN, read_key);
  }

  // As in GDB, an empty line repeats the last, and Ctrl-C drops what has been typed.
  std::optional<std::string> read_line() {
    // Otherwise keys that come just after the prompt would meet the terminal's own editing.
    el_set(editor_.get(), EL_PREP_TERM, 1);
    int length = 0;
    const char* typed = el_gets(editor_.get(), &length);
    if (typed == nullptr || input_ != Input::byte) {
      streams_.write(1, "\n");
      return input_ == Input::interrupt ? std::optional("") : std::nullopt;
    }
    std::string line(typed, std::strcspn(typed, "\n"));
    if (line.empty()) return last_ == "r" || last_ == "run" ? "" : last_;
    history(history_.get(), &event_, H_ENTER, line.c_str());
    return last_ = line;
  }

 private:
  static int read_key(EditLine* editor, wchar_t* key) {
    Terminal* self = nullptr;
    el_get(editor, EL_CLIENTDATA, &self);
    char byte = 0;
    while ((self->input_ = self->streams_.read(&byte, true)) == Input::nothing) continue;
    *key = static_cast<unsigned char>(byte);
    return self->input_ == Input::byte ? 1 : 0;
  }

  Streams& streams_;
  std::unique_ptr<History, decltype(&history_end)> history_{history_init(), history_end};
  std::unique_ptr<EditLine, decltype(&el_end)> editor_;
  HistEvent event_{};
  Input input_ = Input::nothing;
  std::string last_;
};

}  // namespace

int debug_by_commands(const Subject& subject) {
  Streams streams;
  Session session(
      subject, streams,
      {.show = [&](int stream, const std::string& text) { streams.write(stream, text); },
       .wants_pause = [&] { return streams.read(nullptr, false) != Input::nothing; },
       .has_left = [&] { return streams.is_terminated(); }});
  if (session.restart().kind == Stop::Kind::end) {
    streams.write(2, "heddle: no kernel has started, so there is nothing to debug\n");
    return session.run().status().value_or(0);
  }
  std::optional<Terminal> terminal;
  if (isatty(streams.own(0)) != 0 && isatty(streams.own(1)) != 0) {
    terminal.emplace(streams);
    streams.write(1, fmt::format("Kernel {} is ready to `run`. `help` lists the commands.\n",
                                 session.focus().view.code.hints.kernel->name));
  }
  Commands commands(session);
  while (!commands.has_quit) {
    const std::optional<std::string> line =
        terminal ? terminal->read_line() : read_plain_line(streams);
    if (!line) break;
    try {
      streams.write(1, commands.execute(*line));
    } catch (const Error& error) {
      streams.write(2, fmt::format("heddle: {}\n", error.what()));
    }
  }
  return session.run().status().value_or(0);
}

}  // namespace heddle::debug
