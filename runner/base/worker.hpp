#pragma once

#include <sys/types.h>

#include <functional>
#include <string>
#include <vector>

#include "base/channel.hpp"
#include "base/status.hpp"
#include "base/wire.hpp"

namespace flagsweep {

/// A child process that answers requests. It is spawned, since BLIS hangs in a forked child, and it dies
/// with the thread that made it.
class Worker {
public:
    /// Starts this same program with `arguments`. `role` names it in messages, and `death` is the status
    /// of a variant that kills it.
    Worker(const std::vector<std::string>& arguments, std::string role, Status death);
    ~Worker();
    Worker(const Worker&) = delete;
    Worker& operator=(const Worker&) = delete;

    /// Sends a request without waiting; `answer` must follow.
    void ask(std::string_view request, int attachment = -1);

    /// Throws what the worker's handler threw, or VariantFailure if the worker died or was too slow.
    wire::Reader answer(double timeout_s);

    bool alive() const { return process_ != 0; }

    /// The first of what the worker has printed since the last call.
    std::string take_output();

    /// Makes another thread's `answer` fail at once, and an idle worker exit.
    void cancel() { channel_.shut_down(); }

private:
    /// Kills and reaps the process, and gives its wait status.
    int stop();
    VariantFailure death();

    std::string role_;
    Status death_;
    Channel channel_;
    Descriptor output_;
    pid_t process_ = 0;
};

/// The worker's side: answers with `handle` until the supervisor goes.
void serve_requests(const std::function<std::string(wire::Reader&, Descriptor)>& handle);

}  // namespace flagsweep
