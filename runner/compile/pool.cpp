#include "compile/pool.hpp"

#include <unistd.h>

#include "process/wire_model.hpp"
#include "process/worker.hpp"

namespace flagsweep {

// clang-format off
template <> inline constexpr int wire::member_count<SourceSnapshot> = 2;
template <> inline constexpr int wire::member_count<SourcePosition> = 3;
template <> inline constexpr int wire::member_count<CompileRequest> = 10;
// clang-format on

namespace {

enum class CompileTask : std::uint8_t { machine_code, machine_code_and_ptx, argument_check };

}  // namespace

void serve_compilations() {
    // Compilers fill every core; whatever feeds the device must not queue behind them.
    [[maybe_unused]] const int priority = nice(5);
    serve_requests([](wire::Reader& message, Descriptor /*attachment*/) {
        const auto task = message.get<CompileTask>();
        const auto request = message.get<CompileRequest>();
        Module module;
        if (task == CompileTask::argument_check)
            check_arguments(request, message.get<std::vector<Launch>>());
        else
            module = compile(request);
        if (task == CompileTask::machine_code && !module.cubin.empty()) module.ptx.clear();
        return wire::pack(module);
    });
}

CompilePool::CompilePool(unsigned processes, double timeout_s) : timeout_s_(timeout_s) {
    while (threads_.size() < processes) threads_.emplace_back([this] { work(); });
}

CompilePool::~CompilePool() {
    const std::lock_guard lock(mutex_);
    closing_ = true;
    for (Worker* worker : busy_) worker->cancel();
    changed_.notify_all();
}

std::shared_future<Module> CompilePool::compile(const CompileRequest& request, bool keep_ptx) {
    return submit(
        wire::pack(keep_ptx ? CompileTask::machine_code_and_ptx : CompileTask::machine_code, request));
}

std::shared_future<Module> CompilePool::check_arguments(const CompileRequest& request,
                                                        const std::vector<Launch>& launches) {
    return submit(wire::pack(CompileTask::argument_check, request, launches));
}

std::shared_future<Module> CompilePool::submit(std::string request) {
    const std::lock_guard lock(mutex_);
    changed_.notify_all();
    return waiting_.emplace_back(Job{std::move(request)}).result.get_future();
}

void CompilePool::while_idle(const std::function<void()>& action) {
    std::unique_lock lock(mutex_);
    paused_ = true;
    changed_.wait(lock, [&] { return busy_.empty(); });
    // The lock keeps the threads waiting from here on, even if `action` throws.
    paused_ = false;
    changed_.notify_all();
    action();
}

void CompilePool::work() {
    std::optional<Worker> worker;
    std::unique_lock lock(mutex_);
    while (true) {
        changed_.wait(lock, [&] { return closing_ || (!paused_ && !waiting_.empty()); });
        if (closing_) break;
        Job job = std::move(waiting_.front());
        waiting_.pop_front();
        try {
            if (!worker || !worker->alive())
                worker.emplace(std::vector<std::string>{compile_worker_command}, "compiler",
                               Status::compile_error);
            busy_.push_back(&*worker);
            lock.unlock();
            worker->ask(job.request);
            job.result.set_value(worker->answer(timeout_s_).get<Module>());
        } catch (...) {
            job.result.set_exception(std::current_exception());
        }
        if (!lock.owns_lock()) lock.lock();
        if (worker) std::erase(busy_, &*worker);
        changed_.notify_all();
    }
    lock.unlock();
}

Digest digest_of(const CompileRequest& request) { return digest_of(wire::pack(request)); }

}  // namespace flagsweep
