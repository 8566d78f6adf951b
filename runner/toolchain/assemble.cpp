#include "toolchain/assemble.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/status.hpp"
#include "toolchain/architecture.hpp"
#include "toolchain/diagnostics.hpp"
#include "toolchain/options.hpp"
#include "toolchain/tools.hpp"
#include "toolchain/words.hpp"

namespace flagsweep {
namespace {

/// Reads `ptxas FILE, line 12; error   : text`.
std::string first_ptxas_error(const std::string& log, const std::string& file, const std::string& name) {
    const std::string mark = "ptxas " + file + ", line ";
    for (const std::string& line : split_at(log, "\n")) {
        const std::size_t end = line.find("; ", mark.size());
        if (line.starts_with(mark) && end != std::string::npos && line.compare(end, 9, "; warning") != 0)
            return one_line({{name, std::atoi(&line[mark.size()])}, line.substr(line.find(':', end) + 1)});
    }
    return one_line({{name}, replace_all(parse_errors(log).front().message, file, name)});
}

}  // namespace

std::vector<std::string> ptxas_arguments(const std::vector<std::string>& options) {
    std::vector<std::string> arguments;
    if (!split_math_flags(options).flags.fmad) arguments.emplace_back("--fmad=false");
    for (const std::string& option : options) {
        if (starts_with_one_of(
                option,
                "--maxrregcount= --Ofast-compile= --generate-line-info --extensible-whole-program "
                "--device-stack-protector= --sanitize="))
            arguments.push_back(option);
        if (is_one_of(option, "--device-c --relocatable-device-code=true"))
            arguments.emplace_back("--compile-only");
        if (option == "--device-debug" && option_values(options, "dopt").empty())
            arguments.insert(arguments.end(), {option, "--dont-merge-basicblocks", "--return-at-end"});
    }
    std::ranges::move(option_values(options, "ptxas-options"), std::back_inserter(arguments));
    return arguments;
}

void describe_ptxas(const std::vector<std::string>& options, Module& module) {
    bool is_debug = false;
    bool is_level_zero = false;
    bool is_hasty = false;
    for (const std::string& argument : ptxas_arguments(options)) {  // the last of each counts
        if (starts_with_one_of(argument, "--fmad -fmad")) module.ptxas_fuses = argument.ends_with("true");
        if (starts_with_one_of(argument, "-Ofc --Ofast-compile"))
            is_hasty = argument.ends_with("max");
        else if (starts_with_one_of(argument, "-O --opt-level"))
            is_level_zero = argument.ends_with('0');
        is_debug |= is_one_of(argument, "-g --device-debug");
    }
    module.ptxas_optimises = !is_debug && !is_level_zero && !is_hasty;
}

Paths find_assemblers() {
    return find_programs("ptxas", {folders_beside_nvrtc(), folders_on_path(), folders_of_toolkits()});
}

Digest assembler_identity() { return stamp_of(find_assemblers()); }

std::string assemble(const std::string& ptx, const std::vector<std::string>& options, int architecture,
                     const std::string& name) {
    const ToolFolder folder;
    const std::string input = folder.write("unit.ptx", ptx);
    std::vector<std::string> command{"", "-arch=" + machine_architecture(target_of_ptx(ptx), architecture)};
    std::ranges::move(ptxas_arguments(options), std::back_inserter(command));
    command.insert(command.end(), {input, "-o", folder.path_of("unit.cubin")});
    std::string error;
    for (const auto& assembler : find_assemblers()) {
        command[0] = assembler;
        const auto [succeeded, log] = folder.run(command);
        if (succeeded) return folder.read("unit.cubin");
        error = first_ptxas_error(log, input, name);
        if (log.find("Unsupported .version") == std::string::npos) break;  // else a newer one may follow
    }
    if (!error.empty()) throw VariantFailure(Status::compile_error, error);
    throw MachineError(
        "NVIDIA's assembler, ptxas, was not found beside NVRTC, on PATH or under CUDA_PATH; it comes with "
        "the CUDA "
        "Toolkit, as conda-forge's cuda-nvcc-tools, or in the wheel nvidia-cuda-nvcc");
}

}  // namespace flagsweep
