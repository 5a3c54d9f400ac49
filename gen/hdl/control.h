// State machines, and links on which the receiver can make the sender wait.
#pragma once

#include "gen/hdl/module.h"

namespace heddle::hdl {

// A register that holds a member of E.
template <Enumeration E>
class State {
 public:
  State(Module& m, const Name& name, E first = E{})
      : m_(m), now_(m.reg(name, {.width = bits_of<E>(), .reset = static_cast<uint64_t>(first)})) {}

  [[nodiscard]] Signal is(std::same_as<E> auto... members) const {
    return (... | (now_ == members));
  }
  // `next` is a member, or a mux of members.
  void go(const Operand& next) const { now_.next(next); }
  void go_if(const Operand& condition, const Operand& next) const {
    m_.when(condition, [&] { go(next); });
  }
  // What happens in each state.
  void cases(const Cases<Body>& bodies, Location location = Location::current()) const {
    m_.when_case({now_, location}, bodies);
  }

 private:
  Module& m_;
  Signal now_;
};

// A stream is a bundle with a `valid`, and a NAME_ready that runs the other way. Its other members
// pass in each cycle in which both are high.
class StreamIn : public Bundle {
 public:
  StreamIn(Module& m, const Name& name, const Layout& layout)
      : Bundle(m.input(name, layout)), m_(m), ready_(name.member({"ready"})) {}

  // Drives the ready, and returns whether something passes.
  Signal accept_if(const Signal& ready) const {  // NOLINT(modernize-use-nodiscard)
    return (*this)["valid"] & m_.output(ready_, ready);
  }

 private:
  Module& m_;
  Name ready_;
};

class StreamOut {
 public:
  StreamOut(Module& m, const Name& name, Layout layout)
      : m_(m), name_(name), layout_(std::move(layout)), ready_(m.input(name.member({"ready"}))) {}

  [[nodiscard]] const Signal& ready() const { return ready_; }
  void offer(const Signal& valid, const Bundle& values) const {
    m_.output(name_, layout_, values.with({{"valid", valid}}));
  }

 private:
  Module& m_;
  Name name_;
  Layout layout_;
  Signal ready_;
};

}  // namespace heddle::hdl
