#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "studies/diagnose/experiments.hpp"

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
    explicit LeftoverTrial(const DiagnosisContext& context)
        : context_(context), program_(context.runner.device(), *context.program) {}

    Digest fingerprint_after(const RunOptions& options) {
        program_.run(options);
        Digest all;
        for (const Output& output : context_.planned().outputs)
            all = chain(all, context_.runner.device().fingerprint(output.buffer));
        return all;
    }

    /// Compares the usual run with one under `changed`, element by element.
    void compare(const RunOptions& changed, std::size_t output, bool repeatable, ElementCount& unwritten,
                 ElementCount& dependent) {
        const auto held = std::pair(output_after({}, output), output_after(changed, output));
        const Array& usual = *held.first;
        const Array& other = *held.second;
        const Role role = context_.planned().buffers[context_.planned().outputs[output].buffer].role;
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
            if (role == Role::out && all_are(before, usual_byte) && all_are(after, changed.poison))
                unwritten.add(index);
            else if (is_nan(usual, index) ? !is_nan(other, index) : repeatable)
                dependent.add(index);
        }
    }

private:
    std::shared_ptr<const Array> output_after(const RunOptions& options, std::size_t output) {
        program_.run(options);
        return context_.runner.read_output(output);
    }

    const DiagnosisContext& context_;
    Device::Loaded program_;
};

void explain_output(LeftoverTrial& trial, const DiagnosisContext& context, SecondOpinion& opinion,
                    std::size_t output, bool repeatable, Findings& findings) {
    const View& view = context.planned().outputs[output];
    const std::string& buffer = context.planned().buffers[view.buffer].name;
    const auto evidence = [&](const ElementCount& found, std::string_view what) {
        return fmt::format("{} of the {} elements of '{}' {}; the first is element {}", found.count,
                           element_count(view.shape), view.name, what, found.first);
    };
    const auto report = [&](const char* cause, const ElementCount& found, std::string_view what) {
        const auto use =
            std::string_view(cause) == cause::unwritten_output ? BufferUse::write : BufferUse::read;
        if (found.count > 0)
            findings.emplace(view.name,
                             diagnosis_of(cause, evidence(found, what), opinion.line_using(buffer, use)));
    };
    ElementCount unwritten;
    ElementCount dependent;
    trial.compare({.poison = other_byte}, output, repeatable, unwritten, dependent);
    report(cause::unwritten_output, unwritten, "keep whatever the buffer held, under two different fills");
    report(cause::reads_uninitialised, dependent, "change with what memory held before the kernel wrote it");
    ElementCount beyond;
    trial.compare({.guard = other_byte}, output, repeatable, unwritten, beyond);
    // The emulator checks each access, and so has no guard zones. It fills the threads' own memory instead.
    if (!context.sees_accesses())
        report(cause::out_of_bounds, beyond,
               "change with the bytes just outside the buffers, so the kernel reads there");
    else if (beyond.count > 0)
        findings.emplace(
            view.name,
            Diagnosis{
                cause::reads_uninitialised,
                evidence(beyond, "change with what shared memory and local variables held at the start"),
                advice::on_unset_memory});
}

}  // namespace

Findings vary_leftovers(const DiagnosisContext& context, SecondOpinion& opinion) {
    LeftoverTrial trial(context);
    const RunOptions changed{.poison = other_byte, .guard = other_byte};
    const Digest usual = trial.fingerprint_after({});
    const Digest other = trial.fingerprint_after(changed);
    if (usual == other) return {};
    // Run-to-run variation must not be taken for an effect of the fill.
    bool repeatable =
        std::ranges::none_of(context.rows, [](const Row& row) { return row.deterministic == false; });
    for (int run = 0; repeatable && run < confirming_runs; ++run)
        repeatable = trial.fingerprint_after({}) == usual && trial.fingerprint_after(changed) == other;
    Findings findings;
    for (const std::size_t output : context.planned().outputs_of())
        explain_output(trial, context, opinion, output, repeatable, findings);
    return findings;
}

}  // namespace flagsweep
