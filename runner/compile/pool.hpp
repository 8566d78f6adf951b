#pragma once

#include <condition_variable>
#include <deque>
#include <future>
#include <mutex>
#include <thread>
#include <vector>

#include "compile/compiler.hpp"

namespace flagsweep {

class Worker;

/// The hidden command that runs serve_compilations.
inline constexpr const char* compile_worker_command = "__compile";

void serve_compilations();

/// NVRTC in worker processes: threads stop scaling, and a compiler may crash or hang.
class CompilePool {
public:
    CompilePool(unsigned processes, double timeout_s);
    ~CompilePool();
    CompilePool(const CompilePool&) = delete;
    CompilePool& operator=(const CompilePool&) = delete;

    /// Jobs start in order. The futures throw what `compile` and `check_arguments` do.
    std::shared_future<Module> compile(const CompileRequest& request, bool keep_ptx);
    std::shared_future<Module> check_arguments(const CompileRequest& request,
                                               const std::vector<Launch>& launches);

    /// Runs `action` while no compilation does, so that it has the processor to itself.
    void while_idle(const std::function<void()>& action);

private:
    struct Job {
        std::string request;
        std::promise<Module> result;
    };

    std::shared_future<Module> submit(std::string request);
    void work();

    double timeout_s_;
    std::mutex mutex_;
    std::condition_variable changed_;
    std::deque<Job> waiting_;
    std::vector<Worker*> busy_;
    bool paused_ = false;
    bool closing_ = false;
    std::vector<std::jthread> threads_;
};

/// Equal for equal requests.
Digest digest_of(const CompileRequest& request);

}  // namespace flagsweep
