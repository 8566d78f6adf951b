#include "studies/sweep/sweep.hpp"

#include <algorithm>
#include <atomic>

#include "base/parallel.hpp"
#include "base/phases.hpp"
#include "engine/memory.hpp"
#include "engine/tracing.hpp"
#include "studies/sweep/case_queue.hpp"
#include "studies/sweep/case_rows.hpp"

namespace flagsweep {
namespace {

/// Keeps the compilers some way ahead of each device.
class BuildsAhead {
public:
    BuildsAhead(const std::vector<CaseTasks>& work, Builds& builds, std::size_t devices, bool searches)
        : builds_(builds), distance_(std::max<std::size_t>(most_builds_ahead / devices, 1)) {
        std::set<const Sources*> kernels;
        for (const auto& [planned, tasks] : work) {
            case_starts_.push_back(wanted_.size());
            // Whether a kernel's later cases are searched for bugs depends on the time that is left. Beside a
            // GPU, a search asks for its own build.
            if (!planned->kernel->files.empty() &&
                ((searches && kernels.insert(planned->kernel.get()).second) || planned->needs_shadow()))
                wanted_.push_back(builds.for_tracing(
                    *planned, traced_.emplace_back(without_approximations(*planned, planned->baseline()))));
            if (planned->needs_promotion()) wanted_.push_back({planned, &planned->baseline(), true});
            for (const Task& task : tasks) {
                if (task.variant != nullptr && task.kept == nullptr)
                    wanted_.push_back({planned, task.variant});
            }
        }
        started_.resize(wanted_.size());
    }

    /// For a device that has taken `done` builds of this case.
    void advance(std::size_t case_index, std::size_t done) {
        const PhaseTimer timer(Phase::awaiting_compiler);
        const std::lock_guard lock(mutex_);
        const std::size_t first = case_starts_[case_index] + done;
        for (std::size_t place = first; place < std::min(first + distance_, wanted_.size()); ++place) {
            if (std::exchange(started_[place], 1) == 0) builds_.expect(wanted_[place]);
        }
    }

private:
    Builds& builds_;
    std::size_t distance_;
    std::deque<Variant> traced_;
    std::vector<Build> wanted_;
    std::vector<std::size_t> case_starts_;
    std::vector<char> started_;
    std::mutex mutex_;
};

class Sweep {
public:
    Sweep(Session& session, const PendingWork& pending, std::filesystem::path outputs_folder,
          ResultWriter& writer)
        : session_(session),
          work_(pending.work),
          outputs_folder_(std::move(outputs_folder)),
          devices_(session.devices()),
          writer_(writer),
          programs_(session),
          ahead_(work_, session.builds(), devices_.size(),
                 session.settings().diagnosis_budget_s != 0 && session.device_info().abilities.sees_accesses),
          queue_(work_, session.store()),
          searches_(session) {}

    void run() {
        {
            std::vector<std::jthread> others;
            for (std::size_t index = 1; index < devices_.size(); ++index)
                others.emplace_back([this, index] { serve(devices_[index]); });
            serve(devices_.front());
        }
        if (failure_) std::rethrow_exception(failure_);
    }

private:
    void warn_once(const std::string& text) {
        const std::lock_guard lock(warnings_mutex_);
        if (warnings_.insert(text).second) writer_.say("warning: " + text);
    }

    void serve(Device& device) {
        std::optional<CaseQueue::Ticket> ticket;
        KnownResults known;
        try {
            // Beside others, a device that cannot be opened must not take a case with it.
            if (devices_.size() > 1) device.await_opening();
            while (!stopping_ && (ticket = queue_.next(std::exchange(ticket, {})))) {
                known = measure_case(ticket->index, device, std::move(known));
                session_.end_head_start(work_[ticket->index].planned);
            }
        } catch (const DeviceLost& lost) {
            if (devices_.size() > 1) warn_once(lost.what());
            keep_failure();
        } catch (...) {
            stopping_ = true;
            keep_failure();
        }
        queue_.give_back(std::move(ticket));
        device.close();
    }

    KnownResults measure_case(std::size_t index, Device& device, KnownResults earlier) {
        const auto& [planned, tasks] = work_[index];
        CaseRows rows(session_, device, *planned, outputs_folder_, searches_, std::move(earlier));
        std::size_t builds_taken = 0;
        const auto start = [&](const Task& task) {
            if (task.variant == nullptr || task.kept != nullptr) return false;
            ahead_.advance(index, builds_taken);
            if (!rows.start(*task.variant)) return false;
            ++builds_taken;
            return true;
        };
        for (auto task = tasks.begin(), unstarted = task; task != tasks.end() && !stopping_; ++task) {
            if (task->kept != nullptr) {
                rows.note_stored(*task->kept, true);
                continue;
            }
            if (unstarted <= task) {
                search_ahead(index);
                unstarted = std::find_if_not(task, tasks.end(), start);
                search_ahead(index);  // more cases may have their inputs by now
            }
            Outcome outcome = task->variant != nullptr ? rows.take() : rows.of_library(*task->library);
            for (const std::string& note : outcome.build_notes) warn_once(note);
            RowsRecord record{
                .key = task->key, .rows = std::move(outcome.rows), .printed = std::move(outcome.printed)};
            if (task->variant != nullptr)
                record.program = programs_.of(*planned, *task->variant, record.rows);
            rows.note_stored(writer_.record(std::move(record)), false);
        }
        return stopping_ ? KnownResults() : rows.known_results();
    }

    /// Beside a GPU, the searches of this case and the next start early, so that no row waits for one.
    void search_ahead(std::size_t index) {
        if (session_.device_info().abilities.sees_accesses) return;
        const std::size_t end = std::min(work_.size(), index + 1 + std::min(thread_count() / 4, 3U));
        for (std::size_t next = index; next < end; ++next) {
            // A library on the host is timed alone, and would wait for the search.
            if (next > index && std::ranges::any_of(work_[next - 1].planned->libraries, runs_on_host)) return;
            const Case& planned = *work_[next].planned;
            // Neither several large searches nor other inputs may fit in memory yet.
            if (memory_need(planned).buffers > host_memory_bytes() / 64) return;
            if (next >= queue_.prepared_end() &&
                inputs_identity(planned) != inputs_identity(*work_[index].planned))
                return;
            const Task& first = work_[next].tasks.front();
            if (!planned.kernel->files.empty() && first.variant == &planned.baseline() &&
                first.kept == nullptr)
                searches_.start_early(planned);
        }
    }

    void keep_failure() {
        const std::lock_guard lock(failure_mutex_);
        if (!failure_) failure_ = std::current_exception();
    }

    Session& session_;
    const std::vector<CaseTasks>& work_;
    std::filesystem::path outputs_folder_;
    std::deque<Device>& devices_;
    ResultWriter& writer_;
    ProgramIds programs_;
    std::mutex warnings_mutex_;
    std::set<std::string> warnings_;
    BuildsAhead ahead_;
    CaseQueue queue_;
    BugSearches searches_;
    std::atomic<bool> stopping_{false};
    std::mutex failure_mutex_;
    std::exception_ptr failure_;
};

}  // namespace

void run_sweep(Session& session, const PendingWork& pending, const std::filesystem::path& outputs_folder,
               ResultWriter& writer) {
    Sweep(session, pending, outputs_folder, writer).run();
}

}  // namespace flagsweep
