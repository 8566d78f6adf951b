#pragma once

#include <functional>
#include <memory>
#include <string_view>

#include "backend/gpu/buffers.hpp"
#include "model/blas.hpp"
#include "model/program.hpp"

namespace flagsweep::gpu {

/// Called with a launch's name after it is queued.
using AfterLaunch = std::function<void(std::string_view)>;

/// A variant's kernels or a cuBLAS call. Each method queues work on the stream; only `enqueue` is timed.
class Runnable {
public:
    virtual ~Runnable() = default;
    virtual void prepare(const Buffers& /*buffers*/) {}
    virtual void enqueue(Buffers& buffers, const AfterLaunch& after_launch) = 0;
    virtual void finish(const Buffers& /*buffers*/) {}
};

/// Throws VariantFailure if the launches exceed what the device and the kernels allow.
std::unique_ptr<Runnable> load_kernels(const Program& program, const Workload& workload,
                                       const Context& context);

std::unique_ptr<Runnable> load_cublas_call(const DeviceBlasCall& call, const Workload& workload);

}  // namespace flagsweep::gpu
