#include <fmt/core.h>

#include "backend/emulator/instructions/relations.hpp"
#include "backend/emulator/trace/judgement.hpp"
#include "backend/emulator/trace/numbers.hpp"

// The shadow takes the machine's branches, and notes where its own values would have led elsewhere.
namespace flagsweep::emulator::trace {
namespace {

struct Comparison {
    Site site;
    std::array<Traced, 2> operands;
    u32 passing = 0;
};

u32 relation_of(DoubleDouble a, DoubleDouble b) {
    if (std::isnan(a.high) || std::isnan(b.high)) return relation::unordered;
    return a < b ? relation::less : b < a ? relation::greater : relation::equal;
}

/// Those in which the true values may stand otherwise than the real ones.
FLAGSWEEP_LANE_LOOP Mask close_calls(const Numbers& a, const Numbers& b) {
    Mask close = 0;
    for (unsigned lane = 0; lane < warp_size; ++lane)
        close |= lane_bit<u32>[lane] &
                 ((a.real[lane] - b.real[lane]) * (a.high[lane] - b.high[lane]) > 0 ? 0 : all_lanes);
    return close;
}

void run_comparison(Context& context, const Comparison& comparison, Mask lanes) {
    const auto& [left, right] = comparison.operands;
    lanes &= left.marked(context) | right.marked(context);
    for (unsigned half = 0; lanes != 0 && half < halves_in(left.type); ++half) {
        std::array<Numbers, 2> in;
        load_numbers(context, comparison.site, left, half, lanes, in[0]);
        load_numbers(context, comparison.site, right, half, lanes, in[1]);
        u64 diverged = 0;
        for (const unsigned lane : LanesIn(lanes & close_calls(in[0], in[1]))) {
            const Number a = number_at(in[0], lane, left.type == Type::f64);
            const Number b = number_at(in[1], lane, left.type == Type::f64);
            const auto passes = [&](DoubleDouble x, DoubleDouble y) {
                return (relation_of(x, y) & comparison.passing) != 0;
            };
            if (passes({a.real}, {b.real}) == passes(a.truth, b.truth)) continue;
            ++diverged;
            tracer_of(context).note(Mishap::diverged, comparison.site, context, lane, [&] {
                const int precision = precision_of(comparison.operands[0].type);
                return fmt::format("{} is compared with {}, whose true values are {:.17g} and {:.17g}",
                                   number_text(a.real, precision), number_text(b.real, precision),
                                   a.truth.high, b.truth.high);
            });
        }
        if (diverged > 0)
            tracer_of(context).event_at(comparison.site.line, Mishap::diverged).count += diverged;
    }
}

void run_clearing(Context& context, const Traced& result, Mask lanes) { result.clear(context, lanes); }

}  // namespace

void trace_comparison(Instrumenter& in) {
    Emitter& out = in.out();
    if (ptx::is_float(out.type()) && !in.diagnoses())
        in.emit<run_comparison>(
            Comparison{in.site(),
                       {in.source(out.operand(1), out.type()), in.source(out.operand(2), out.type())},
                       passing_relations(out)});
    in.execute();
    if (out.instruction().opcode == "set")
        in.emit<run_clearing>(in.result(out.operand(0), out.result_type()));
}

}  // namespace flagsweep::emulator::trace
