#include "backend/gpu/gpu.hpp"

#include <fmt/core.h>

#include <cmath>
#include <future>
#include <map>

#include "backend/gpu/monitor.hpp"
#include "backend/gpu/runnable.hpp"
#include "backend/gpu/stopwatch.hpp"
#include "base/errors.hpp"

namespace flagsweep::gpu {
namespace {

class GpuBackend final : public Backend {
public:
    GpuBackend(int ordinal, std::future<Module> instruments)
        : context_(ordinal),
          monitor_(context_.bus_id()),
          instruments_(instruments.get(), context_),
          kept_(describe_gpu(ordinal).memory_bytes) {}

    void load_workload(const Workload& workload) override {
        programs_.clear();
        buffers_.reset();
        longest_run_s_ = 0;
        workload_ = workload;
        buffers_.emplace(workload_, instruments_, staging_, kept_);
    }

    void replace_input(std::size_t buffer, std::span<const std::byte> initial) override {
        workload_.buffers.at(buffer).initial = initial;
        workload_.buffers[buffer].serial = 0;
        buffers_->take_input(buffer);
    }

    ProgramId load_program(const Program& program) override {
        return keep(load_kernels(program, workload_, context_));
    }
    ProgramId load_library(const DeviceBlasCall& call) override {
        return keep(load_cublas_call(call, workload_));
    }
    void unload(ProgramId program) override { programs_.erase(program); }

    RunReport run(ProgramId id, const RunOptions& options) override {
        Runnable& program = prepared(id, options);
        const auto start = Clock::now();
        program.enqueue(*buffers_, [&](std::string_view name) {
            excusing_a_shared_gpu([&] { wait_for_stream(name, options.timeout_s); });
        });
        longest_run_s_ = std::max(longest_run_s_, seconds_since(start));
        program.finish(*buffers_);
        RunReport report;
        for (const std::string& name : buffers_->changed_inputs())
            report.notes.push_back(
                fmt::format("the kernel changes its input '{}'; give it role = \"inout\"", name));
        buffers_->guards().inspect(0);
        if (const auto damage = buffers_->guards().take_damage()) throw damage->failure;
        return report;
    }

    void time(std::span<const ProgramId> turns, const TimeOptions& options,
              std::vector<Sample>& samples) override {
        const std::size_t first = samples.size();
        std::size_t queued = 0;
        try {
            excusing_a_shared_gpu([&] { take_turns(turns, options, queued, samples); });
        } catch (const VariantFailure& failure) {
            const bool was_refused = failure.status() == Status::launch_error && queued < turns.size();
            samples.resize(first + (was_refused ? queued : stopwatch_.turn_on_device()));
            // Whichever call came next has reported the fault, and is not its cause.
            if (failure.status() == Status::crash) wait_for_stream(name_of_work(), options.timeout_s);
            throw;
        }
        if (const auto damage = buffers_->guards().take_damage()) {
            samples.resize(first + damage->turn);
            throw damage->failure;
        }
    }

    Conditions take_conditions() override { return monitor_.take(); }

    void use_staging(std::span<std::byte> memory) override { staging_.use(memory); }

    Digest fingerprint(std::size_t buffer) override {
        return instruments_.fingerprint(buffers_->address(buffer), workload_.buffers[buffer].bytes);
    }

    void read(std::size_t buffer, std::size_t offset, std::span<std::byte> into) override {
        check(driver().cuMemcpyDtoH(into.data(), buffers_->address(buffer) + offset, into.size()),
              "reading an output");
    }

private:
    std::string_view name_of_work() const {
        return workload_.launches.empty() ? std::string_view("cuBLAS") : workload_.launches.front().entry;
    }

    void take_turns(std::span<const ProgramId> turns, const TimeOptions& options, std::size_t& queued,
                    std::vector<Sample>& samples) {
        // The launches are awaited together, so one that hangs shows only against what they took before.
        const double timeout_s = options.timeout_s + std::floor(2 * longest_run_s_);
        // An upload would wait for the turns before it, with no deadline.
        stopwatch_.restart(
            workload_.steps * workload_.launches.size(),
            buffers_->resets_from_host() ? std::nullopt : std::optional(workload_.buffers.size()));
        for (std::size_t awaited = 0; awaited < turns.size(); ++awaited) {
            for (; queued < turns.size() && stopwatch_.has_room(); ++queued) {
                Runnable& program = prepared(turns[queued], {});
                stopwatch_.queue([&] { program.enqueue(*buffers_, [](std::string_view) {}); },
                                 options.cold_l2);
                program.finish(*buffers_);
                buffers_->guards().inspect(queued);
            }
            monitor_.glance();
            samples.push_back(stopwatch_.await(name_of_work(), timeout_s));
        }
    }

    void excusing_a_shared_gpu(const std::function<void()>& wait) {
        try {
            wait();
        } catch (const VariantFailure& failure) {
            if (failure.status() != Status::timeout) throw;
            monitor_.glance();
            if (!monitor_.take().shared) throw;
            throw VariantFailure(Status::timeout,
                                 fmt::format("{}, while another process used the GPU", failure.what()),
                                 Fault::machine);
        }
    }

    ProgramId keep(std::unique_ptr<Runnable> program) {
        programs_[next_id_] = std::move(program);
        return next_id_++;
    }

    Runnable& prepared(ProgramId id, const RunOptions& options) {
        buffers_->reset(options);
        Runnable& program = *programs_.at(id);
        program.prepare(*buffers_);
        return program;
    }

    Context context_;
    Monitor monitor_;
    Instruments instruments_;
    Stopwatch stopwatch_{instruments_};
    Staging staging_;
    KeptInputs kept_;
    Workload workload_;
    std::optional<Buffers> buffers_;
    std::map<ProgramId, std::unique_ptr<Runnable>> programs_;
    ProgramId next_id_ = 1;
    double longest_run_s_ = 0;
};

}  // namespace
}  // namespace flagsweep::gpu

namespace flagsweep {

std::unique_ptr<Backend> make_gpu_backend(int ordinal) {
    const int architecture = describe_gpu(ordinal).architecture;
    try {
        // Compiled while the context is created: each takes a good part of a second.
        return std::make_unique<gpu::GpuBackend>(
            ordinal, std::async(std::launch::async, gpu::compile_instruments, architecture));
    } catch (const VariantFailure& failure) {
        throw MachineError(fmt::format("cannot use the GPU (sm_{}): {}", architecture, failure.what()));
    }
}

}  // namespace flagsweep
