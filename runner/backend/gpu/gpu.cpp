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
        Runnable& program = prepared(id, options.poison, options.guard);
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
        if (const auto damage = buffers_->guards().take_damage()) throw VariantFailure(damage->failure);
        return report;
    }

    void time(std::span<const ProgramId> turns, const TimeOptions& options,
              std::vector<Sample>& samples) override {
        const std::size_t first = samples.size();
        for (std::size_t turn = 0; turn < turns.size(); ++turn) {
            // Only the last outputs can be looked at, and a flush leaves no trace of the poison in the cache.
            const bool poisons = turn + 1 == turns.size() || !options.cold_l2;
            const RunOptions usual;
            Runnable& program =
                prepared(turns[turn], poisons ? std::optional(usual.poison) : std::nullopt, usual.guard);
            excusing_a_shared_gpu([&] { samples.push_back(sample_of(program, options)); });
            program.finish(*buffers_);
            buffers_->guards().inspect(turn);
        }
        if (const auto damage = buffers_->guards().take_damage()) {
            samples.resize(first + damage->turn);
            throw VariantFailure(damage->failure);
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
    Sample sample_of(Runnable& program, const TimeOptions& options) {
        monitor_.glance();
        if (options.cold_l2) instruments_.evict_l2();
        // The launches are awaited together, so one that hangs shows only against what they took before.
        return stopwatch_.time(
            [&] { program.enqueue(*buffers_, [](std::string_view) {}); },
            workload_.steps * workload_.launches.size(),
            workload_.launches.empty() ? std::string_view("cuBLAS") : workload_.launches.front().entry,
            options.timeout_s + std::floor(2 * longest_run_s_));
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

    Runnable& prepared(ProgramId id, std::optional<std::uint8_t> poison, std::uint8_t guard) {
        buffers_->reset(poison, guard);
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
