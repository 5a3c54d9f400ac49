#include "tools/debug/expression.h"

#include <charconv>
#include <utility>

namespace heddle::debug {
namespace {

constexpr size_t most_characters = 1000;  // This bounds the parser's recursion too.

// From the loosest binding to the tightest.
const std::vector<std::vector<std::string_view>> operators{
    {"||"},       {"&&"}, {"|"},      {"^"},          {"&"}, {"==", "!="}, {"<=", ">=", "<", ">"},
    {"<<", ">>"}, {"@"},  {"+", "-"}, {"*", "/", "%"}};

Value whole_number(int64_t value) {
  static const TypeRef type = type_of(ScalarType::i64);
  return {.type = type, .integer = value};
}

Value as_number(Value value) {
  if (!value.type->is_scalar())
    fail(Status::bad_input, "a value of type {} is no number", value.type->text());
  return value;
}

int64_t integer_of(const Value& value) {
  if (as_number(value).is_real())
    fail(Status::bad_input, "that needs an integer, not {}", value.real);
  return value.integer;
}

template <typename Number>
std::optional<bool> compared(std::string_view symbol, Number a, Number b) {
  if (symbol == "==" || symbol == "!=") return (a == b) == (symbol == "==");
  if (symbol == "<" || symbol == ">") return symbol == "<" ? a < b : a > b;
  if (symbol == "<=" || symbol == ">=") return symbol == "<=" ? a <= b : a >= b;
  return std::nullopt;
}

Value on_reals(std::string_view symbol, const Value& left, const Value& right) {
  const TypeRef& type = left.is_real() && (!right.is_real() || left.type->bytes > right.type->bytes)
                            ? left.type
                            : right.type;
  const auto rounded = [&](double x) { return type->bytes == 8 ? x : static_cast<float>(x); };
  const auto real_of = [&](const Value& x) {
    return rounded(x.is_real() ? x.real : static_cast<double>(x.integer));
  };
  const double a = real_of(left);
  const double b = real_of(right);
  if (const std::optional<bool> holds = compared(symbol, a, b)) return whole_number(*holds ? 1 : 0);
  const size_t which = std::string_view("+-*/").find(symbol);
  if (which == std::string_view::npos) fail(Status::bad_input, "{} needs integers", symbol);
  return {.type = type, .real = rounded(std::array{a + b, a - b, a * b, a / b}[which])};
}

int64_t on_integers(std::string_view symbol, int64_t a, int64_t b) {
  if (const std::optional<bool> holds = compared(symbol, a, b)) return *holds ? 1 : 0;
  if (symbol == "/" || symbol == "%") {
    if (b == 0) fail(Status::bad_input, "division by zero");
    if (b == -1) return symbol == "/" ? on_integers("-", 0, a) : 0;
    return symbol == "/" ? a / b : a % b;
  }
  if (symbol == ">>") return a >> (b & 63);
  const auto x = static_cast<uint64_t>(a);
  const auto y = static_cast<uint64_t>(b);
  return static_cast<int64_t>(std::array{x + y, x - y, x * y, x & y, x | y, x ^ y,
                                         x << (y & 63)}[std::string_view("+-*&|^<<").find(symbol)]);
}

class Evaluator {
 public:
  Evaluator(const Item& item, std::string_view text) : item_(item), rest_(text) {}

  Value whole() {
    Value value = binary(0);
    if (!next().empty()) unexpected();
    return value;
  }

 private:
  // The next token, which stays in `rest_`.
  std::string_view next() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t"), rest_.size()));
    for (const std::string_view pair : {"||", "&&", "==", "!=", "<=", ">=", "<<", ">>", "->"}) {
      if (rest_.starts_with(pair)) return pair;
    }
    const auto end = std::ranges::find_if(
        rest_, [](unsigned char c) { return std::isalnum(c) == 0 && c != '_' && c != '$'; });
    return rest_.substr(0, std::max<size_t>(static_cast<size_t>(end - rest_.begin()), 1));
  }

  std::string take() {
    const std::string token(next());
    if (token.empty()) unexpected();
    rest_.remove_prefix(token.size());
    return token;
  }

  bool take(std::string_view token) { return next() == token && !take().empty(); }

  void expect(std::string_view token) {
    if (!take(token)) unexpected();
  }

