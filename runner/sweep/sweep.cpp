#include "sweep/sweep.hpp"

#include <fmt/chrono.h>

#include <algorithm>

#include "backend/gpu/gpu.hpp"
#include "process/parallel.hpp"
#include "sweep/environment.hpp"

namespace flagsweep {

Sweep::Sweep(const Config& config, const Plan& plan, SweepOptions options, Device& device,
             const Results& earlier)
    : config_(config),
      options_(std::move(options)),
      device_(device),
      record_{.started = fmt::format("{:%FT%TZ}", fmt::gmtime(std::time(nullptr))),
              .config_path = config.path,
              .config_text = config.text,
              .settings = config.settings,
              .environment = describe_environment(device.info())} {
    std::map<Digest, std::size_t> first_with_inputs;
    std::multimap<std::size_t, CaseTasks> by_inputs;
    for (const Case& planned : plan.cases) {
        std::vector<Task> tasks = tasks_of(planned);
        for (const Task& task : tasks) record_.keys.push_back(task.key);
        if (!is_selected(planned, options_.kernels)) continue;
        for (Task& task : tasks) {
            task.wanted = !still_holds(earlier, task.key);
            ++(task.wanted ? to_measure_ : kept_);
        }
        if (std::ranges::none_of(tasks, &Task::wanted)) continue;
        std::erase_if(tasks, [&](const Task& task) {
            return !task.wanted &&
                   (task.variant == nullptr || task.variant != planned.kernel->variants.data());
        });
        const std::size_t place =
            first_with_inputs.try_emplace(inputs_identity(planned), by_inputs.size()).first->second;
        by_inputs.emplace(place, CaseTasks{&planned, std::move(tasks)});
    }
    for (auto& [place, tasks] : by_inputs) work_.push_back(std::move(tasks));
}

bool Sweep::can_run(const std::string& library, const Case& planned) {
    if (runs_on_host(library)) return true;
    // Leaving out a gated row, or all of a case's rows, would pass a run that checked nothing.
    if (std::ranges::count(planned.kernel->gate, library) > 0 ||
        (!planned.kernel->source && std::ranges::none_of(planned.libraries, runs_on_host)))
        return true;
    // Where it was asked for by name, a missing cuBLAS is a failed row.
    if (!device_.is_emulated() && (planned.libraries_named || !cublas_library().empty())) return true;
    if (notes_.empty() && (planned.libraries_named || !device_.is_emulated()))
        notes_.emplace_back(device_.is_emulated() ? "cuBLAS needs a GPU, so its rows are left out"
                                                  : "cuBLAS is not installed, so its rows are left out");
    return false;
}

std::vector<Sweep::Task> Sweep::tasks_of(const Case& planned) {
    const Digest identity = case_identity(planned, config_.run, record_.environment);
    std::vector<Task> tasks;
    for (const Variant& variant : planned.kernel->variants)
        tasks.push_back({.key = short_id('k', chain(identity, wire::pack(variant.label, variant.options))),
                         .variant = &variant});
    for (const std::string& library : planned.libraries) {
        if (!can_run(library, planned)) continue;
        const std::string release = runs_on_host(library) ? "" : cublas_library().string();
        tasks.push_back({.key = short_id('k', chain(identity, library + release)), .library = library});
    }
    return tasks;
}

bool Sweep::still_holds(const Results& earlier, const std::string& key) const {
    const auto found = earlier.rows_by_key.find(key);
    if (options_.fresh || found == earlier.rows_by_key.end()) return false;
    // A failure may have been the machine's, so it is tried again.
    return std::ranges::none_of(found->second, [&](const Row& row) {
        return row.failed() ||
               (!options_.outputs_folder.empty() &&
                !std::filesystem::exists(saved_output_path(options_.outputs_folder, row.result_id)));
    });
}

void Sweep::run(const Examiner& examine, const std::function<void(const std::string&, Outcome)>& finished) {
    CompilePool pool(thread_count(), config_.run.timeout_s);
    Builds builds(pool, device_.info());
    for (const auto& [planned, tasks] : work_) {
        if (planned->needs_promotion()) builds.expect({planned, &planned->kernel->variants.front(), true});
        for (const Task& task : tasks) {
            if (task.variant != nullptr) builds.expect({planned, task.variant});
        }
    }
    HostData data(config_.seed);
    Workbench bench{config_.run, options_.outputs_folder, device_, pool, builds, data};
    for (const auto& [planned, tasks] : work_) {
        CaseRows rows(*planned, bench, examine);
        for (const Task& task : tasks) {
            Outcome outcome =
                task.variant != nullptr ? rows.of_variant(*task.variant) : rows.of_library(task.library);
            if (task.wanted) finished(task.key, std::move(outcome));
        }
    }
}

}  // namespace flagsweep
