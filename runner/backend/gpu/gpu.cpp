#include "backend/gpu/gpu.hpp"

#include <fmt/core.h>

#include <chrono>
#include <future>
#include <map>
#include <thread>

#include "backend/gpu/runnable.hpp"
#include "model/errors.hpp"

namespace flagsweep::gpu {
namespace {

/// The kernel goes on running after a timeout; only the end of the process stops it.
void wait_for_launch(std::string_view name, double timeout_s) {
    const auto start = std::chrono::steady_clock::now();
    CUresult result = CUDA_SUCCESS;
    while ((result = driver().cuStreamQuery(the_stream)) == CUDA_ERROR_NOT_READY) {
        const std::chrono::duration<double> waited = std::chrono::steady_clock::now() - start;
        if (waited.count() > timeout_s)
            throw VariantFailure(Status::timeout,
                                 fmt::format("'{}' did not finish within {:g} s", name, timeout_s));
        if (waited > std::chrono::milliseconds(2))
            std::this_thread::sleep_for(std::chrono::microseconds(100));
    }
    if (result != CUDA_SUCCESS) check(result, fmt::format("running '{}'", name));
}

class GpuBackend final : public Backend {
public:
    GpuBackend(int ordinal, std::future<Module> instruments)
        : context_(ordinal), instruments_(instruments.get(), context_) {}

    void load_workload(const Workload& workload) override {
        programs_.clear();
        buffers_.reset();
        workload_ = workload;
        buffers_.emplace(workload_, instruments_);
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
        program.enqueue(*buffers_, [&](std::string_view name) { wait_for_launch(name, options.timeout_s); });
        program.finish(*buffers_);
        RunReport report;
        for (const std::string& name : buffers_->changed_inputs())
            report.notes.push_back(
                fmt::format("the kernel changes its input '{}'; give it role = \"inout\"", name));
        buffers_->check_guards();
        return report;
    }

    std::optional<double> time(ProgramId id, const TimeOptions& options) override {
        Runnable& program = prepared(id, {});
        return instruments_.time([&] { program.enqueue(*buffers_, [](std::string_view) {}); },
                                 options.cold_l2);
    }

    Digest fingerprint(std::size_t buffer) override {
        return instruments_.fingerprint(buffers_->address(buffer), workload_.buffers[buffer].bytes);
    }

    void read(std::size_t buffer, std::size_t offset, std::span<std::byte> into) override {
        check(driver().cuMemcpyDtoH(into.data(), buffers_->address(buffer) + offset, into.size()),
              "reading an output");
    }

private:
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
    Instruments instruments_;
    Workload workload_;
    std::optional<Buffers> buffers_;
    std::map<ProgramId, std::unique_ptr<Runnable>> programs_;
    ProgramId next_id_ = 1;
};

}  // namespace
}  // namespace flagsweep::gpu

namespace flagsweep {

std::unique_ptr<Backend> make_gpu_backend(int ordinal) {
    const int architecture = list_gpus().at(ordinal).architecture;
    try {
        // Compiled while the context is created: each takes a good part of a second.
        return std::make_unique<gpu::GpuBackend>(
            ordinal, std::async(std::launch::async, gpu::compile_instruments, architecture));
    } catch (const VariantFailure& failure) {
        throw MachineError(fmt::format("cannot use the GPU (sm_{}): {}", architecture, failure.what()));
    }
}

}  // namespace flagsweep