  [[noreturn]] void unexpected() const {
    if (rest_.empty()) fail(Status::bad_input, "the expression ends too early");
    fail(Status::bad_input, "cannot understand the expression from `{}` on", rest_);
  }

  Value binary(size_t level) {
    if (level == operators.size()) return unary();
    Value left = binary(level + 1);
    while (std::ranges::count(operators[level], next()) != 0) {
      const std::string symbol = take();
      if (symbol != "&&" && symbol != "||") {
        const Value right = binary(level + 1);
        if (!is_skipped_) left = apply(symbol, left, right);
        continue;
      }
      const bool is_decided = is_skipped_ || is_true(left) == (symbol == "||");
      const bool was_skipped = std::exchange(is_skipped_, is_decided);
      const Value right = binary(level + 1);
      is_skipped_ = was_skipped;
      if (!is_skipped_) left = whole_number(is_true(is_decided ? left : right) ? 1 : 0);
    }
    return left;
  }

  Value apply(const std::string& symbol, const Value& left, const Value& right) {
    if (symbol == "@") {
      const int64_t count = integer_of(right);
      if (!left.place || count < 1 || count > INT32_MAX)
        fail(Status::bad_input, "write an element, @ and a count, as in p[0]@8");
      return value_at(item_, array_of(left.type, static_cast<uint32_t>(count)), *left.place);
    }
    const bool is_indexed = left.type->is_pointer() || left.type->is_list();
    if (is_indexed && !right.type->is_pointer() && (symbol == "+" || symbol == "-"))
      return address_of(element_of(item_, left, on_integers(symbol, 0, integer_of(right))));
    Value result = as_number(left).is_real() || as_number(right).is_real()
                       ? on_reals(symbol, left, as_number(right))
                       : whole_number(on_integers(symbol, left.integer, right.integer));
    if (is_indexed && symbol == "-")
      result.integer /= std::max(left.type->parts[0].type->bytes, 1U);
    result.is_unset = left.is_unset || right.is_unset;
    return result;
  }

  static Value address_of(const Value& value) {
    if (!value.place) fail(Status::bad_input, "that value has no address");
    return {.type = pointer_to(value.type, value.place->segment), .integer = value.place->address};
  }

  Value unary() {
    if (next().size() != 1 || std::string_view("-!~*&").find(next()) == std::string_view::npos)
      return postfix(primary());
    const std::string symbol = take();
    Value value = unary();
    if (is_skipped_) return value;
    if (symbol == "*") return element_of(item_, value, 0);
    if (symbol == "&") return address_of(value);
    if (symbol == "!") return apply("==", value, whole_number(0));
    return apply(symbol == "-" ? "*" : "^", as_number(value), whole_number(-1));
  }

  Value postfix(Value value) {
    for (;;) {
      if (take("[")) {
        const Value index = binary(0);
        expect("]");
        if (index.is_unset && !is_skipped_) fail(Status::bad_input, "that index is not set yet");
        if (!is_skipped_) value = element_of(item_, value, integer_of(index));
      } else if (take("->") || take(".")) {
        const std::string name = take();
        if (is_skipped_) continue;
        if (value.type->is_pointer()) value = element_of(item_, value, 0);
        const std::optional<Value> member = member_of(value, name, 0);
        if (!member) fail(Status::bad_input, "{} has no member '{}'", value.type->text(), name);
        value = *member;
      } else {
        return value;
      }
    }
  }

  // A base class or an anonymous union is a member without a name.
  std::optional<Value> member_of(const Value& value, const std::string& name, int depth) {
    const size_t component = name.size() == 2 && name[0] == 's'
                                 ? std::string_view("0123456789abcdef").find(name[1])
                                 : std::string_view("x y z w ").find(name + ' ') / 2;
    if (value.type->kind == Type::Kind::vector && component < value.type->parts[0].bits)
      return element_of(item_, value, static_cast<int64_t>(component));
    if (value.type->kind != Type::Kind::struct_ || depth > 8) return std::nullopt;
    for (const auto& [own, member] : parts_of(item_, value, 0)) {
      if (own == name) return member;
      if (auto inner = own.empty() ? member_of(member, name, depth + 1) : std::nullopt)
        return inner;
    }
    return std::nullopt;
  }

