#include "gen/core/units.h"
#include "gen/links/opcodes.h"

namespace heddle::gen {
namespace {

constexpr int fraction_bits = 52;
constexpr int precision = fraction_bits + 1;
constexpr int exponent_bits = 13;  // Enough for a sum of two exponents, and a sign.
constexpr int bias = 1023;
constexpr uint64_t one = uint64_t{bias} << fraction_bits;
constexpr uint64_t infinity = uint64_t{2 * bias + 1} << fraction_bits;
constexpr uint64_t sign_bit = uint64_t{1} << 63;

// The sum, from bit 0: a bit for all that fell out, three guard bits, the product, two bits that
// keep it below a quarter of the addend's last place, the addend before it is aligned, and a carry.
constexpr int product_at = 4;
constexpr int addend_at = product_at + 2 * precision + 2;
constexpr int sum_bits = addend_at + precision + 1;

struct Unpacked {
  Signal negative, exponent, significand, is_zero, is_extreme, is_nan;
};

// A subnormal keeps its leading zeros, and has the exponent of the least normal number.
Unpacked unpack(Module& m, const Name& name, const Signal& value) {
  const Signal bits = m.let(name, value);
  const Signal field = bits.slice(fraction_bits, 11);
  const Signal fraction = bits.slice(0, fraction_bits);
  return {bits[63],
          field.resize(exponent_bits) | none(field).resize(exponent_bits),
          concat({any(field), fraction}),
          none(bits.slice(0, 63)),
          all(field),
          all(field) & any(fraction)};
}

Bundle prepare(Module& m, const Bundle& in) {
  const auto is = [&](Opcode opcode) { return in["opcode"] == label_of(opcode); };
  const Signal adds = m.let("adds", is(Opcode::add_f64) | is(Opcode::sub_f64));
  const Signal second = in["b"] ^ concat({is(Opcode::sub_f64), zeros(63)});
  const Unpacked x = unpack(m, "x", in["a"]);
  const Unpacked y = unpack(m, "y", mux(adds, constant(64, one), in["b"]));
  const Unpacked z =
      unpack(m, "z", mux(adds, second, mux(is(Opcode::mul_f64), constant(64, sign_bit), in["c"])));

  const Signal negative = m.let("product_is_negative", x.negative ^ y.negative);
  const Signal vanishes = m.let("product_is_zero", x.is_zero | y.is_zero);
  const Signal is_infinite = m.let("product_is_extreme", x.is_extreme | y.is_extreme);
  const Signal subtracts = m.let("signs_differ", negative ^ z.negative);
  const Signal gap = m.let("gap", x.exponent + y.exponent - z.exponent -
                                      (bias + fraction_bits + product_at - addend_at));
  const Signal distance = m.let("distance", only_if(~gap[exponent_bits - 1] & ~vanishes, gap));
  return {
      {"x", x.significand},
      {"y", y.significand},
      {"z", z.significand},
      {"distance", mux(distance >= sum_bits - 1, constant(8, sum_bits - 1), distance.resize(8))},
      {"headroom", z.exponent + distance},
      {"subtracts", subtracts},
      {"negative", mux(z.is_extreme, z.negative, negative)},
      {"is_infinite", is_infinite | z.is_extreme},
      {"is_nan",
       x.is_nan | y.is_nan | z.is_nan | (is_infinite & (vanishes | (z.is_extreme & subtracts)))}};
}

Bundle multiply(Module& m, const Bundle& in) {
  const Signal moved =
      m.let("moved", concat({in["z"], zeros(addend_at + precision)}) >> in["distance"]);
  return in.without("x")
      .without("y")
      .without("z")
      .without("distance")
      .with({{"product", in["x"].resize(2 * precision) * in["y"].resize(2 * precision)},
             {"addend",
              concat({zeros(1), moved.from(precision + 1), any(moved.slice(0, precision + 1))})}});
}

Bundle add(Module& m, const Bundle& in) {
  const Signal product =
      m.let("placed", concat({in["product"], zeros(product_at)}).resize(sum_bits));
  const Signal& addend = in["addend"];
  const Signal total = m.let("total", mux(in["subtracts"], product - addend, product + addend));
  const Signal turns = m.let("turns", in["subtracts"] & total[sum_bits - 1]);
  // Numbers that cancel leave +0.
  const Signal negative = (in["negative"] ^ turns) & ~(in["subtracts"] & none(total));
  return in.without("product")
      .without("addend")
      .without("subtracts")
      .with({{"sum", mux(turns, addend - product, total)},
             {"negative", mux(in["is_infinite"], in["negative"], negative)}});
}

// `headroom` is how far the sum may move up before it is subnormal, and so its exponent less 1.
Bundle normalise(Module& m, const Bundle& in) {
  Signal sum = in["sum"];
  Signal headroom = in["headroom"];
  for (int step = 128; step > 0; step /= 2) {
    const Signal moves =
        m.let({"moves", step}, none(sum.from(sum_bits - step)) & (headroom >= step));
    sum = m.let({"sum_after", step},
                mux(moves, concat({sum.slice(0, sum_bits - step), zeros(step)}), sum));
    headroom = m.let({"headroom_after", step}, mux(moves, headroom - step, headroom));
  }
  constexpr int half_at = sum_bits - precision - 1;
  return in.without("sum").with(
      {{"significand", sum.from(half_at + 1)},
       {"rounds_up", sum[half_at] & (sum[half_at + 1] | any(sum.slice(0, half_at)))},
       {"headroom", only_if(sum[sum_bits - 1], headroom)}});
}

// The leading 1 and any carry from rounding run on into the exponent.
Bundle round(Module& m, const Bundle& in) {
  const Signal size = m.let("size", concat({in["headroom"].resize(11), zeros(fraction_bits)}) +
                                        in["significand"].resize(63) + in["rounds_up"].resize(63));
  const Signal overflows = in["is_infinite"] | (in["headroom"] >= 2 * bias);
  return {{"value", mux(in["is_nan"], constant(64, canonical_double_nan),
                        concat({in["negative"], mux(overflows, constant(63, infinity), size)}))}};
}

}  // namespace

void dp_lane(Module& m) {
  m.describe(
      "One lane of the DP unit. Every instruction becomes x * y + z in binary64, rounded once to "
      "nearest even, with subnormals.\n\n"
      "Latency: five cycles, to prepare, multiply and align, add, normalise and round.\n"
      "Hazards: none.");
  Signal valid = m.input("valid");
  Bundle values{{"opcode", m.input("opcode", opcode_bits)},
                {"a", m.input("a", 64)},
                {"b", m.input("b", 64)},
                {"c", m.input("c", 64)}};
  const auto stage = [&](const Name& name, Bundle (*compute)(Module&, const Bundle&)) {
    m.when(valid, [&] {
      const Bundle next = compute(m, values);
      values = m.regs(name, next.layout());
      values.next(next);
    });
    valid = m.delay(name.dot("valid"), valid);
  };
  stage("prepared", prepare);
  stage("multiplied", multiply);
  stage("added", add);
  stage("normalised", normalise);
  stage("rounded", round);
  m.output("done", valid);
  m.output("result", values["value"]);
}

}  // namespace heddle::gen
