#include "toolchain/pool.hpp"

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <thread>

#include "base/files.hpp"
#include "toolchain/arguments.hpp"
#include "toolchain/cache/cache.hpp"
#include "toolchain/compiler_process.hpp"
#include "toolchain/options.hpp"
#include "toolchain/shortcuts/family.hpp"
#include "toolchain/shortcuts/scratch.hpp"

namespace flagsweep {

/// A thread for each process. It takes the first job that is ready, and asks the cache, then the job's
/// family, and last its process.
class CompilePool::Scheduler {
public:
    /// Makes the caller's result from the worker's.
    using Finish = std::function<Module(const CompileJob&, const CompileResult&)>;

    Scheduler(unsigned processes, double timeout_s, CacheUse cache_use)
        : timeout_s_(timeout_s), reads_cache_(cache_use == CacheUse::read_and_write), processes_(processes) {
        for (CompilerProcess& process : processes_)
            threads_.emplace_back([this, &process] { work(process); });
    }

    ~Scheduler() {
        change([&] { closing_ = true; });
        for (CompilerProcess& process : processes_) process.close();
        threads_.clear();
        const bool any_started = statistics().processes_started > 0;
        processes_.clear();
        if (any_started) remove_abandoned_scratch();
    }

    void warm_up() {
        if (!reads_cache_ || cache_.is_empty()) change([&] { warming_ = true; });
    }

    std::shared_future<Module> submit(Urgency urgency, CompileJob order, Finish finish) {
        const MathFlags flags = split_math_flags(order.request.options).flags;
        const std::lock_guard lock(mutex_);
        ready_.notify_one();
        return jobs_
            .insert(urgency == Urgency::next ? jobs_.begin() : jobs_.end(),
                    Job{std::move(order), flags, std::move(finish)})
            ->result.get_future();
    }

    void while_idle(const std::function<void()>& action) {
        const std::lock_guard alone(idle_action_);
        {
            std::unique_lock lock(mutex_);
            paused_ = true;
            idle_.wait(lock, [&] { return busy_ == 0; });
        }
        const std::shared_ptr<void> resume(nullptr,
                                           [&](void* /*none*/) { change([&] { paused_ = false; }); });
        action();
    }

    CompileStatistics statistics() const {
        const std::lock_guard lock(mutex_);
        CompileStatistics statistics = statistics_;
        for (const CompilerProcess& process : processes_) statistics.processes_started += process.starts();
        return statistics;
    }

    NamedTexts late_headers() const {
        const std::lock_guard lock(mutex_);
        return {late_headers_.begin(), late_headers_.end()};
    }

private:
    struct Job {
        enum class State : std::uint8_t { ready, taken, waiting };

        CompileJob order;
        MathFlags flags;
        Finish finish;
        std::promise<Module> result;
        State state = State::ready;
        Digest cache_key;
        std::shared_ptr<Family> family;  // set once the cache has been asked
    };

    void change(const std::function<void()>& action) {
        const std::lock_guard lock(mutex_);
        action();
        ready_.notify_all();
    }

    void work(CompilerProcess& process) {
        std::unique_lock lock(mutex_);
        for (bool warmed = false; !closing_;) {
            const auto job = std::find_if(jobs_.begin(), jobs_.end(),
                                          [](const Job& other) { return other.state == Job::State::ready; });
            if (!paused_ && job != jobs_.end()) {
                job->state = Job::State::taken;
                ++busy_;
                lock.unlock();
                const bool has_ended = advance(*job, process);
                lock.lock();
                if (has_ended) jobs_.erase(job);
                if (--busy_ == 0) idle_.notify_all();
            } else if (warming_ && !std::exchange(warmed, true)) {
                lock.unlock();
                start_early(process);
                lock.lock();
            } else {
                ready_.wait(lock);
            }
        }
    }

    static void start_early(CompilerProcess& process) {
        try {
            process.start();
        } catch (const MachineError&) {
            return;  // the first job tries again, and reports it
        }
    }

    /// False if the job has gone back to wait.
    bool advance(Job& job, CompilerProcess& process) {
        try {
            if (!job.family) {
                job.cache_key = CompileCache::key_of(job.order);
                if (const auto kept =
                        reads_cache_ ? cache_.find(job.cache_key, job.order.request) : std::nullopt) {
                    count(&CompileStatistics::from_cache);
                    deliver(job, *kept);
                    return true;
                }
                join_family(job);
            }
            const Family::Result delivery = obtain(job, process);
            if (!delivery) return false;
            cache_.keep(job.cache_key, *delivery);
            deliver(job, *delivery);
        } catch (...) {
            job.result.set_exception(std::current_exception());
        }
        return true;
    }

    void deliver(Job& job, const CompileResult& delivery) {
        for (const HeaderLookup& lookup : delivery.dependencies.lookups) {
            const std::lock_guard lock(mutex_);
            if (!lookup.late_path.empty() && !late_headers_.contains(lookup.late_path))
                late_headers_[lookup.late_path] = short_id('h', file_digest(lookup.late_path, {}));
        }
        job.result.set_value(job.finish(job.order, delivery));
    }

    void count(std::size_t CompileStatistics::*counter) {
        const std::lock_guard lock(mutex_);
        ++(statistics_.*counter);
    }

