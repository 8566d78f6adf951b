#pragma once

#include <cstring>
#include <deque>
#include <string>
#include <vector>

#include "backend/emulator/emulator.hpp"
#include "model/trace.hpp"
#include "support/support.hpp"

namespace flagsweep::test {

/// Compiles CUDA source as "k.cu", once for each distinct request. KERNEL starts a kernel with C linkage.
const Module& compiled(const std::string& source, const std::vector<std::string>& options = {},
                       const std::vector<std::string>& symbols = {});

/// A workload under construction, and the emulator that runs it.
class Bench {
public:
    explicit Bench(Module module) { program.modules.push_back(std::move(module)); }

    template <typename T>
    Parameter input(const std::string& name, const std::vector<T>& values, Role role = Role::in) {
        const auto bytes = std::as_bytes(std::span(values));
        return add_buffer({.name = name,
                           .role = role,
                           .bytes = bytes.size(),
                           .initial = contents_.emplace_back(bytes.begin(), bytes.end())});
    }

    template <typename T>
    Parameter output(const std::string& name, std::size_t count, Role role = Role::out) {
        return add_buffer({.name = name, .role = role, .bytes = count * sizeof(T)});
    }

    template <typename T>
    static Parameter scalar(T value) {
        Parameter parameter{.name = "scalar", .bytes = std::vector<std::byte>(sizeof value)};
        std::memcpy(parameter.bytes.data(), &value, sizeof value);
        return parameter;
    }

    Launch& launch(const std::string& entry, Dim3 grid, Dim3 block, std::vector<Parameter> parameters);

    /// The first call loads the workload and the program.
    RunReport run(const RunOptions& options = {.timeout_s = 30});
    TraceReport trace(const TraceRequest& request);
    /// "status: cause" of the run's VariantFailure, or "no failure".
    std::string failure(const RunOptions& options = {.timeout_s = 30});

    template <typename T>
    std::vector<T> read(const Parameter& pointer) {
        const std::size_t buffer = pointer.pointers.at(0).buffer;
        std::vector<T> values(workload.buffers[buffer].bytes / sizeof(T));
        backend->read(buffer, 0, std::as_writable_bytes(std::span(values)));
        return values;
    }

    Workload workload;
    Program program;
    std::unique_ptr<Backend> backend = make_emulator();

private:
    Parameter add_buffer(DeviceBuffer buffer);
    ProgramId loaded();

    std::deque<std::vector<std::byte>> contents_;
    std::optional<ProgramId> loaded_;
};

/// Runs `entry(int* out)` with one zeroed element for each thread, and gives them.
std::vector<int> run_with_ints(const Module& module, const std::string& entry, std::uint32_t blocks,
                               std::uint32_t threads, std::uint64_t seed = 0);

/// Likewise, but gives what Bench::failure does.
std::string failure_with_ints(const Module& module, const std::string& entry, std::uint32_t blocks,
                              std::uint32_t threads, double timeout_s = 30);

/// Likewise, but gives "kind: evidence" for each hazard.
std::vector<std::string> hazards_with_ints(const Module& module, const std::string& entry,
                                           std::uint32_t blocks, std::uint32_t threads,
                                           std::uint64_t seed = 0);

/// value(0), ..., value(count - 1)
std::vector<int> tabulate(int count, const std::function<int(int)>& value);

}  // namespace flagsweep::test
