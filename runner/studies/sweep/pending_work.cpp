#include "studies/sweep/pending_work.hpp"

#include <fmt/chrono.h>

#include <algorithm>
#include <set>

#include "backend/gpu/gpu.hpp"
#include "backend/gpu/settings.hpp"
#include "base/phases.hpp"
#include "base/wire.hpp"
#include "engine/host_data.hpp"
#include "engine/judge.hpp"
#include "engine/memory.hpp"
#include "studies/sweep/environment.hpp"
#include "studies/sweep/saved_outputs.hpp"
#include "toolchain/cache/toolchain.hpp"
#include "toolchain/nvcc/installation.hpp"

namespace flagsweep {
namespace {

/// Cases with the same inputs stay together. Small ones go first, since they leave the cores to the
/// compilers, which are busiest at the start; a large one needs the cores itself, to make, copy and judge its
/// data.
std::vector<CaseTasks> in_running_order(std::vector<CaseTasks> work) {
    constexpr std::uint64_t least_large_bytes = std::uint64_t{16} << 20;
    using Rank = std::pair<bool, std::size_t>;
    std::map<Digest, Rank> by_inputs;
    std::multimap<Rank, CaseTasks> ranked;
    for (CaseTasks& listed : work) {
        const Rank own{memory_need(*listed.planned).buffers >= least_large_bytes, ranked.size()};
        const Rank rank = by_inputs.try_emplace(inputs_identity(*listed.planned), own).first->second;
        ranked.emplace(rank, std::move(listed));
    }
    work.clear();
    for (auto& [rank, listed] : ranked) work.push_back(std::move(listed));
    return work;
}

class WorkFinder {
public:
    WorkFinder(const Config& config, const SweepOptions& options, const DeviceInfo& device, Journal& journal,
               ProgramIds& programs)
        : settings_(config.run),
          options_(options),
          abilities_(device.abilities),
          journal_(journal),
          programs_(programs),
          pending_{.record = {.started = fmt::format("{:%FT%TZ}", fmt::gmtime(std::time(nullptr))),
                              .config_path = config.path,
                              .config_text = config.text,
                              .settings = config.settings,
                              .environment = describe_environment(device),
                              .shard = options.shard ? to_string(*options.shard) : ""}},
          on_device_(environment_identity(pending_.record.environment, false)),
          on_host_(environment_identity(pending_.record.environment, true)) {}

    PendingWork make(const Plan& plan) {
        const auto uses_nvcc = [](const Case& each) {
            return !each.kernel->files.empty() && each.kernel->files.front().compiler == Compiler::nvcc;
        };
        // No key holds it, since a row is kept only while its program is the same.
        if (std::ranges::any_of(plan.cases, uses_nvcc))
            pending_.record.environment.emplace_back("nvcc", nvcc_version());
        const std::vector<std::size_t> own = list_cases(plan);
        journal_.recall(pending_.record.keys);
        withdraw_stale_rows();
        if (!options_.outputs_folder.empty()) remove_damaged_outputs(options_.outputs_folder);
        if (abilities_.keeps_time)
            std::ranges::copy(notes_on_cuda_settings(), std::back_inserter(pending_.notes));
        if (options_.fresh) pending_.record.fresh_from_line = start_of_fresh_rows();
        for (const std::size_t index : own) {
            if (keep_what_holds(cases_[index])) pending_.work.push_back(std::move(cases_[index]));
        }
        pending_.work = in_running_order(std::move(pending_.work));
        return std::move(pending_);
    }

private:
    /// Records every case, and gives those that are this run's.
    std::vector<std::size_t> list_cases(const Plan& plan) {
        RunRecord& record = pending_.record;
        std::vector<std::size_t> own;
        std::set<const Sources*> kernels;
        std::size_t dealt = 0;
        for (const Case& planned : plan.cases) {
            std::vector<Task> tasks = tasks_of(planned);
            const bool selected = is_selected(planned, options_.kernels);
            record.cases.push_back({planned.name, inputs_id(planned, settings_), tasks.size(), selected});
            for (const Task& task : tasks) record.keys.push_back(task.key);
            if (kernels.insert(planned.kernel.get()).second) {
                for (const std::string& label : planned.kernel->gate)
                    record.gates.emplace_back(planned.kernel->name, label);
            }
            if (selected && options_.shard.value_or(Shard{}).has(dealt++)) own.push_back(cases_.size());
            cases_.push_back({&planned, std::move(tasks)});
        }
        return own;
    }

