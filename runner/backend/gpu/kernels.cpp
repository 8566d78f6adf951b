#include <fmt/core.h>

#include <array>
#include <cstring>

#include "backend/gpu/runnable.hpp"
#include "base/status.hpp"
#include "toolchain/cubin.hpp"

namespace flagsweep::gpu {
namespace {

struct Variable {
    CUdeviceptr address = 0;
    std::size_t bytes = 0;
};

/// The driver loads the code of -rdc=true as it is, but then finds none of its variables.
std::string linked(std::string cubin) {
    std::string log(1000, '\0');
    std::array options{CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
    std::array<void*, 2> values{log.data(), reinterpret_cast<void*>(log.size())};
    CUlinkState state = nullptr;
    check(driver().cuLinkCreate(options.size(), options.data(), values.data(), &state),
          "linking the program");
    const std::unique_ptr<CUlinkState_st, decltype(driver().cuLinkDestroy)> owner(state,
                                                                                  driver().cuLinkDestroy);
    void* image = nullptr;
    std::size_t bytes = 0;
    if (driver().cuLinkAddData(state, CU_JIT_INPUT_CUBIN, cubin.data(), cubin.size(), "the kernel's file", 0,
                               nullptr, nullptr) != CUDA_SUCCESS ||
        driver().cuLinkComplete(state, &image, &bytes) != CUDA_SUCCESS)
        throw VariantFailure(
            Status::unsupported,
            fmt::format("the kernel's file is linked alone, so #include the files that it needs: {}",
                        log.c_str()));
    return {static_cast<const char*>(image), bytes};
}

Variable find_variable(CUmodule module, const std::string& name) {
    Variable variable;
    check(driver().cuModuleGetGlobal(&variable.address, &variable.bytes, module, name.c_str()),
          fmt::format("finding '{}'", name));
    return variable;
}

int function_attribute(CUfunction function, CUfunction_attribute which) {
    int value = 0;
    check(driver().cuFuncGetAttribute(&value, which, function), "asking a kernel for its limits");
    return value;
}

/// The driver's own answer to any of these is "invalid argument".
void check_launch_limits(const Launch& launch, CUfunction function, const Context& context) {
    const auto limit = [&](std::string_view what, std::uint64_t asked, std::uint64_t most) {
        if (asked > most)
            throw VariantFailure(Status::launch_error,
                                 fmt::format("'{}' asks for {} {}, and at most {} are possible", launch.entry,
                                             asked, what, most));
    };
    limit("threads in a block", launch.block.volume(),
          context.attribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK));
    limit(fmt::format("threads in a block with {} registers each",
                      function_attribute(function, CU_FUNC_ATTRIBUTE_NUM_REGS)),
          launch.block.volume(), function_attribute(function, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK));
    limit("threads in a block's z", launch.block.z, context.attribute(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z));
    limit("blocks in the grid's y", launch.grid.y, context.attribute(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y));
    limit("blocks in the grid's z", launch.grid.z, context.attribute(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z));
    limit("bytes of shared memory",
          std::uint64_t{launch.dynamic_shared_bytes} +
              function_attribute(function, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES),
          context.attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN));
}

class Kernels final : public Runnable {
public:
    Kernels(const Program& program, const Workload& workload, const Context& context) : workload_(workload) {
        for (const Module& module : program.modules) load_module(module);
        for (const Launch& launch : workload.launches) {
            CUfunction& function = functions_.emplace_back();
            if (launch.copy) continue;
            const std::string& name = program.modules.at(launch.module).lowered_names.at(launch.entry);
            check(driver().cuModuleGetFunction(&function, modules_[launch.module].get(), name.c_str()),
                  fmt::format("finding kernel '{}'", launch.entry));
            check_launch_limits(launch, function, context);
            // More than 48 KiB must be asked for.
            const auto shared_bytes = static_cast<int>(launch.dynamic_shared_bytes);
            if (shared_bytes > function_attribute(function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES))
                check(driver().cuFuncSetAttribute(function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                                  shared_bytes),
                      "asking for shared memory");
        }
    }

    void prepare(const Buffers& buffers) override {
        for (const auto& [variable, pristine] : globals_)
            copy_on_device(variable.address, pristine.address(), variable.bytes);
        for (const auto& [buffer, address] : symbols_)
            copy_on_device(address, buffers.address(buffer), workload_.buffers[buffer].bytes);
    }

    void enqueue(Buffers& buffers, const AfterLaunch& after_launch) override {
        for (std::uint64_t step = 0; step < workload_.steps; ++step) {
            for (std::size_t index = 0; index < functions_.size(); ++index) {
                const Launch& launch = workload_.launches[index];
                if (launch.copy)
                    copy(*launch.copy, buffers);
                else
                    start(launch, functions_[index], buffers, step);
                after_launch(launch.entry);
            }
            buffers.exchange();
        }
    }

