#pragma once

#include "backend/emulator/trace/formulas.hpp"
#include "backend/emulator/trace/rules.hpp"

/// Between registers and Numbers, for all lanes at once. `half` chooses within an `x2` type.
namespace flagsweep::emulator::trace {

/// The operand may be an integer.
void load_numbers(const Context& context, const Site& site, const Traced& operand, unsigned half, Mask lanes,
                  Numbers& numbers);

void load_reals(const Context& context, const Traced& operand, unsigned half, Lanes<double>& reals);

/// The lower half must come first.
void store_numbers(const Context& context, const Traced& result, unsigned half, Mask lanes,
                   const Numbers& numbers);

inline Number number_at(const Numbers& numbers, unsigned lane, bool has_low) {
    return {numbers.real[lane], {numbers.high[lane], has_low ? numbers.low[lane] : 0}, numbers.taints[lane]};
}

inline void set_number(Numbers& numbers, unsigned lane, const Number& number) {
    numbers.real[lane] = number.real;
    numbers.high[lane] = number.truth.high;
    numbers.low[lane] = number.truth.low;
    numbers.taints[lane] = number.taint;
}

/// `number_in`, which loses track where that fails.
Number known_number(const Context& context, const Site& site, unsigned lane, Type type, u64 bits,
                    const std::array<Cell, 2>& cells);

inline unsigned halves_in(Type type) { return type == Type::f16x2 || type == Type::bf16x2 ? 2 : 1; }

}  // namespace flagsweep::emulator::trace