    void join_family(Job& job) {
        // A sweep asks for a family's members together, so only the latest families are remembered.
        constexpr std::size_t families_kept = 64;
        const Digest key = Family::key_of(job.order);
        const std::lock_guard families_lock(families_mutex_);
        auto found = std::find_if(families_.begin(), families_.end(),
                                  [&](const auto& entry) { return entry.first == key; });
        if (found == families_.end())
            found = families_.emplace(families_.begin(), key, std::make_shared<Family>(job.order));
        const std::lock_guard lock(mutex_);
        job.family = found->second;
        if (families_.size() > families_kept) families_.pop_back();
    }

    /// Nothing if the job must wait for a sibling.
    Family::Result obtain(Job& job, CompilerProcess& process) {
        std::unique_lock lock(mutex_);
        for (;;) {
            if (Family::Result shared = job.family->result_for(job.flags)) {
                ++statistics_.merged;
                return shared;
            }
            const Family::Step step = job.family->begin(job.flags);
            if (step == Family::Step::wait) {
                job.state = Job::State::waiting;
                return nullptr;
            }
            Family::Result result = take_step(job, step, process, lock);
            if (step == Family::Step::compile) return result;
        }
    }

    Family::Result take_step(Job& job, Family::Step step, CompilerProcess& process,
                             std::unique_lock<std::mutex>& lock) {
        CompileJob order = job.order;
        order.request.ptx_only |= step == Family::Step::compile_to_ptx;
        if (has_more_for_every_process(job)) order.shortcuts = Shortcuts::precompile_headers;
        lock.unlock();
        const auto began = Clock::now();
        Family::Result result;
        std::exception_ptr failure;
        try {
            result = std::make_shared<CompileResult>(process.run_job(std::move(order), timeout_s_));
        } catch (...) {
            failure = std::current_exception();
        }
        lock.lock();
        statistics_.busy_s += seconds_since(began);
        if (failure || step == Family::Step::compile) ++statistics_.compiled;
        job.family->finish(job.flags, step, result);
        for (Job& other : jobs_)
            if (other.state == Job::State::waiting && other.family == job.family)
                other.state = Job::State::ready;
        ready_.notify_all();
        if (failure) std::rethrow_exception(failure);
        return result;
    }

    /// Precompiling costs a third of a compilation, and pays if the process meets the source again.
    bool has_more_for_every_process(const Job& job) const {
        const auto is_coming = [&](const Job& other) {
            return other.state != Job::State::taken &&
                   other.order.request.source.digest == job.order.request.source.digest;
        };
        return std::count_if(jobs_.begin(), jobs_.end(), is_coming) >= std::ssize(processes_);
    }

    const double timeout_s_;
    const bool reads_cache_;
    CompileCache cache_;
    std::mutex idle_action_;
    std::mutex families_mutex_;
    std::deque<std::pair<Digest, std::shared_ptr<Family>>> families_;  // the newest first

    mutable std::mutex mutex_;  // over what follows, and the state of every family
    std::condition_variable ready_;
    std::condition_variable idle_;
    std::list<Job> jobs_;
    CompileStatistics statistics_;
    std::map<std::string, std::string> late_headers_;
    std::size_t busy_ = 0;
    bool warming_ = false;
    bool paused_ = false;
    bool closing_ = false;

    std::deque<CompilerProcess> processes_;
    std::vector<std::jthread> threads_;
};

CompilePool::CompilePool(unsigned processes, double timeout_s, CacheUse cache)
    : scheduler_(std::make_unique<Scheduler>(processes, timeout_s, cache)) {}

CompilePool::~CompilePool() = default;

void CompilePool::warm_up() { scheduler_->warm_up(); }

std::shared_future<Module> CompilePool::compile(const CompileRequest& request, bool keep_ptx,
                                                Urgency urgency) {
    return scheduler_->submit(urgency, {CompileTask::module, request},
                              [keep_ptx](const CompileJob& /*order*/, const CompileResult& delivery) {
                                  Module module = delivery.module;
                                  if (!keep_ptx && !module.cubin.empty()) module.ptx = std::string();
                                  return module;
                              });
}

std::shared_future<Module> CompilePool::check_arguments(const CompileRequest& request,
                                                        const std::vector<Launch>& launches,
                                                        const SignatureCheck& first, Urgency urgency) {
    return scheduler_->submit(urgency, {CompileTask::signatures, signature_request(request, launches)},
                              [launches, first](const CompileJob& order, const CompileResult& delivery) {
                                  if (first) first(order.request, delivery.signatures);
                                  check_signatures(order.request, delivery.signatures, launches);
                                  return Module();
                              });
}

void CompilePool::while_idle(const std::function<void()>& action) { scheduler_->while_idle(action); }

CompileStatistics CompilePool::statistics() const { return scheduler_->statistics(); }

NamedTexts CompilePool::late_headers() const { return scheduler_->late_headers(); }

Module compile_cached(const CompileRequest& request) {
    const CompileJob order{CompileTask::module, request};
    const Digest key = CompileCache::key_of(order);
    CompileCache cache;
    if (auto kept = cache.find(key, request)) return std::move(kept->module);
    CompileResult delivery = run_job(order);
    cache.keep(key, delivery);
    return std::move(delivery.module);
}

Digest digest_of(const CompileRequest& request) { return digest_of(wire::pack(request)); }

}  // namespace flagsweep
