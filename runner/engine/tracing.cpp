#include "engine/tracing.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/mapped_memory.hpp"
#include "model/row.hpp"
#include "toolchain/source/files.hpp"
#include "toolchain/variant_options.hpp"

namespace flagsweep {
namespace {

StoredOutput stored_output(const Case& planned, const Output& output) {
    const Buffer& buffer = planned.buffers[output.buffer];
    const std::size_t count = is_plain(buffer.shape, buffer.layout)
                                  ? element_count(output.shape)
                                  : stored_elements(buffer.shape, buffer.layout);
    const bool has_gaps = output.stride != 0;
    return {output.name,
            output.buffer,
            output.type,
            count,
            output.offset,
            has_gaps ? output.stride : traits(output.type).bytes,
            has_gaps ? output.run : 1};
}

struct TracedBuild {
    Program program;
    std::string why_unmarked;  // empty if the math library's calls are marked
    bool has_marks = false;
};

TracedBuild build_for_tracing(Builds& builds, const Case& planned, const Variant& variant) {
    try {
        const Build build = builds.for_tracing(planned, variant);
        return {builds.take(build), "", build.marks_calls};
    } catch (const VariantFailure& failure) {
        // A wrapper cannot stand wherever a function can.
        return {builds.take({.planned = &planned, .variant = &variant, .for_emulator = true}),
                failure.what()};
    }
}

void note_unmarked_calls(const Case& planned, const TracedBuild& build, TraceReport& report) {
    constexpr std::string_view gap = "the shadow may miss the errors of functions such as exp";
    if (planned.kernel->files.front().compiler == Compiler::ptx && !build.has_marks &&
        !report.outputs.empty())
        report.notes.push_back(fmt::format("{}, since PTX does not name them", gap));
    for (OutputTrace& output : report.outputs)
        if (!build.why_unmarked.empty())
            output.notes.push_back(
                fmt::format("{}, whose calls could not be marked: {}", gap, build.why_unmarked));
}

}  // namespace

TraceReport trace_case(Session& session, Device* device, const Case& planned, const Variant& variant,
                       TraceGoal goal, double budget_s) {
    TraceRequest request{.goal = goal, .budget_s = budget_s};
    for (const Output& output : planned.outputs) request.outputs.push_back(stored_output(planned, output));
    const auto trace_on = [&](Device& emulator) {
        const TracedBuild build = build_for_tracing(session.builds(), planned, variant);
        const std::shared_lock busy(session.store().processor);
        TraceReport report = Device::Loaded(emulator, build.program).trace(request);
        emulator.take_output();
        note_unmarked_calls(planned, build, report);
        return report;
    };
    if (device != nullptr && device->info().abilities.sees_accesses) return trace_on(*device);
    std::uint64_t bytes = 0;
    for (const DeviceBuffer& buffer : planned.workload.buffers) bytes += buffer.bytes;
    // The sweep's own copies and references need the rest.
    if (bytes > host_memory_bytes() / 8)
        throw VariantFailure(Status::unsupported, "the buffers take more than an eighth of the host's memory",
                             Fault::machine);
    try {
        Device emulator("emulator", budget_s);
        emulator.use(CaseData(session.store(), planned).setup(planned, false));
        return trace_on(emulator);
    } catch (const MachineError& error) {
        // It says nothing about the device that the sweep runs on.
        throw VariantFailure(Status::unsupported, error.what(), Fault::machine);
    }
}

Variant without_approximations(const Case& planned, const Variant& variant) {
    const MathFlags precise{.fmad = variant.flags.fmad};
    const bool is_given = planned.kernel->files.front().compiler == Compiler::ptx;
    return is_given || variant.flags == precise ? variant : with_flags(variant, precise);
}

std::optional<UsersFile> users_file(const Case& planned, const std::string& traced_path) {
    if (traced_path.empty()) return std::nullopt;
    const auto full = [](const std::string& path) { return tidy_path(std::filesystem::absolute(path)); };
    for (const SourceSnapshot& source : planned.kernel->files)
        for (auto& [path, text] : SourceFiles::unpack(source, {}).texts)
            if (full(path) == full(traced_path)) return UsersFile{path, std::move(text)};
    return std::nullopt;
}

TrueValues shadow_values(const Case& planned, const Output& output, const OutputTrace& traced) {
    const Buffer& buffer = planned.buffers[output.buffer];
    const StoredOutput stored = stored_output(planned, output);
    const auto array_of = [&](const std::vector<double>& values) {
        if (values.empty()) return Array();
        MappedMemory memory(values.size() * sizeof(double));
        auto* elements = reinterpret_cast<double*>(memory.bytes().data());
        std::ranges::copy(values, elements);
        // Pointers read as 0, as they do in the output itself.
        for (const Relocation& pointer : planned.workload.buffers[output.buffer].pointers) {
            const std::size_t first =
                (std::max(pointer.at, stored.offset) - stored.offset) / stored.stride * stored.run;
            for (std::size_t at = first; at < stored.count && stored.byte_of(at) < pointer.at + sizeof(void*);
                 ++at)
                if (stored.byte_of(at) >= pointer.at) elements[at] = 0;
        }
        return from_storage(std::move(memory), ElementType::f64, output.shape,
                            is_plain(buffer.shape, buffer.layout) ? Layout() : buffer.layout);
    };
    return {array_of(traced.high), array_of(traced.low),
            fmt::format("shadow ({}{})", output.type == ElementType::f64 ? "double-double" : "f64",
                        traced.notes.empty() ? "" : partial_shadow)};
}

}  // namespace flagsweep
