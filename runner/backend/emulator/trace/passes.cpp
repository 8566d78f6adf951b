#include "backend/emulator/trace/passes.hpp"

#include <fmt/core.h>

#include <numeric>

#include "backend/emulator/trace/pass.hpp"
#include "base/text.hpp"

// True values, and each line's part in the distance from them.
namespace flagsweep::emulator::trace {
namespace {

constexpr std::size_t most_notes = 3;

std::vector<std::string> notes_on_decisions(Tracer& tracer) {
    std::vector<const Event*> events;
    for (u32 line = 0; line < tracer.code().lines.size(); ++line)
        if (const Event& event = tracer.event_at(line, Mishap::diverged); event.count > 0)
            events.push_back(&event);
    std::ranges::stable_sort(events, std::greater(), [](const Event* event) { return event->count.load(); });
    std::vector<std::string> notes;
    for (const Event* event : std::span(events).first(std::min(events.size(), most_notes)))
        notes.push_back(
            fmt::format("the shadow follows the kernel's branches, and would have taken another {}: {}",
                        count_of(event->count, "time"), event->what));
    return notes;
}

void survey_output(Pass& pass, const StoredOutput& output, const std::vector<Element>& elements,
                   OutputTrace& survey) {
    u64 lost = 0;
    const Event* first_loss = nullptr;
    const Event* first_nonfinite = nullptr;
    const auto keep_earlier = [&](const Event*& kept, Taint taint) {
        if (taint == least_taint(Mishap::lost)) return;
        const Event& event = pass.tracer().origin_of(taint);
        if (kept == nullptr || event.moment < kept->moment) kept = &event;
    };
    for (const Element& element : elements) {
        const Mishap mishap = mishap_of(element.number.taint);
        if (mishap == Mishap::nonfinite) keep_earlier(first_nonfinite, element.number.taint);
        if (mishap == Mishap::lost) keep_earlier(first_loss, element.number.taint);
        lost += mishap == Mishap::lost ? 1 : 0;
    }
    if (first_nonfinite != nullptr) survey.first_nonfinite = first_nonfinite->line;
    if (lost > 0)
        survey.notes.push_back(
            fmt::format("the shadow lost track on the way to {} of the {} elements of '{}', whose errors "
                        "leave out all before that: {}",
                        lost, output.count, output.name,
                        first_loss != nullptr ? first_loss->what : "they hold the bits of another type"));
}

TraceReport true_values(TracedProgram& traced) {
    Pass pass(traced);
    pass.run();
    TraceReport report{.notes = notes_on_decisions(pass.tracer())};
    for (const StoredOutput& output : traced.request.outputs) {
        OutputTrace& values = report.outputs.emplace_back();
        if (pass.copy_true_values(output, values))
            survey_output(pass, output, pass.marked_elements(output), values);
    }
    return report;
}

/// For each line: the correct bits that its worst operand from other lines has, less those of its worst
/// result.
void measure_lines(Tracer& tracer, std::vector<LineTrace>& lines) {
    const std::size_t count = lines.size();
    std::vector<double> bits_in(count, HUGE_VAL);
    std::vector<double> bits_out(count, HUGE_VAL);
    std::vector<Gauge> worst(count);
    for (std::size_t index = 0; index < tracer.gauges().size(); ++index) {
        const Gauge& gauge = tracer.gauges()[index];
        const u32 line = tracer.code().gauges[index];
        const auto mean = [](u64 sum, u64 samples) {
            return samples == 0 ? HUGE_VAL
                                : static_cast<double>(sum) / static_cast<double>(samples) / Gauge::unit;
        };
        bits_in[line] = std::min(bits_in[line], mean(gauge.bits_in, gauge.samples_in));
        bits_out[line] = std::min(bits_out[line], mean(gauge.bits_out, gauge.samples));
        if (worst[line].is_beaten_by(gauge.loss, gauge.moment)) worst[line] = gauge;
    }
    for (u32 line = 0; line < count; ++line) {
        const double lost = bits_in[line] - bits_out[line];
        lines[line].bits_lost = std::isfinite(lost) ? std::max(lost, 0.0) : 0;
        lines[line].example = worst[line].example;
        lines[line].nonfinite = tracer.event_at(line, Mishap::nonfinite).what;
    }
}

/// The sum of the squares by which the true values of two passes differ. Both have the same real values.
long double squared_distance(const std::vector<Element>& first, const std::vector<Element>& second) {
    long double sum = 0;
    auto a = first.begin();
    auto b = second.begin();
    while (a != first.end() || b != second.end()) {
        const std::size_t index =
            std::min(a != first.end() ? a->index : SIZE_MAX, b != second.end() ? b->index : SIZE_MAX);
        long double distance = 0;
        if (a != first.end() && a->index == index) distance += (a++)->number.error();
        if (b != second.end() && b->index == index) distance -= (b++)->number.error();
        if (std::isfinite(distance)) sum += distance * distance;
    }
    return sum;
}

using MarkedOutputs = std::vector<std::vector<Element>>;

MarkedOutputs marked_outputs(Pass& pass, const TraceRequest& request) {
    MarkedOutputs marked;
    for (const StoredOutput& output : request.outputs) marked.push_back(pass.marked_elements(output));
    return marked;
}

/// How many blocks each of so many further passes runs. Where blocks depend on each other, all must.
u64 blocks_for_shares(const TracedProgram& traced, u64 instructions, std::size_t passes) {
    constexpr double quick_instructions = 4e8;
    const Workload& workload = traced.program.workload();
    if (workload.steps * workload.launches.size() > 1 || !traced.kernels.front() ||
        traced.kernels.front()->has_gates)
        return traced.blocks();
    const double share = std::max(quick_instructions / static_cast<double>(instructions), 0.125) /
                         static_cast<double>(passes + 1);
    return share > 0.5 ? traced.blocks()
                       : std::max<u64>(1, static_cast<u64>(share * static_cast<double>(traced.blocks())));
}

/// A line's part in an error is what the true value does when that line alone rounds.
void measure_shares(TracedProgram& traced, const std::vector<u32>& rounding, MarkedOutputs exact,
                    TraceReport& report) {
    const auto run = [&](std::optional<u32> line) {
        Pass pass(traced);
        pass.tracer().rounding_line = line;
        Allowance allowance = Allowance::of_blocks(report.blocks_covered);
        pass.run(report.is_complete() ? nullptr : &allowance);
        return marked_outputs(pass, traced.request);
    };
    if (!report.is_complete()) exact = run(std::nullopt);
    std::vector<std::vector<long double>> squares(exact.size(),
                                                  std::vector<long double>(report.lines.size()));
    for (const u32 line : rounding) {
        const MarkedOutputs rounded = rounding.size() > 1 ? run(line) : MarkedOutputs(exact.size());
        for (std::size_t output = 0; output < exact.size(); ++output)
            squares[output][line] = squared_distance(exact[output], rounded[output]);
    }
    for (std::size_t output = 0; output < exact.size(); ++output) {
        const long double total = std::accumulate(squares[output].begin(), squares[output].end(), 0.0L);
        for (const long double square : squares[output])
            report.outputs[output].shares.push_back(total > 0 ? static_cast<double>(square / total) : 0);
    }
}

std::optional<double> relative_error(Pass& pass, const StoredOutput& output,
                                     const std::vector<Element>& marked) {
    if (!traits(output.type).is_float) return std::nullopt;
    long double size = 0;
    for (std::size_t index = 0; index < output.count; ++index)
        if (const Number number = pass.element(output, index); std::isfinite(number.error()))
            size += static_cast<long double>(number.truth.high) * number.truth.high;
    const long double error = squared_distance(marked, {});
    return error == 0 ? 0 : static_cast<double>(std::sqrt(error / size));
}

TraceReport attribute_errors(TracedProgram& traced) {
    TraceReport report{.blocks = traced.blocks()};
    std::vector<u32> rounding;
    MarkedOutputs exact;
    {
        Pass pass(traced);
        pass.run();
        for (const Instrumentation::Line& line : traced.code.lines)
            report.lines.push_back({line.position, line.part});
        measure_lines(pass.tracer(), report.lines);
        for (u32 line = 0; line < report.lines.size(); ++line)
            if (traced.code.lines[line].rounds && pass.tracer().has_run(line)) rounding.push_back(line);
        report.notes = notes_on_decisions(pass.tracer());
        exact = marked_outputs(pass, traced.request);
        for (std::size_t index = 0; index < exact.size(); ++index) {
            const StoredOutput& output = traced.request.outputs[index];
            survey_output(pass, output, exact[index], report.outputs.emplace_back());
            report.outputs.back().rel_l2_err = relative_error(pass, output, exact[index]);
        }
        report.blocks_covered = rounding.size() > 1
                                    ? blocks_for_shares(traced, pass.instructions(), rounding.size())
                                    : report.blocks;
    }
    measure_shares(traced, rounding, std::move(exact), report);
    return report;
}

}  // namespace

TraceReport trace_program(LoadedProgram& program, const TraceRequest& request) {
    TracedProgram traced(program, request);
    if (request.goal == TraceGoal::diagnose) return diagnose(traced);
    return request.goal == TraceGoal::truth ? true_values(traced) : attribute_errors(traced);
}

}  // namespace flagsweep::emulator::trace
