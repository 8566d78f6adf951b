#pragma once

#include <mutex>

#include "capture/library/calls.hpp"
#include "capture/library/modules.hpp"

namespace flagsweep::capture {

/// Follows one process's driver calls, and records what the request asks for. Any thread may call it.
class Watcher {
public:
    Watcher(const std::filesystem::path& folder, Request request)
        : request_(std::move(request)), store_(folder, request_.most_bytes) {}

    void on_call(CallKind kind, const CUpti_CallbackData& call);
    void on_module(std::string_view cubin);
    void on_context_end();
    void add_time(const char* kernel, std::uint64_t nanoseconds);
    void note(const std::string& text);
    void write_census();

private:
    struct Kernel {
        std::uint64_t launches = 0;
        std::optional<bool> is_wanted;
    };

    Kernel& kernel_named(std::string_view name);
    void before_launch(const CUpti_CallbackData& call);
    void after_launch(bool started);
    Step step_of(const CUpti_CallbackData& call, std::vector<std::uint64_t>& variables);
    /// Does something to the take in progress, if it still has a chance.
    void with_take(const std::function<void(TakeMaker&)>& action);

    /// Held throughout a recorded launch, so that no other thread's work gets into the memory meanwhile.
    std::recursive_mutex mutex_;
    Request request_;
    Store store_;
    AddressSpace space_;
    Modules modules_;
    std::map<std::string, Kernel, std::less<>> kernels_;
    std::vector<std::string> notes_;
    std::uint64_t launches_ = 0;
    std::uint64_t takes_ = 0;
    int graphs_being_captured_ = 0;
    bool is_in_launch_ = false;
    std::optional<TakeMaker> maker_;
    /// CUPTI's own thread brings the times, and a recorded launch may be waiting for that thread.
    std::mutex times_mutex_;
    std::map<std::string, std::uint64_t, std::less<>> nanoseconds_;
};

}  // namespace flagsweep::capture
