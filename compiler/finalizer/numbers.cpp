// Written for the general case. The optimiser trims what a constant makes needless.
#include "compiler/finalizer/numbers.h"

namespace heddle::finalizer {

Number number_of(Builder& b, const Words& words) {
  Number x;
  for (const Operand word : words) x.emplace_back(b, word);
  return x;
}

Number constant(Builder& b, uint64_t value, size_t words) {
  Words all{static_cast<uint32_t>(value), static_cast<uint32_t>(value >> 32)};
  all.resize(words, 0);
  return number_of(b, all);
}

Words words_of(const Number& x) {
  Words words;
  for (const Word word : x) words.push_back(word.operand());
  return words;
}

Number sum(const Number& x, const Number& y, Word carry) {
  Number total;
  for (size_t i = 0; i < x.size(); ++i) {
    const Word partial = x[i] + y[i];
    total.push_back(partial + carry);
    const Word wrapped = partial < y[i];
    carry = wrapped | (total[i] < carry);
  }
  return total;
}

Number difference(const Number& x, const Number& y) {
  Number rest;
  Word borrow = 0;
  for (size_t i = 0; i < x.size(); ++i) {
    const Word partial = x[i] - y[i];
    rest.push_back(partial - borrow);
    const Word wrapped = x[i] < y[i];
    borrow = wrapped | (partial < borrow);
  }
  return rest;
}

Number negated_if(Word condition, const Number& x) {
  Number flipped;
  const Word mask = 0 - condition;
  for (const Word word : x) flipped.push_back(word ^ mask);
  return sum(flipped, Number(x.size()), condition);
}

Number low_product(const Number& x, Word y) {
  const Word low = x[0] * y;
  return {low, x[1].apply(Opcode::mad_u32, y, high_product(x[0], y))};
}

Number full_product(const Number& x, const Number& y) {
  const auto product_plus = [](Word a, Word b, Word addend) {
    const Word low = a.apply(Opcode::mad_u32, b, addend);
    const Word high = high_product(a, b);
    return Number{low, high + (low < addend)};
  };
  const Number first = product_plus(x[1], y[0], high_product(x[0], y[0]));
  const Number second = product_plus(x[0], y[1], first[0]);
  const Number high = sum(product_plus(x[1], y[1], first[1]), {second[1], 0});
  return {x[0] * y[0], second[0], high[0], high[1]};
}

Number pick(Word condition, const Number& x, const Number& y) {
  Number chosen;
  for (size_t i = 0; i < x.size(); ++i) chosen.push_back(pick(condition, x[i], y[i]));
  return chosen;
}

Word any_bit(const Number& x) {
  Word any = x[0];
  for (size_t i = 1; i < x.size(); ++i) any = any | x[i];
  return any;
}

Word is_below(const Number& x, const Number& y) {
  Word below = x[0] < y[0];
  for (size_t i = 1; i < x.size(); ++i) {
    const Word differs = x[i] != y[i];
    below = pick(differs, x[i] < y[i], below);
  }
  return below;
}

// The special function unit counts, and is narrow, so it gets only the word that matters.
Word leading_zeros(const Number& x) {
  Word word = x[0];
  Word above = bits_in(x) - 32;
  for (uint32_t i = 1; i < x.size(); ++i) {
    word = pick(x[i], x[i], word);
    above = pick(x[i], bits_in(x) - 32 * (i + 1), above);
  }
  return word.apply(Opcode::firstbit_u32) + above;
}

namespace {

// The bits that cross between words. They move in two steps, since a shift by 32 would be none.
Word crossing(Word word, Opcode shift, Word distance) {
  const Word first = word.apply(shift, 1);
  return first.apply(shift, Word(word.builder(), distance.operand()) ^ 31);
}

// Adds the bits that fall out to `lost`.
Number shift_right(Number x, Word distance, Word& lost) {
  distance = Word(x[0].builder(), distance.operand());
  for (uint32_t step = 1; step < x.size(); step *= 2) {
    const Word moves = distance & (32 * step);
    lost = lost | pick(moves, any_bit({x.begin(), x.begin() + step}), 0);
    for (size_t i = 0; i < x.size(); ++i) {
      x[i] = pick(moves, i + step < x.size() ? x[i + step] : 0, x[i]);
    }
  }
  lost = lost | crossing(x[0], Opcode::shl_u32, distance);
  for (size_t i = 0; i < x.size(); ++i) {
    x[i] = x[i] >> distance;
    if (i + 1 < x.size()) x[i] = x[i] | crossing(x[i + 1], Opcode::shl_u32, distance);
  }
  return x;
}

}  // namespace

Number shifted_left(const Number& x, Word distance) {
  distance = Word(x[0].builder(), distance.operand());
  Number moved = x;
  for (uint32_t step = 1; step < x.size(); step *= 2) {
    const Word moves = distance & (32 * step);
    for (size_t i = x.size(); i-- > 0;) {
      moved[i] = pick(moves, i >= step ? moved[i - step] : 0, moved[i]);
    }
  }
  for (size_t i = x.size(); i-- > 0;) {
    moved[i] = moved[i] << distance;
    if (i > 0) moved[i] = moved[i] | crossing(moved[i - 1], Opcode::shr_u32, distance);
  }
  return moved;
}

Number shifted_right(const Number& x, Word distance) {
  Word lost = 0;
  return shift_right(x, distance, lost);
}

Number jammed_right(const Number& x, Word distance) {
  Word lost = 0;
  Number moved = shift_right(x, lesser(distance, bits_in(x) - 1), lost);
  moved[0] = moved[0] | (lost != 0);
  return moved;
}

Number upper_words(const Number& x, size_t words) {
  Number kept = x;
  if (words >= x.size()) {
    kept.insert(kept.begin(), words - x.size(), Word(x[0].builder(), 0));
    return kept;
  }
  const auto first = x.end() - static_cast<ptrdiff_t>(words);
  kept.assign(first, x.end());
  kept[0] = kept[0] | (any_bit({x.begin(), first}) != 0);
  return kept;
}

}  // namespace heddle::finalizer
