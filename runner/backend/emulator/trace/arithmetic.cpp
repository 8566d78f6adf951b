#include <fmt/core.h>

#include <charconv>

#include "backend/emulator/trace/judgement.hpp"
#include "backend/emulator/trace/numbers.hpp"

// The rules for instructions that give a float.
namespace flagsweep::emulator::trace {
namespace {

/// A literal that was written as an f32, among f64s.
struct NarrowLiteral {
    std::size_t operand = 0;
    double written = 0;
};

struct FloatOperation {
    const Formula* formula = nullptr;
    Site site;
    std::array<Traced, 3> operands;
    Traced result;
    unsigned halves = 1;
    unsigned result_half = 0;  // for a conversion into half of a pair
    bool is_wide = false;
    bool narrows = false;
    bool rounds_a_sum = false;
    u32 foreign = 0;  // as in gauge_step
    /// The range that the instruction keeps its result in.
    std::optional<std::pair<double, double>> clamp;
    std::optional<NarrowLiteral> literal;
};

using Operands = std::array<Numbers, 3>;

void compute_truth(const FloatOperation& operation, const Operands& in, Numbers& out, Mask lanes) {
    const Formula& formula = *operation.formula;
    (operation.is_wide ? formula.wide : formula.narrow)(formula, in.data(), out, lanes);
    if (!operation.clamp) return;
    const auto [least, most] = *operation.clamp;
    for (const unsigned lane : LanesIn(lanes)) {
        const double value = out.high[lane];
        if (value >= least && value <= most) continue;
        out.high[lane] = std::isnan(value) ? out.real[lane] : std::clamp(value, least, most);
        out.low[lane] = 0;
    }
}

/// Makes the shadow commit this instruction's own rounding error.
void add_own_rounding(const FloatOperation& operation, Operands in, Numbers& out, Mask lanes) {
    for (std::size_t index = 0; index < operation.formula->arity; ++index) {
        if (!ptx::is_float(operation.operands[index].type)) continue;
        in[index].high = in[index].real;
        in[index].low = {};
    }
    Numbers unrounded{.real = out.real};
    compute_truth(operation, in, unrounded, lanes);
    for (const unsigned lane : LanesIn(lanes)) {
        const double error = number_at(unrounded, lane, operation.is_wide).error();
        if (!std::isfinite(error) || !std::isfinite(out.high[lane])) continue;
        const DoubleDouble sum = number_at(out, lane, operation.is_wide).truth + DoubleDouble{error};
        out.high[lane] = sum.high;
        out.low[lane] = sum.low;
    }
}

void perturb_results(double amount, const FloatOperation& operation, Numbers& out, Mask lanes) {
    for (const unsigned lane : LanesIn(lanes)) {
        Number number = number_at(out, lane, operation.is_wide);
        number.truth = perturbed(number.truth, amount, std::bit_cast<u64>(number.real));
        set_number(out, lane, number);
    }
}

/// Passes the taints on, and gives the lanes for which that may not be all.
FLAGSWEEP_LANE_LOOP Mask lanes_to_judge(const Operands& __restrict in, std::size_t arity,
                                        Numbers& __restrict out, double limit) {
    const Numbers& second = in[arity > 1 ? 1 : 0];
    const Numbers& third = in[arity - 1];
    Mask doubtful = 0;
    for (unsigned lane = 0; lane < warp_size; ++lane) {
        const Taint taint = std::max(in[0].taints[lane], std::max(second.taints[lane], third.taints[lane]));
        const u32 mishap = taint >> origin_bits;
        const bool just_lasts = (mishap == 0) | (mishap == static_cast<u32>(Mishap::narrowed)) |
                                (mishap == static_cast<u32>(Mishap::lost));
        const double error = std::fabs(out.real[lane] - out.high[lane]);
        const bool is_close = (error <= limit * std::fabs(out.high[lane])) & (error < HUGE_VAL);
        out.taints[lane] = taint;
        doubtful |= lane_bit<u32>[lane] & (just_lasts & is_close ? 0 : all_lanes);
    }
    return doubtful;
}

/// Those in which a sum has merely kept the error of a term that was degraded already, as a long sum does.
FLAGSWEEP_LANE_LOOP Mask lanes_still_degraded(const Numbers& __restrict term, const Numbers& __restrict out,
                                              double limit) {
    Mask lanes = 0;
    for (unsigned lane = 0; lane < warp_size; ++lane) {
        const Taint taint = term.taints[lane];
        const double error = std::fabs(out.real[lane] - out.high[lane]);
        const bool is_kept = (taint == out.taints[lane]) & (taint >= least_taint(Mishap::coarse)) &
                             (taint < least_taint(Mishap::lost)) &
                             (error > limit * std::fabs(out.high[lane])) & (error < HUGE_VAL) &
                             (2 * std::fabs(term.real[lane] - term.high[lane]) > error);
        lanes |= lane_bit<u32>[lane] & (is_kept ? all_lanes : 0);
    }
    return lanes;
}

void use_written_literal(const Context& context, const FloatOperation& operation, Operands& in, Mask lanes) {
    const auto [index, written] = *operation.literal;
    Numbers& literal = in[index];
    const Taint taint = tracer_of(context).note(
        Mishap::narrowed, operation.site, context, first_lane(lanes), [&, value = written] {
            return fmt::format("the f32 constant {} is {} in f64", value,
                               std::copysign(literal.real[first_lane(lanes)], value));
        });
    literal.high.fill(std::copysign(written, literal.real[first_lane(lanes)]));
    literal.taints.fill(taint);
}

void run_float_operation(Context& context, const FloatOperation& operation, Mask lanes) {
    const Tracer& tracer = tracer_of(context);
    const std::size_t arity = operation.formula->arity;
    const bool has_low = operation.result.type == Type::f64;
    for (unsigned half = 0; half < operation.halves; ++half) {
        Operands in;
        Numbers out;
        for (std::size_t index = 0; index < arity; ++index) {
            const Traced& operand = operation.operands[index];
            if (operation.is_wide && operand.type != Type::f64) in[index].low = {};
            load_numbers(context, operation.site, operand, half, lanes, in[index]);
        }
        if (operation.literal) use_written_literal(context, operation, in, lanes);
        load_reals(context, operation.result, half + operation.result_half, out.real);
        compute_truth(operation, in, out, lanes);
        if (tracer.perturbs_integers && !ptx::is_float(operation.operands[0].type))
            perturb_results(tracer.perturbation, operation, out, lanes);
        if (tracer.rounding_line == operation.site.line) add_own_rounding(operation, in, out, lanes);

        Mask doubtful = lanes_to_judge(in, arity, out, tracer.limit());
        if (operation.formula->kind == Formula::Kind::sum)
            for (std::size_t term = arity == 3 ? 2 : 0; term < arity && (doubtful & lanes) != 0; ++term)
                doubtful &= ~lanes_still_degraded(in[term], out, tracer.limit());
        const Mask judged = operation.narrows && tracer.code().is_all_f64 ? lanes : doubtful & lanes;
        const Mask gauged = tracer.gauges_steps() ? lanes_to_gauge(context, lanes) : 0;
        for (const unsigned lane : LanesIn(judged | gauged)) {
            std::array<Number, 3> operands;
            for (std::size_t index = 0; index < arity; ++index)
                operands[index] = number_at(in[index], lane, operation.is_wide);
            const Step step{*operation.formula,    operation.site,
                            operation.result.type, std::span(operands).first(arity),
                            operation.narrows,     operation.rounds_a_sum};
            Number result = number_at(out, lane, has_low);
            if (has_lane(judged, lane)) judge_step(context, lane, step, result);
            if (has_lane(gauged, lane))
                gauge_step(
                    context, lane, step, result, operation.foreign,
                    ptx::is_float(operation.operands[0].type) ? precision_of(operation.operands[0].type) : 0);
            set_number(out, lane, result);
        }
        store_numbers(context, operation.result, half + operation.result_half, lanes, out);
    }
}

/// The shadow follows the machine in rounding to a whole number, as it does in a branch.
struct Rounding {
    Site site;
    Traced operand;
    Traced result;
    double (*round)(double) = nullptr;  // null if it is not known
};

std::pair<double, double> range_of(Type type) {
    const double count = std::ldexp(1.0, static_cast<int>(8 * ptx::size_of(type)));
    return ptx::is_signed(type) ? std::pair(-count / 2, count / 2 - 1) : std::pair(0.0, count - 1);
}

/// The cell of an integer that was made from a float.
Cell converted_cell(const Context& context, const Rounding& rounding, unsigned lane, const Number& from,
                    Taint inherited) {
    constexpr double fits_any_type = 127;
    const double whole = rounding.round(from.real);
    const auto [least, most] = range_of(rounding.result.type);
    const auto text = [&] { return number_text(from.real, precision_of(rounding.operand.type)); };
    Tracer& tracer = tracer_of(context);
    if (!(whole >= least && whole <= most)) {
        if (mishap_of(from.taint) == Mishap::nonfinite && !std::isfinite(from.real))
            return Cell::of(Shape::none, from.taint);
        const Taint own =
            tracer.note(Mishap::conversion, rounding.site, context, lane, [&, low = least, high = most] {
                return fmt::format(
                    "{} does not fit {} and becomes {:.0f}", text(),
                    rounding.result.type >= Type::s8
                        ? fmt::format("i{}", 8 * ptx::size_of(rounding.result.type))
                        : std::string(ptx::to_string(rounding.result.type)),
                    std::isnan(whole)
                        ? (ptx::size_of(rounding.result.type) == 8 || rounding.operand.type == Type::f64 ? low
                                                                                                         : 0)
                        : std::clamp(whole, low, high));
            });
        return Cell::of(Shape::none, std::max(own, inherited));
    }
    if (inherited != 0 || (whole >= 0 && whole <= fits_any_type)) return Cell::of(Shape::none, inherited);
    return Cell::of(Shape::integer,
                    tracer.note(Mishap::converted, rounding.site, context, lane,
                                [] { return "a float becomes an integer"; }),
                    whole);
}

void run_rounding(Context& context, const Rounding& rounding, Mask lanes) {
    Tracer& tracer = tracer_of(context);
    const bool checks_range =
        tracer.diagnoses() && !ptx::is_float(rounding.result.type) && rounding.round != nullptr;
    if (!checks_range && (rounding.operand.marked(context) & lanes) == 0)
        return rounding.result.clear(context, lanes);
    Numbers in;
    load_numbers(context, rounding.site, rounding.operand, 0, lanes, in);
    for (const unsigned lane : LanesIn(lanes)) {
        const Number from = number_at(in, lane, false);
        const Mishap mishap = mishap_of(from.taint);
        const bool is_harmed =
            mishap == Mishap::nonfinite ? !std::isfinite(from.real) : mishap >= Mishap::lost;
        const Taint inherited = is_harmed ? from.taint : 0;
        if (!tracer.diagnoses() && rounding.round != nullptr && std::isfinite(from.real) &&
            rounding.round(from.real) != rounding.round(from.truth.high)) {
            tracer.note(Mishap::diverged, rounding.site, context, lane, [&] {
                return fmt::format("{} is rounded to {}, and its true value {:.17g} to {}",
                                   number_text(from.real, precision_of(rounding.operand.type)),
                                   rounding.round(from.real), from.truth.high,
                                   rounding.round(from.truth.high));
            });
            ++tracer.event_at(rounding.site.line, Mishap::diverged).count;
        }
        const Cell cell = checks_range ? converted_cell(context, rounding, lane, from, inherited)
                                       : Cell::of(Shape::none, inherited);
        rounding.result.set(context, lane, {cell, Cell::of(Shape::none, inherited)});
    }
}

void trace_rounding(Instrumenter& in, std::size_t operand, double (*round)(double)) {
    Emitter& out = in.out();
    Rounding rounding{
        .site = in.site(), .operand = in.source(out.operand(operand), out.type()), .round = round};
    in.execute();
    rounding.result = in.result(out.operand(0), out.result_type());
    in.emit<run_rounding>(rounding);
}

/// Adding a number whose last place is 1 is a way to round to a whole number.
bool is_rounding_constant(Instrumenter& in, const ptx::Operand& operand, Type type) {
    const auto bits = in.literal(operand, type);
    if (!bits || (type != Type::f32 && type != Type::f64)) return false;
    const double unit = std::ldexp(1.0, precision_of(type) - 1);
    const double size = std::fabs(real_value(type, *bits));
    return size == unit || std::fabs(size - 1.5 * unit) <= 1024;
}

/// A literal that fills an f32's digits and no more was written as one. Whole numbers may be meant.
std::optional<double> written_as_f32(double value) {
    const auto narrow = static_cast<float>(value);
    constexpr u32 last_digits = 0x3f;
    if (narrow != value || !std::isnormal(narrow) || value == std::trunc(value) ||
        (std::bit_cast<u32>(narrow) & last_digits) == 0)
        return std::nullopt;
    const std::string shortest = fmt::format("{}", narrow);
    double written = 0;
    std::from_chars(shortest.data(), shortest.data() + shortest.size(), written);
    return written != value ? std::optional(written) : std::nullopt;
}

/// Takes the operands from `first` on.
FloatOperation begin_operation(Instrumenter& in, const Formula& formula, std::size_t first, Type from,
                               Type to) {
    Emitter& out = in.out();
    const bool keeps_digits = formula.kind == Formula::Kind::conversion && ptx::is_float(from) &&
                              precision_of(to) >= precision_of(from);
    const bool is_exact = keeps_digits || formula.kind == Formula::Kind::sign ||
                          formula.kind == Formula::Kind::minimum || formula.kind == Formula::Kind::maximum;
    FloatOperation operation{.formula = &formula,
                             .site = in.float_site(is_exact ? 0 : precision_of(to)),
                             .halves = halves_in(from),
                             .is_wide = to == Type::f64 || ptx::size_of(from) == 8,
                             .narrows = from == Type::f64 && to != Type::f64};
    if (out.has("sat")) operation.clamp = {0, 1};
    if (out.has("relu")) operation.clamp = {0, HUGE_VAL};
    for (std::size_t index = 0; index < formula.arity; ++index) {
        const ptx::Operand& operand = out.operand(first + index);
        operation.operands[index] = in.source(operand, from);
        operation.rounds_a_sum = formula.kind == Formula::Kind::conversion && !is_exact && in.is_sum(operand);
        if (in.code().goal == TraceGoal::attribute && !in.is_made_on_this_line(operand))
            operation.foreign |= 1U << index;
        const auto bits = in.literal(operand, from);
        if (!bits || from != Type::f64 || !in.code().is_all_f64 || is_exact) continue;
        if (const auto written = written_as_f32(real_value(from, *bits))) {
            operation.literal = {index, *written};
            in.code().coarsest_precision = std::min(in.code().coarsest_precision, precision_of(Type::f32));
        }
    }
    return operation;
}

}  // namespace

void trace_arithmetic(Instrumenter& in) {
    Emitter& out = in.out();
    const bool is_marker = out.instruction().opcode == marker_opcode;
    const std::size_t first = is_marker ? 2 : 1;
    const Formula* formula =
        find_formula(is_marker ? out.instruction().modifiers.at(0) : out.instruction().opcode);
    if (formula == nullptr || out.operand_count() < first + formula->arity || out.has("xorsign") ||
        out.has("NaN"))
        return trace_bits(in);
    if (formula->kind == Formula::Kind::sum &&
        is_rounding_constant(in, out.operand(formula->arity), out.type()))
        return trace_rounding(in, 1, nullptr);
    FloatOperation operation = begin_operation(in, *formula, first, out.type(), out.type());
    in.execute();
    operation.result = in.result(out.operand(0), out.type());
    in.emit<run_float_operation>(operation);
}

void trace_conversion(Instrumenter& in) {
    Emitter& out = in.out();
    const Type from = out.type();
    const Type to = out.result_type();
    if (to >= Type::e4m3x2) return trace_quantisation(in);
    if ((!ptx::is_float(from) && !ptx::is_float(to)) || from >= Type::e4m3x2) return trace_bits(in);
    using Round = double (*)(double);
    const std::pair<std::string_view, Round> roundings[] = {
        {"rni", [](double x) { return std::nearbyint(x); }},
        {"rzi", [](double x) { return std::trunc(x); }},
        {"rmi", [](double x) { return std::floor(x); }},
        {"rpi", [](double x) { return std::ceil(x); }}};
    // Whoever writes `.sat` wants what does not fit to saturate.
    for (const auto& [modifier, round] : roundings)
        if (out.has(modifier))
            return trace_rounding(in, 1, out.has("sat") && in.diagnoses() ? nullptr : round);

    // The first operand of a pair goes to the upper half.
    std::vector<FloatOperation> operations;
    for (unsigned half = 0; half < halves_in(to); ++half) {
        operations.push_back(begin_operation(in, *find_formula("cvt"), halves_in(to) - half, from, to));
        operations.back().result_half = half;
    }
    in.execute();
    for (FloatOperation& operation : operations) {
        operation.result = in.result(out.operand(0), to);
        in.emit<run_float_operation>(operation);
    }
}

}  // namespace flagsweep::emulator::trace
