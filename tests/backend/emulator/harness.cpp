#include "harness.hpp"

#include <map>

#include "toolchain/compiler.hpp"

namespace flagsweep::test {

const Module& compiled(const std::string& source, const std::vector<std::string>& options,
                       const std::vector<std::string>& symbols) {
    static std::map<std::string, Module> modules;
    std::string key = source;
    for (const std::string& option : options) key += option;
    if (!modules.contains(key))
        modules[key] = compile({.source = snapshot_text("k.cu", source),
                                .defines = {{"KERNEL", "extern \"C\" __global__ void"}},
                                .options = options,
                                .symbols = symbols,
                                .line_info = true});
    return modules[key];
}

Parameter Bench::add_buffer(DeviceBuffer buffer) {
    Parameter pointer{.name = buffer.name,
                      .kind = Parameter::Kind::pointer,
                      .bytes = std::vector<std::byte>(8),
                      .pointers = {{0, workload.buffers.size()}}};
    workload.buffers.push_back(std::move(buffer));
    return pointer;
}

Launch& Bench::launch(const std::string& entry, Dim3 grid, Dim3 block, std::vector<Parameter> parameters) {
    return workload.launches.emplace_back(
        Launch{.entry = entry, .grid = grid, .block = block, .parameters = std::move(parameters)});
}

ProgramId Bench::loaded() {
    if (!loaded_) {
        backend->load_workload(workload);
        loaded_ = backend->load_program(program);
    }
    return *loaded_;
}

RunReport Bench::run(const RunOptions& options) { return backend->run(loaded(), options); }

TraceReport Bench::trace(const TraceRequest& request) {
    TraceReport report;
    backend->trace(loaded(), request, report);
    return report;
}

std::string Bench::failure(const RunOptions& options) {
    try {
        run(options);
    } catch (const VariantFailure& error) {
        return std::string(to_string(error.status())) + ": " + error.what();
    }
    return "no failure";
}

std::vector<int> run_with_ints(const Module& module, const std::string& entry, std::uint32_t blocks,
                               std::uint32_t threads, std::uint64_t seed) {
    Bench bench(module);
    const Parameter out = bench.output<int>("out", std::size_t{blocks} * threads, Role::scratch);
    bench.launch(entry, {blocks}, {threads}, {out});
    bench.run({.order_seed = seed, .timeout_s = 30});
    return bench.read<int>(out);
}

std::string failure_with_ints(const Module& module, const std::string& entry, std::uint32_t blocks,
                              std::uint32_t threads, double timeout_s) {
    Bench bench(module);
    bench.launch(entry, {blocks}, {threads},
                 {bench.output<int>("out", std::size_t{blocks} * threads, Role::scratch)});
    return bench.failure({.timeout_s = timeout_s});
}

std::vector<std::string> hazards_with_ints(const Module& module, const std::string& entry,
                                           std::uint32_t blocks, std::uint32_t threads, std::uint64_t seed) {
    Bench bench(module);
    bench.launch(entry, {blocks}, {threads},
                 {bench.output<int>("out", std::size_t{blocks} * threads, Role::scratch)});
    const TraceReport report = bench.trace({.order_seed = seed});
    EXPECT_TRUE(report.is_complete());
    const std::vector<std::string> kinds{
        "out_of_bounds: ", "missing_fence: ", "race: ",       "race_between_blocks: ",
        "stale_read: ",    "atomic_order: ",  "unset_read: ", "unset_variable: "};
    std::vector<std::string> found;
    found.reserve(report.hazards.size());
    for (const Hazard& hazard : report.hazards)
        found.push_back(kinds.at(static_cast<std::size_t>(hazard.kind)) + hazard.evidence);
    return found;
}

std::vector<int> tabulate(int count, const std::function<int(int)>& value) {
    std::vector<int> values(count);
    for (int index = 0; index < count; ++index) values[index] = value(index);
    return values;
}

}  // namespace flagsweep::test
