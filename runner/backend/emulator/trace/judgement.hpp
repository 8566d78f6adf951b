#pragma once

#include <span>
#include <string>

#include "backend/emulator/trace/formulas.hpp"
#include "backend/emulator/trace/tracer.hpp"

namespace flagsweep::emulator::trace {

/// A sum that is this much smaller than its terms has cancelled.
inline constexpr double cancelling_ratio = 8;

/// One lane's execution of an operation on floats.
struct Step {
    const Formula& formula;
    const Site& site;
    ptx::Type type;  // of the result
    std::span<const Number> operands;
    /// For a conversion: whether it goes from f64 to less.
    bool narrows = false;
    bool rounds_a_sum = false;
};

/// Gives the result its taint: what it inherits from the operands, or what went wrong in this step.
void judge_step(const Context& context, unsigned lane, const Step& step, Number& result);

/// Adds the step to its Gauge. `foreign` has a bit for each operand that comes from another line.
void gauge_step(const Context& context, unsigned lane, const Step& step, const Number& result, u32 foreign,
                int operand_precision);

/// The lanes whose steps are to be gauged.
Mask lanes_to_gauge(const Context& context, Mask lanes);

/// With the digits that tell it from its neighbours in that precision.
std::string number_text(double value, int precision);

}  // namespace flagsweep::emulator::trace
