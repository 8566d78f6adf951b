#include "engine/builds.hpp"

#include <algorithm>

#include "base/phases.hpp"
#include "base/status.hpp"
#include "base/wire.hpp"
#include "toolchain/marked_calls.hpp"
#include "toolchain/promote/layout.hpp"
#include "toolchain/ptx/given.hpp"
#include "toolchain/toolchain.hpp"
#include "toolchain/variant_options.hpp"

namespace flagsweep {
namespace {

constexpr std::size_t jobs_remembered = 4 * most_builds_ahead;

}  // namespace

CompileRequest Builds::request_for(const Build& build, std::size_t module) const {
    const Case& planned = *build.planned;
    CompileRequest request{
        .source = planned.kernel->files[planned.modules[module].file],
        .defines = planned.modules[module].defines,
        .options = build.promote ? precise_variant(*build.variant).options : build.variant->options,
        .entries = planned.modules[module].entries,
        .symbols = planned.modules[module].symbols,
        .architecture = build.for_emulator ? emulated_architecture : device_.architecture,
        .line_info = build.for_emulator || device_.abilities.sees_accesses,
        .promote = build.promote,
        .ptx_only = build.marks_calls,
        .marks_calls = build.marks_calls};
    if (build.marks_calls) prefer_study_ptx(request, marked_calls_option);
    return request;
}

Build Builds::for_tracing(const Case& planned, const Variant& variant) {
    const auto has_calls = [&](const ModuleSpec& module) {
        const SourceSnapshot& file = planned.kernel->files[module.file];
        if (file.compiler == Compiler::ptx) {
            CompileRequest request{.source = file, .options = variant.options};
            return prefer_study_ptx(request, marked_calls_option);
        }
        // On a GPU it takes a compilation of its own anyway.
        if (!device_.abilities.sees_accesses) return true;
        if (std::ranges::any_of(variant.options, may_name_math_function) ||
            std::ranges::any_of(module.defines, may_name_math_function, &Defines::value_type::second))
            return true;
        const std::lock_guard lock(mutex_);
        const auto [known, is_new] = calls_math_.try_emplace(file.digest);
        if (is_new) known->second = may_call_math_library(file);
        return known->second;
    };
    return {&planned, &variant, false, true, std::ranges::any_of(planned.modules, has_calls)};
}

std::shared_future<Module> Builds::once(Digest key,
                                        const std::function<std::shared_future<Module>()>& start) {
    const std::lock_guard lock(mutex_);
    if (const auto found = jobs_.find(key); found != jobs_.end()) return found->second;
    if (oldest_first_.size() == jobs_remembered) {
        jobs_.erase(oldest_first_.front());
        oldest_first_.pop_front();
    }
    oldest_first_.push_back(key);
    return jobs_[key] = start();
}

std::shared_future<Module> Builds::compile(const CompileRequest& request, Urgency urgency) {
    return once(digest_of(request), [&] { return pool_.compile(request, true, urgency); });
}

std::shared_future<Module> Builds::argument_check(const Build& build, std::size_t module, Urgency urgency) {
    const Case& planned = *build.planned;
    // Math flags cannot change a signature, so one check serves them all. Other options may, and so may
    // the PTX that is given for a flag.
    const bool is_given = planned.kernel->files.front().compiler == Compiler::ptx;
    const Variant precise = is_given ? *build.variant : precise_variant(*build.variant);
    const CompileRequest request =
        request_for({&planned, &precise, build.promote, build.for_emulator}, module);
    std::vector<Launch> launches;
    Digest key = chain(digest_of(request), "arguments");
    for (const Launch& launch : (build.promote ? planned.promoted : planned.workload).launches) {
        if (launch.copy || launch.module != module) continue;
        launches.push_back(launch);
        key = chain(key, launch.entry);
        for (const Parameter& parameter : launch.parameters)
            key = chain(key, wire::pack(parameter.name, parameter.kind, parameter.type, parameter.is_untyped,
                                        parameter.bytes.size()));
    }
    if (!build.promote)
        return once(key, [&] { return pool_.check_arguments(request, launches, {}, urgency); });
    // Whether widening is faithful depends on the case's buffers and values too.
    return once(chain(key, wire::pack(planned.kernel->name, planned.name)), [&] {
        return pool_.check_arguments(
            request, launches,
            [module, real = planned.workload, wide = planned.promoted](const CompileRequest& asked,
                                                                       const Signatures& signatures) {
                check_widening(asked, signatures.layouts, module, real, wide);
            },
            urgency);
    });
}

/// Each module's compilation, followed by its argument check if it has one.
std::vector<std::shared_future<Module>> Builds::start(const Build& build, Urgency urgency) {
    std::vector<std::shared_future<Module>> jobs;
    for (std::size_t module = 0; module < build.planned->modules.size(); ++module) {
        jobs.push_back(compile(request_for(build, module), urgency));
        if (!build.marks_calls) jobs.push_back(argument_check(build, module, urgency));
    }
    return jobs;
}

void Builds::expect(const Build& build, Urgency urgency) { start(build, urgency); }

bool Builds::is_ready(const Build& build, Clock::time_point by) {
    const PhaseTimer timer(Phase::awaiting_compiler);
    return std::ranges::all_of(start(build, Urgency::next), [&](const std::shared_future<Module>& job) {
        return job.wait_until(by) == std::future_status::ready;
    });
}

Program Builds::take(const Build& build) {
    const PhaseTimer timer(Phase::awaiting_compiler);
    Program program;
    const auto jobs = start(build, Urgency::next);
    for (auto job = jobs.begin(); job != jobs.end();) {
        try {
            program.modules.push_back(job++->get());
        } catch (const VariantFailure& failure) {
            throw with_advice_on_compiler(failure, build.planned->kernel->files.front().compiler);
        }
        if (!build.marks_calls) job++->get();
    }
    return program;
}

std::string code_id(const Program& program) {
    Digest digest;
    for (const Module& module : program.modules) digest = chain(digest, module.code);
    return short_id('c', digest);
}

}  // namespace flagsweep
