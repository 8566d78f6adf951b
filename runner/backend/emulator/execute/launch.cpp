#include "backend/emulator/execute/launch.hpp"

#include <fmt/core.h>

#include <functional>
#include <numeric>

namespace flagsweep::emulator {
namespace {

constexpr Dim3 largest_block{1024, 1024, 64};
constexpr Dim3 largest_grid{0x7fffffff, 65535, 65535};
constexpr u64 most_shared_bytes = u64{227} * 1024;

u64 round_up_to(u64 value, u64 step) { return (value + step - 1) / step * step; }

std::string dimensions_text(const Dim3& size) { return fmt::format("[{}, {}, {}]", size.x, size.y, size.z); }

[[noreturn]] void refuse_launch(const Launch& launch, const std::string& cause) {
    throw VariantFailure(Status::launch_error, fmt::format("launching '{}': {}", launch.entry, cause));
}

void check_dimensions(const Launch& launch, const char* what, const Dim3& size, const Dim3& largest) {
    if (size.x == 0 || size.y == 0 || size.z == 0 || size.x > largest.x || size.y > largest.y ||
        size.z > largest.z)
        refuse_launch(launch, fmt::format("{} {} is outside an H100's range, [1, 1, 1] to {}", what,
                                          dimensions_text(size), dimensions_text(largest)));
}

void check_thread_count(const Launch& launch, u64 limit, const std::string& reason) {
    if (launch.block.volume() > limit)
        refuse_launch(launch, fmt::format("a block has {} threads, and {} at most {}", launch.block.volume(),
                                          reason, limit));
}

/// Each quarter of a multiprocessor has 16,384 registers, which go to whole warps, 8 a thread at a time.
u64 most_threads_with(u64 registers) {
    return 16384 / (round_up_to(registers, 8) * warp_size) * 4 * warp_size;
}

void check_directives(const ptx::Function& entry, const Launch& launch) {
    for (const auto& [name, values] : entry.directives) {
        if (name == "maxntid")
            check_thread_count(launch,
                               std::accumulate(values.begin(), values.end(), u64{1}, std::multiplies<>()),
                               "its __launch_bounds__ allow");
        if (name == "reqntid") {
            std::vector<u64> required = values;
            required.resize(3, 1);
            if (required != std::vector<u64>{launch.block.x, launch.block.y, launch.block.z})
                refuse_launch(launch, fmt::format("the kernel requires block [{}, {}, {}]", required[0],
                                                  required[1], required[2]));
        }
        if (name == "reqnctapercluster" || name == "explicitcluster")
            throw VariantFailure(
                Status::unsupported,
                fmt::format("the emulator does not support clusters, which '{}' uses", launch.entry));
    }
}

void check_parameters(const Kernel& kernel, const Launch& launch) {
    if (kernel.parameters.size() != launch.parameters.size())
        refuse_launch(launch, fmt::format("the kernel has {} parameters, not {}", kernel.parameters.size(),
                                          launch.parameters.size()));
    for (std::size_t index = 0; index < launch.parameters.size(); ++index)
        if (const Parameter& given = launch.parameters[index];
            given.bytes.size() != kernel.parameters[index].bytes)
            refuse_launch(launch, fmt::format("argument '{}' has {} bytes, and its parameter {}", given.name,
                                              given.bytes.size(), kernel.parameters[index].bytes));
}

}  // namespace

void check_launch(const Kernel& kernel, const Launch& launch, std::int64_t registers) {
    check_dimensions(launch, "grid", launch.grid, largest_grid);
    check_dimensions(launch, "block", launch.block, largest_block);
    check_thread_count(launch, most_threads_per_block, "an H100 allows");
    check_directives(*kernel.source, launch);
    if (registers > 0)
        check_thread_count(launch, most_threads_with(registers),
                           fmt::format("with {} registers each an H100 holds", registers));
    if (const u64 shared = u64{kernel.static_shared_bytes} + launch.dynamic_shared_bytes;
        shared > most_shared_bytes)
        refuse_launch(launch,
                      fmt::format("a block needs {} bytes of shared memory, and an H100 allows at most {}",
                                  shared, most_shared_bytes));
    check_parameters(kernel, launch);
}

Environment make_environment(const Kernel& kernel, const Launch& launch) {
    Environment environment{.kernel = &kernel,
                            .constants = kernel.constants,
                            .grid = launch.grid,
                            .block = launch.block,
                            .shared_arrays = kernel.shared_arrays};
    SharedArray& dynamic = environment.shared_arrays[0];
    dynamic.offset = static_cast<u32>(round_up_to(kernel.static_shared_bytes, sizeof(CacheLine)));
    dynamic.bytes = launch.dynamic_shared_bytes;
    environment.shared_bytes = dynamic.offset + dynamic.bytes;
    for (u32 thread = 0; thread < launch.block.volume(); ++thread) {
        environment.thread_index[0][thread] = thread % launch.block.x;
        environment.thread_index[1][thread] = thread / launch.block.x % launch.block.y;
        environment.thread_index[2][thread] = thread / launch.block.x / launch.block.y;
    }
    return environment;
}

void run_preamble(Environment& launch) {
    Context context{.launch = &launch};
    context.banks[static_cast<std::size_t>(Bank::constants)] =
        reinterpret_cast<std::byte*>(launch.constants.data());
    for (const Op& op : launch.kernel->preamble) op.run(context, op, all_lanes);
}

}  // namespace flagsweep::emulator
