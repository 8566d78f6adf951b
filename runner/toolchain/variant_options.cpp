#include "toolchain/variant_options.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/shell.hpp"
#include "toolchain/architecture.hpp"
#include "toolchain/assemble.hpp"
#include "toolchain/options.hpp"
#include "toolchain/ptx/given.hpp"
#include "toolchain/source/files.hpp"
#include "toolchain/words.hpp"

namespace flagsweep {

Variant with_flags(const Variant& variant, const MathFlags& flags) {
    Variant changed = variant;
    changed.flags = flags;
    changed.options.clear();
    for (const std::string& option : shortest_options(flags)) changed.options.push_back("--" + option);
    std::ranges::move(split_math_flags(variant.options).others, std::back_inserter(changed.options));
    return changed;
}

std::string compile_command(const SourceSnapshot& source, const Variant& variant, const NamedTexts& defines,
                            int architecture) {
    const SourceFiles files = SourceFiles::unpack(source, {});
    if (source.compiler == Compiler::ptx) {
        const std::string path = given_ptx_for(source, variant.options);
        if (path.empty()) return "";
        std::string command =
            "ptxas -arch=" + machine_architecture(target_of_ptx(files.texts.at(path)), architecture);
        for (const std::string& argument : ptxas_arguments(variant.options))
            command += " " + quoted_for_shell(argument);
        return command + " " + quoted_for_shell(path);
    }
    const auto names_architecture = [](const std::string& option) {
        return starts_with_one_of(option, "--gpu-architecture= --generate-code=");
    };
    std::string command = "nvcc";
    if (std::ranges::none_of(variant.options, names_architecture))
        command += fmt::format(" -arch=sm_{}", architecture);
    for (const std::string& option : variant.options) command += " " + nvcc_spelling(option);
    for (const std::string& folder : files.include_dirs)
        command += " -I" + quoted_for_shell(tidy_path(std::filesystem::absolute(folder)));
    for (const auto& [name, value] : defines)
        command += " " + nvcc_spelling(fmt::format("--define-macro={}={}", name, value));
    return command;
}

}  // namespace flagsweep