    void finish(const Buffers& buffers) override {
        for (const auto& [buffer, address] : symbols_) {
            if (is_output(workload_.buffers[buffer].role))
                copy_on_device(buffers.address(buffer), address, workload_.buffers[buffer].bytes);
        }
    }

private:
    void load_module(const Module& compiled) {
        const std::string image = compiled.cubin.empty()                   ? compiled.ptx
                                  : Cubin(compiled.cubin).is_relocatable() ? linked(compiled.cubin)
                                                                           : compiled.cubin;
        CUmodule module = nullptr;
        check(driver().cuModuleLoadData(&module, image.c_str()), "loading the program");
        modules_.emplace_back(module);
        for (const std::string& name : compiled.mutable_globals) {
            const Variable variable = find_variable(module, name);
            const auto& saved = globals_.emplace_back(variable, DeviceMemory(variable.bytes, name));
            copy_on_device(saved.second.address(), variable.address, variable.bytes);
        }
        for (std::size_t index = 0; index < workload_.buffers.size(); ++index) {
            const DeviceBuffer& buffer = workload_.buffers[index];
            if (!compiled.lowered_names.contains(buffer.symbol)) continue;
            const Variable variable = find_variable(module, compiled.lowered_names.at(buffer.symbol));
            if (buffer.bytes > variable.bytes)
                throw VariantFailure(Status::launch_error,
                                     fmt::format("'{}' has {} bytes, but the variable '{}' holds only {}",
                                                 buffer.name, buffer.bytes, buffer.symbol, variable.bytes));
            symbols_.emplace_back(index, variable.address);
        }
    }

    /// A buffer that fills a variable is that variable, in the last module that has it.
    CUdeviceptr address_of(std::size_t buffer, const Buffers& buffers) const {
        const auto symbol = std::find_if(symbols_.rbegin(), symbols_.rend(),
                                         [&](const auto& each) { return each.first == buffer; });
        return symbol != symbols_.rend() ? symbol->second : buffers.address(buffer);
    }

    void copy(const Copy& wanted, const Buffers& buffers) const {
        const CUdeviceptr from = address_of(wanted.from, buffers) + wanted.from_offset;
        const auto fill = [&](CUdeviceptr to) {
            if (wanted.rows == 1) return copy_on_device(to + wanted.to_offset, from, wanted.bytes);
            const CUDA_MEMCPY2D rows{.srcMemoryType = CU_MEMORYTYPE_DEVICE,
                                     .srcDevice = from,
                                     .srcPitch = wanted.from_pitch,
                                     .dstMemoryType = CU_MEMORYTYPE_DEVICE,
                                     .dstDevice = to + wanted.to_offset,
                                     .dstPitch = wanted.to_pitch,
                                     .WidthInBytes = wanted.bytes,
                                     .Height = wanted.rows};
            check(driver().cuMemcpy2DAsync(&rows, the_stream), "copying rows");
        };
        for (const auto& [buffer, address] : symbols_) {
            if (buffer == wanted.to) fill(address);
        }
        if (workload_.buffers[wanted.to].symbol.empty()) fill(buffers.address(wanted.to));
    }

    void start(const Launch& launch, CUfunction function, const Buffers& buffers, std::uint64_t step) const {
        std::vector<std::vector<std::byte>> values;
        std::vector<void*> addresses;
        for (const Parameter& parameter : launch.parameters) {
            auto& bytes =
                values.emplace_back(parameter.bytes_in(step).begin(), parameter.bytes_in(step).end());
            for (const Relocation& pointer : parameter.pointers) {
                const CUdeviceptr address = address_of(pointer.buffer, buffers) + pointer.offset;
                std::memcpy(&bytes[pointer.at], &address, sizeof address);
            }
            addresses.push_back(bytes.data());
        }
        const CUresult result = driver().cuLaunchKernel(
            function, launch.grid.x, launch.grid.y, launch.grid.z, launch.block.x, launch.block.y,
            launch.block.z, launch.dynamic_shared_bytes, the_stream, addresses.data(), nullptr);
        if (result != CUDA_SUCCESS) check(result, fmt::format("launching '{}'", launch.entry));
    }

    const Workload& workload_;
    std::vector<Owned<CUmodule>> modules_;
    std::vector<CUfunction> functions_;
    std::vector<std::pair<Variable, DeviceMemory>> globals_;
    std::vector<std::pair<std::size_t, CUdeviceptr>> symbols_;
};

}  // namespace

std::unique_ptr<Runnable> load_kernels(const Program& program, const Workload& workload,
                                       const Context& context) {
    return std::make_unique<Kernels>(program, workload, context);
}

}  // namespace flagsweep::gpu
