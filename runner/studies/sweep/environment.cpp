#include "studies/sweep/environment.hpp"

#include <fmt/format.h>

#include <fstream>

#include "backend/gpu/settings.hpp"
#include "base/files.hpp"
#include "base/parallel.hpp"
#include "base/text.hpp"
#include "base/version.hpp"
#include "base/wire.hpp"
#include "reference/blas.hpp"
#include "toolchain/cache/toolchain.hpp"

namespace flagsweep {
namespace {

/// Field by field, since a struct's padding holds arbitrary bytes.
std::string describe_workload(const Workload& workload) {
    std::string bytes = wire::pack(workload.steps, workload.swaps);
    for (const DeviceBuffer& buffer : workload.buffers)
        bytes += wire::pack(buffer.name, buffer.role, buffer.symbol, buffer.pointers);
    for (const Launch& launch : workload.launches) {
        bytes += wire::pack(launch.module, launch.entry, launch.grid, launch.block,
                            launch.dynamic_shared_bytes, launch.copy.value_or(Copy{}));
        for (const Parameter& parameter : launch.parameters)
            bytes += wire::pack(parameter.type, parameter.bytes, parameter.later_bytes, parameter.pointers);
    }
    return bytes;
}

}  // namespace

std::string processor_name() {
    static const std::string name = [] {
        std::ifstream info("/proc/cpuinfo");
        for (std::string line; std::getline(info, line);) {
            if (line.starts_with("model name")) return std::string(trim(line.substr(line.find(':') + 1)));
        }
        return std::string("CPU");
    }();
    return name;
}

NamedTexts describe_environment(const DeviceInfo& device) {
    NamedTexts environment{{"flagsweep", std::string(version())},
                           {"build", short_id('b', file_digest("/proc/self/exe", {}))},
                           {"backend", device.backend},
                           {"device", device.name},
                           {"architecture", fmt::format("sm_{}", device.architecture)},
                           {"driver", device.driver},
                           {"nvrtc", nvrtc_info().version},
                           {"toolchain", short_id('t', toolchain_digest())},
                           {"blis", blis_description()},
                           {"processor", processor_name()},
                           {"threads", std::to_string(thread_count())}};
    if (const auto overrides = cublas_overrides(); !overrides.empty())
        environment.emplace_back("ignored_by_cublas", fmt::to_string(fmt::join(overrides, " ")));
    if (const auto settings = cuda_settings_in_force(); !settings.empty() && device.abilities.keeps_time)
        environment.emplace_back("cuda_settings", fmt::to_string(fmt::join(settings, " ")));
    return environment;
}

Digest environment_identity(const NamedTexts& environment, bool on_host) {
    if (on_host) return digest_of(wire::pack(environment));
    Digest identity;
    for (const auto& [name, value] : environment) {
        if (name == "processor" || name == "threads") continue;
        // BLIS's version is followed by the processor's family.
        identity = chain(chain(identity, name), name == "blis" ? value.substr(0, value.find(' ')) : value);
    }
    return identity;
}

Digest case_identity(const Case& planned, const RunSettings& settings) {
    const Sources& kernel = *planned.kernel;
    std::string bytes =
        wire::pack(settings.determinism_runs, settings.cold_l2, settings.timing_precision,
                   settings.timing_budget_s, planned.name, planned.axes, planned.flops.value_or(0),
                   planned.bytes.value_or(0), describe_workload(planned.workload));
    if (!kernel.variants.empty()) bytes += wire::pack(kernel.variants.front().options);
    if (settings.diagnosis_budget_s) bytes += wire::pack(*settings.diagnosis_budget_s);
    for (const ModuleSpec& module : planned.modules) bytes += wire::pack(module.defines);
    for (const Buffer& buffer : planned.buffers)
        bytes += wire::pack(buffer.type, buffer.shape, buffer.initial.identity, buffer.recorded.identity,
                            buffer.rounding, buffer.layout.column_major, buffer.layout.leading_dimension,
                            buffer.layout.lanes);
    for (const Output& output : planned.outputs)
        bytes += wire::pack(output.name, output.buffer, output.type, output.shape, output.offset,
                            output.stride, output.tolerance.limits, output.tolerance.deterministic,
                            output.tolerance.element.value_or(ElementTolerance{-1, -1}), output.is_promoted(),
                            output.reference ? output.reference->identity : Digest{});
    return digest_of(bytes);
}

}  // namespace flagsweep
