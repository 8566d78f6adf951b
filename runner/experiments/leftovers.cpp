#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "experiments/experiments.hpp"

namespace flagsweep {
namespace {

constexpr std::uint8_t usual_byte = RunOptions{}.poison;
/// An ordinary finite number in every type.
constexpr std::uint8_t other_byte = 0x3c;
constexpr int confirming_runs = 4;

struct ElementCount {
    std::uint64_t count = 0;
    std::size_t first = 0;

    void add(std::size_t index) { first = count++ == 0 ? index : first; }
};

class LeftoverTrial {
public:
    explicit LeftoverTrial(const Subject& subject)
        : subject_(subject), program_(subject.bench.device, *subject.program) {}

    Digest fingerprint_after(const RunOptions& options) {
        program_.run(options);
        Digest all;
        for (const std::size_t buffer : subject_.planned.outputs())
            all = chain(all, subject_.bench.device.fingerprint(buffer));
        return all;
    }

    /// Compares the usual run with one under `changed`, element by element.
    void compare(const RunOptions& changed, std::size_t buffer, bool repeatable, ElementCount& unwritten,
                 ElementCount& dependent) {
        const Array usual = output_after({}, buffer);
        const Array other = output_after(changed, buffer);
        const std::size_t size = traits(usual.type()).bytes;
        const auto all_are = [](std::span<const std::byte> bytes, std::uint8_t value) {
            return std::ranges::count(bytes, std::byte{value}) == std::ssize(bytes);
        };
        const auto is_nan = [](const Array& array, std::size_t index) {
            double value = 0;
            array.widen(index, {&value, 1});
            return std::isnan(value);
        };
        for (std::size_t index = 0; index < usual.size(); ++index) {
            const auto before = usual.bytes().subspan(index * size, size);
            const auto after = other.bytes().subspan(index * size, size);
            if (std::ranges::equal(before, after)) continue;
            if (subject_.planned.buffers[buffer].role == Role::out && all_are(before, usual_byte) &&
                all_are(after, changed.poison))
                unwritten.add(index);
            else if (is_nan(usual, index) ? !is_nan(other, index) : repeatable)
                dependent.add(index);
        }
    }

private:
    Array output_after(const RunOptions& options, std::size_t buffer) {
        program_.run(options);
        return subject_.meter.read_output(buffer, subject_.planned.buffers[buffer].type);
    }

    const Subject& subject_;
    Device::Loaded program_;
};

void explain_output(LeftoverTrial& trial, const Subject& subject, std::size_t buffer, bool repeatable,
                    Findings& findings) {
    const BufferPlan& output = subject.planned.buffers[buffer];
    const auto report = [&](const char* cause, const ElementCount& found, std::string_view what) {
        if (found.count == 0) return;
        findings.emplace(
            output.name.value,
            diagnosis_of(
                cause,
                fmt::format("{} of the {} elements of '{}' {}; the first is element {}", found.count,
                            element_count(output.shape), output.name.value, what, found.first),
                line_using(subject, output.name.value, std::string_view(cause) == cause::unwritten_output)));
    };
    ElementCount unwritten;
    ElementCount dependent;
    trial.compare({.poison = other_byte}, buffer, repeatable, unwritten, dependent);
    report(cause::unwritten_output, unwritten, "keep whatever the buffer held, under two different fills");
    report(cause::reads_uninitialised, dependent, "change with what memory held before the kernel wrote it");
    if (subject.bench.device.is_emulated()) return;  // it checks each access, and has no guard zones
    ElementCount beyond;
    trial.compare({.guard = other_byte}, buffer, repeatable, unwritten, beyond);
    report(cause::out_of_bounds, beyond,
           "change with the bytes just outside the buffers, so the kernel reads there");
}

}  // namespace

Findings vary_leftovers(const Subject& subject) {
    LeftoverTrial trial(subject);
    const RunOptions changed{.poison = other_byte, .guard = other_byte};
    const Digest usual = trial.fingerprint_after({});
    const Digest other = trial.fingerprint_after(changed);
    if (usual == other) return {};
    // Run-to-run variation must not be taken for an effect of the fill.
    bool repeatable =
        std::ranges::none_of(subject.rows, [](const Row& row) { return row.deterministic == false; });
    for (int run = 0; repeatable && run < confirming_runs; ++run)
        repeatable = trial.fingerprint_after({}) == usual && trial.fingerprint_after(changed) == other;
    Findings findings;
    for (const std::size_t buffer : subject.planned.outputs())
        explain_output(trial, subject, buffer, repeatable, findings);
    return findings;
}

}  // namespace flagsweep