    std::vector<Task> tasks_of(const Case& planned) {
        const Digest identity = case_identity(planned, settings_);
        const auto key = [&](Digest environment, const std::string& own) {
            return short_id('k', chain(chain(identity, environment), own));
        };
        std::vector<Task> tasks;
        for (const Variant& variant : planned.kernel->variants)
            tasks.push_back({key(on_device_, wire::pack(variant.label, variant.options)), &variant});
        for (const std::string& library : planned.libraries) {
            if (!can_run(library, planned)) continue;
            tasks.push_back({.key = runs_on_host(library)
                                        ? key(on_host_, library)
                                        : key(on_device_, library + cublas_library().string()),
                             .library = &library});
        }
        return tasks;
    }

    bool can_run(const std::string& library, const Case& planned) {
        if (runs_on_host(library) || library == perturbed_library) return true;
        // Leaving out a gated row, or all of a case's rows, would pass a run that checked nothing.
        if (std::ranges::count(planned.kernel->gate, library) > 0 ||
            (planned.kernel->files.empty() && std::ranges::none_of(planned.libraries, runs_on_host)))
            return true;
        // Where it was asked for by name, a missing cuBLAS is a failed row.
        if (abilities_.has_cublas && (planned.libraries_named || !cublas_library().empty())) return true;
        if (pending_.notes.empty() && (planned.libraries_named || abilities_.has_cublas))
            pending_.notes.emplace_back(!abilities_.has_cublas
                                            ? "cuBLAS needs a GPU, so its rows are left out"
                                            : "cuBLAS is not installed, so its rows are left out");
        return false;
    }

    const Provenance& provenance(const std::string& key) const {
        return journal_.results().provenance.at(key);
    }

    /// Null if the key has none, or they were withdrawn.
    const std::vector<Row>* stored(const std::string& key) const {
        const auto found = journal_.results().rows_by_key.find(key);
        return found == journal_.results().rows_by_key.end() || withdrawn_.contains(key) ? nullptr
                                                                                         : &found->second;
    }

    bool was_stored_from(std::size_t line, const std::string& key) const {
        return stored(key) != nullptr && provenance(key).line >= line;
    }

    /// The tables show the rows of cases that this run leaves alone, so those are checked too. Baselines go
    /// first, since one that has changed spares compiling the rest of its case here.
    void withdraw_stale_rows() {
        withdraw_changed_programs(true);
        withdraw_changed_programs(false);
        for (const CaseTasks& listed : cases_) withdraw_orphans(listed);
        pending_.record.withdrawn.assign(withdrawn_.begin(), withdrawn_.end());
    }

    void withdraw_changed_programs(bool of_baselines) {
        std::vector<std::pair<const CaseTasks*, const Task*>> asked;
        for (const CaseTasks& listed : cases_) {
            for (const Task& task : listed.tasks) {
                if (task.variant != nullptr && (&task == &listed.tasks.front()) == of_baselines &&
                    stored(task.key) != nullptr)
                    asked.emplace_back(&listed, &task);
            }
        }
        for (std::size_t index = 0, ahead = 0; index < asked.size(); ++index) {
            for (; ahead < std::min(asked.size(), index + most_builds_ahead / 2); ++ahead)
                programs_.expect(*asked[ahead].first->planned, *asked[ahead].second->variant);
            const auto [listed, task] = asked[index];
            if (programs_.of(*listed->planned, *task->variant, *stored(task->key)) ==
                provenance(task->key).program)
                continue;
            withdrawn_.insert(task->key);
            if (!of_baselines) continue;
            for (const Task& compared : listed->tasks) withdrawn_.insert(compared.key);
        }
    }