  Value primary() {
    if (take("(")) {
      Value value = binary(0);
      expect(")");
      return value;
    }
    const auto first = static_cast<unsigned char>(next().empty() ? ' ' : rest_[0]);
    if (std::isdigit(first) != 0 || first == '.') return literal();
    if (std::isalpha(first) == 0 && first != '_' && first != '$') unexpected();
    const std::string name = take();
    if (name[0] == '$') return register_named(name);
    if (std::optional<Value> value = variable_named(item_, name)) return *value;
    if (std::optional<Value> value = id_named(name)) return *value;
    if (name == "true" || name == "false") return whole_number(name == "true" ? 1 : 0);
    fail(Status::bad_input, "no variable '{}' is in scope at {}:{}{}", name, item_.line().file,
         item_.line().number,
         item_.frame().function->is_optimised
             ? "; optimised code and HSAIL keep theirs in registers, which `info registers` shows"
             : "");
  }

  Value literal() {
    const bool is_hex = rest_.starts_with("0x") || rest_.starts_with("0X");
    const char* first = &rest_.front();
    const char* end = first + rest_.size();
    uint64_t integer = 0;
    double real = 0;
    const auto as_integer =
        std::from_chars(first + (is_hex ? 2 : 0), end, integer, is_hex ? 16 : 10);
    const auto as_real = std::from_chars(first, end, real);
    const bool is_real = as_real.ptr > as_integer.ptr;
    if ((is_real ? as_real : as_integer).ec != std::errc()) unexpected();
    rest_ = {std::max(as_real.ptr, as_integer.ptr), end};
    rest_.remove_prefix(std::min(rest_.find_first_not_of("uUlLfF"), rest_.size()));
    return is_real ? Value{.type = type_of(ScalarType::f32), .real = real}
                   : whole_number(static_cast<int64_t>(integer));
  }

  Value register_named(const std::string& name) {
    const WarpView& view = item_.view;
    if (name == "$lane") return whole_number(static_cast<int64_t>(item_.lane));
    if (name == "$warp") return whole_number(static_cast<int64_t>(view.number));
    if (name == "$pc") return whole_number(view.warp.simt().pc());
    for (size_t reg = 0; reg < view.code.kernel.descriptor().registers; ++reg) {
      if (name == fmt::format("$r{}", reg))
        return {.type = type_of(ScalarType::i32),
                .integer = static_cast<int32_t>(view.warp.read(reg)[item_.lane])};
    }
    fail(Status::bad_input, "there is no {}; there are $lane, $warp, $pc and $r0 to $r{}", name,
         view.code.kernel.descriptor().registers - 1);
  }

  // Such as get_global_id(0), or threadIdx.x.
  std::optional<Value> id_named(const std::string& name) {
    using enum Preload;
    static const std::map<std::string, std::optional<Preload>> ids{
        {"get_global_id", workitemabsid_x}, {"get_local_id", workitemid_x},
        {"threadIdx", workitemid_x},        {"get_group_id", workgroupid_x},
        {"blockIdx", workgroupid_x},        {"get_local_size", workgroupsize_x},
        {"blockDim", workgroupsize_x},      {"get_global_size", gridsize_x},
        {"get_num_groups", std::nullopt},   {"gridDim", std::nullopt}};
    if (!ids.contains(name)) return std::nullopt;
    const bool is_call = name.starts_with("get_");
    expect(is_call ? "(" : ".");
    const size_t d = std::string_view(is_call ? "0 1 2 " : "x y z ").find(take() + ' ') / 2;
    if (d > 2)
      fail(Status::bad_input, "write {}{}", name, is_call ? "(0), (1) or (2)" : ".x, .y or .z");
    if (is_call) expect(")");
    const RunningKernel& kernel = item_.view.code.kernel;
    const Warp& warp = item_.view.warp;
    const std::optional<Preload> first = ids.at(name);
    if (!first) return whole_number(kernel.group_counts()[d]);
    return whole_number(kernel.preload(static_cast<Preload>(static_cast<size_t>(*first) + d),
                                       warp.group(), warp.index(), item_.lane));
  }

  const Item& item_;
  std::string_view rest_;
  bool is_skipped_ = false;  // By && or ||.
};

}  // namespace

Value evaluate(const Item& item, const std::string& expression) {
  if (expression.size() > most_characters)
    fail(Status::bad_input, "an expression may have {} characters", most_characters);
  return Evaluator(item, expression).whole();
}

bool is_true(const Value& value) {
  return !value.is_unset && (as_number(value).is_real() ? value.real != 0 : value.integer != 0);
}

}  // namespace heddle::debug
