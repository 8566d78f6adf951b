#include "backend/emulator/trace/judgement.hpp"

#include <fmt/format.h>

#include "backend/emulator/execute/order.hpp"

namespace flagsweep::emulator::trace {
namespace {

using Kind = Formula::Kind;

std::string step_text(const Step& step, const Number& result) {
    const int precision = precision_of(step.type);
    std::array<std::string, 3> terms;
    for (std::size_t index = 0; index < step.operands.size(); ++index)
        terms[index] =
            number_text(step.operands[index].real, step.narrows                            ? 53
                                                   : step.formula.kind == Kind::conversion ? 24
                                                                                           : precision);
    const std::string operation =
        step.formula.pattern.empty()
            ? fmt::format("{}({})", step.formula.name,
                          fmt::join(std::span(terms).first(step.operands.size()), ", "))
            : fmt::format(fmt::runtime(step.formula.pattern), terms[0], terms[1], terms[2]);
    const std::string real = number_text(result.real, precision);
    const std::string truth = fmt::format("{:.{}g}", result.truth.high,
                                          precision > 24 || step.narrows ? 17
                                          : precision > 11               ? 9
                                                                         : 6);
    const bool is_right = result.truth.high == result.real || std::isnan(result.truth.high);
    return fmt::format("{} {} {} in {}{}", operation,
                       step.formula.kind == Kind::conversion ? "becomes" : "gives", real,
                       ptx::to_string(step.type).substr(0, ptx::to_string(step.type).find('x')),
                       is_right ? "" : ", where the true value is " + truth);
}

Taint note_step(Mishap mishap, const Context& context, unsigned lane, const Step& step, const Number& result,
                Taint because = 0) {
    return tracer_of(context).note(mishap, step.site.line, context, [&](Event& event) {
        event.what = Tracer::in_thread(step_text(step, result), step.site, context, lane);
        event.precision = precision_of(step.type);
        event.is_conversion = step.formula.kind == Kind::conversion;
        event.is_stalled = mishap == Mishap::absorption &&
                           std::ranges::count(step.operands, result.real, &Number::real) > 0 &&
                           !step.rounds_a_sum;
        event.because = because;
    });
}

/// What the result inherits whatever its value.
Taint lasting_taint(const Context& context, const Step& step, const Number& result) {
    const Kind kind = step.formula.kind;
    Taint lasting = 0;
    for (const Number& operand : step.operands) {
        Taint taint = operand.taint;
        const Mishap mishap = mishap_of(taint);
        if (mishap < Mishap::narrowed || is_degraded(mishap) || mishap == Mishap::nonfinite) continue;
        if ((kind == Kind::minimum || kind == Kind::maximum) && operand.real != result.real) continue;
        if (mishap == Mishap::absent_zero && kind == Kind::sum) continue;
        // A maximum that is too high usually serves as an offset, which cancels.
        if (mishap == Mishap::absent_zero && kind == Kind::minimum) {
            const Event& origin = tracer_of(context).origin_of(taint);
            taint = tracer_of(context).note(Mishap::shuffle, origin.line, context,
                                            [&](Event& event) { event.what = origin.what; });
        }
        lasting = std::max(lasting, taint);
    }
    return lasting;
}

/// The operand whose error counts most, and the size of the largest term.
std::pair<const Number*, double> worst_operand(const Step& step) {
    const std::span<const Number> operands = step.operands;
    const Number* worst = operands.data();
    double worst_error = -1;
    double largest = 0;
    for (std::size_t index = 0; index < operands.size(); ++index) {
        const double size = std::fabs(operands[index].truth.high);
        const double weight = step.formula.kind != Kind::sum      ? 1 / size
                              : operands.size() == 3 && index < 2 ? std::fabs(operands[1 - index].truth.high)
                                                                  : 1;
        largest = std::max(largest, size * weight);
        if (const double error = std::fabs(operands[index].error()) * weight; error > worst_error) {
            worst = &operands[index];
            worst_error = error;
        }
    }
    return {worst, largest};
}

/// For a finite result that is too far from its true value. The step that first makes it so is to blame.
Taint degraded_taint(const Context& context, unsigned lane, const Step& step, const Number& result) {
    const auto [worst, largest_term] = worst_operand(step);
    if (is_degraded(mishap_of(worst->taint))) return worst->taint;
    const Kind kind = step.formula.kind;
    const double smallest_normal = step.type == ptx::Type::f64                                     ? 0x1p-1022
                                   : precision_of(step.type) == 11 && step.type != ptx::Type::tf32 ? 0x1p-14
                                                                                                   : 0x1p-126;
    const double size = std::fabs(result.truth.high);
    Mishap mishap = Mishap::coarse;
    if (kind == Kind::sum)
        mishap = size * cancelling_ratio < largest_term ? Mishap::cancellation : Mishap::absorption;
    else if (kind == Kind::logarithm && size * cancelling_ratio < 1)
        mishap = Mishap::cancellation;
    else if (size < smallest_normal && (kind == Kind::product || kind == Kind::conversion))
        mishap = Mishap::underflow;
    else if (step.rounds_a_sum)
        mishap = Mishap::absorption;
    return note_step(mishap, context, lane, step, result);
}

double correct_bits(const Number& number, int precision) {
    return std::clamp(-std::log2(std::fabs(number.error() / number.truth.high)), 0.0,
                      static_cast<double>(precision));
}

bool has_digits(const Number& number) {
    return std::isfinite(number.real) && std::isnormal(number.truth.high);
}

}  // namespace

std::string number_text(double value, int precision) {
    if (std::isnan(value)) return "NaN";
    if (precision > 24) return fmt::format("{}", value);
    return precision > 11 ? fmt::format("{}", static_cast<float>(value)) : fmt::format("{:.5g}", value);
}

void judge_step(const Context& context, unsigned lane, const Step& step, Number& result) {
    const Tracer& tracer = tracer_of(context);
    Taint earlier_nonfinite = 0;
    Taint degraded = 0;
    bool has_nan = false;
    bool has_infinity = false;
    for (const Number& operand : step.operands) {
        if (mishap_of(operand.taint) == Mishap::nonfinite)
            earlier_nonfinite = std::max(earlier_nonfinite, operand.taint);
        if (is_degraded(mishap_of(operand.taint))) degraded = std::max(degraded, operand.taint);
        has_nan |= std::isnan(operand.real);
        has_infinity |= std::isinf(operand.real);
    }
    const Taint lasting = lasting_taint(context, step, result);
    Taint own = 0;
    if (!std::isfinite(result.real)) {
        const bool is_born = !has_nan && (std::isnan(result.real) || !has_infinity);
        own = earlier_nonfinite;
        if (own == 0 && is_born)
            own = note_step(Mishap::nonfinite, context, lane, step, result,
                            std::isfinite(result.truth.high) ? degraded : 0);
    } else if (!std::isfinite(result.truth.high)) {
        own = tracer_of(context).note(Mishap::lost, step.site, context, lane, [&] {
            return fmt::format("{}, and has no finite true value",
                               step_text(step, {result.real, {result.real}}));
        });
        result.truth = {result.real};
    } else if (earlier_nonfinite != 0 &&
               !result.is_within(harmful_error(tracer.code().coarsest_precision) / 4)) {
        own = earlier_nonfinite;
    } else if (!result.is_within(tracer.limit()) && tracer.diagnoses() &&
               lasting < least_taint(Mishap::lost)) {
        own = degraded_taint(context, lane, step, result);
        // Chaos that no float input feeds would magnify this too.
        if (degraded == 0 && tracer.perturbs_degraded)
            result.truth = perturbed(result.truth, tracer.perturbation, std::bit_cast<u64>(result.real));
    } else if (step.narrows && lasting == 0 && result.real != step.operands[0].real) {
        own = note_step(Mishap::narrowed, context, lane, step, result);
    }
    result.taint = std::max(lasting, own);
}

Mask lanes_to_gauge(const Context& context, Mask lanes) {
    constexpr u64 few_threads = 1024;
    constexpr u64 few_instructions = u64{1} << 16;
    if (context.launch->grid.volume() * context.launch->block.volume() <= few_threads &&
        context.instructions < few_instructions)
        return lanes;
    const auto turn = static_cast<int>(
        scramble(tracer_of(context).moment(context) + context.instructions + context.first_thread) %
        warp_size);
    return Mask{1} << (first_lane(std::rotr(lanes, turn)) + turn) % warp_size;
}

void gauge_step(const Context& context, unsigned lane, const Step& step, const Number& result, u32 foreign,
                int operand_precision) {
    Gauge& gauge = context.shadow->gauge(step.site);
    ++gauge.steps;
    if (!has_digits(result)) return;
    const int precision = precision_of(step.type);
    const int finest = std::max(precision, operand_precision);
    double all_in = finest;
    double foreign_in = finest;
    for (std::size_t index = 0; index < step.operands.size(); ++index) {
        if (!has_digits(step.operands[index])) continue;
        const double bits = correct_bits(step.operands[index], finest);
        all_in = std::min(all_in, bits);
        if (has_lane(foreign, static_cast<unsigned>(index))) foreign_in = std::min(foreign_in, bits);
    }
    const double bits_out = correct_bits(result, precision);
    ++gauge.samples;
    gauge.bits_out += static_cast<u64>(std::lround(bits_out * Gauge::unit));
    gauge.samples_in += foreign != 0 ? 1 : 0;
    gauge.bits_in += foreign != 0 ? static_cast<u64>(std::lround(foreign_in * Gauge::unit)) : 0;
    // A sum loses its bits a few at a time, so what is left counts too.
    const double loss = std::max(all_in - bits_out, 0.0) + (finest - bits_out);
    if (const u64 now = tracer_of(context).moment(context); gauge.is_beaten_by(loss, now)) {
        gauge.loss = loss;
        gauge.moment = now;
        gauge.example = Tracer::in_thread(step_text(step, result), step.site, context, lane);
    }
}

}  // namespace flagsweep::emulator::trace