    /// Rows that were copied from another variant's stand only beside those, which hold the diagnoses.
    void withdraw_orphans(const CaseTasks& listed) {
        std::set<std::pair<std::string_view, std::string_view>> earlier;
        for (const Task& task : listed.tasks) {
            if (stored(task.key) == nullptr) continue;
            const Row& row = stored(task.key)->front();
            if (row.measured_as.empty())
                earlier.emplace(row.variant, row.code_id);
            else if (!earlier.contains({row.measured_as, row.code_id}))
                withdrawn_.insert(task.key);
        }
    }

    /// The same command goes on with a --fresh run that was stopped; after a finished one it starts over.
    std::size_t start_of_fresh_rows() {
        const auto& last = journal_.results().run;
        const RunRecord& record = pending_.record;
        pending_.resumes_fresh =
            last && last->fresh_from_line && last->keys == record.keys && last->shard == record.shard &&
            std::ranges::equal(last->cases, record.cases, {}, &CaseRecord::selected, &CaseRecord::selected) &&
            !std::ranges::all_of(own_keys(record), [&](const std::string& key) {
                return was_stored_from(*last->fresh_from_line, key);
            });
        return pending_.resumes_fresh ? *last->fresh_from_line : journal_.lines_at_opening() + 1;
    }

    bool still_holds(const Row& row, const std::string& key) const {
        if (row.fault == Fault::machine) return false;
        if (row.failed() && provenance(key).timeouts_s != timeouts_of(settings_)) return false;
        return options_.outputs_folder.empty() || row.result_id.empty() ||
               std::filesystem::exists(saved_output_path(options_.outputs_folder, row.result_id));
    }

    /// Returns whether anything is left to measure.
    bool keep_what_holds(CaseTasks& listed) {
        std::size_t oldest_line = pending_.record.fresh_from_line.value_or(0);
        std::size_t left = 0;
        for (Task& task : listed.tasks) {
            if (was_stored_from(oldest_line, task.key)) {
                const std::vector<Row>& rows = *stored(task.key);
                if (std::ranges::all_of(rows, [&](const Row& row) { return still_holds(row, task.key); }))
                    task.kept = &rows;
            }
            left += task.kept == nullptr ? 1 : 0;
            // The others were compared with the baseline, so none may be older than its rows.
            if (task.variant != nullptr && &task == &listed.tasks.front())
                oldest_line = task.kept != nullptr ? provenance(task.key).line : SIZE_MAX;
        }
        pending_.to_measure += left;
        pending_.kept += listed.tasks.size() - left;
        return left > 0;
    }

    const RunSettings& settings_;
    const SweepOptions& options_;
    Abilities abilities_;
    Journal& journal_;
    ProgramIds& programs_;
    std::vector<CaseTasks> cases_;  // all, whether this run takes them on or not
    std::set<std::string> withdrawn_;
    PendingWork pending_;
    Digest on_device_;
    Digest on_host_;
};

}  // namespace

PendingWork find_pending_work(const Config& config, const Plan& plan, const SweepOptions& options,
                              const DeviceInfo& device, Journal& journal, ProgramIds& programs) {
    const PhaseTimer timer(Phase::reading_journal);
    return WorkFinder(config, options, device, journal, programs).make(plan);
}

std::string inputs_id(const Case& planned, const RunSettings& settings) {
    Digest identity = chain(case_identity(planned, settings), wire::pack(planned.libraries));
    for (const SourceSnapshot& source : planned.kernel->files) identity = chain(identity, source.digest);
    for (const Variant& variant : planned.kernel->variants)
        identity = chain(identity,
                         wire::pack(variant.label, variant.options, digest_of_named_files(variant.options)));
    return short_id('i', identity);
}

std::vector<double> timeouts_of(const RunSettings& settings) {
    return {settings.timeout_s, settings.reference_timeout_s};
}

}  // namespace flagsweep
