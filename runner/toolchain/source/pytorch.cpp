#include "toolchain/source/pytorch.hpp"

#include <algorithm>
#include <cstdlib>
#include <map>
#include <mutex>

#include "base/files.hpp"
#include "toolchain/source/outside.hpp"
#include "toolchain/tools.hpp"
#include "toolchain/words.hpp"

namespace flagsweep {
namespace {

constexpr std::string_view api_folder = "torch/csrc/api/include";
/// `ptx::is_pytorchs_file` knows such paths.
constexpr std::string_view imaginary_folder = "flagsweep/include/torch/";

/// It imports nothing from the current folder, and not PyTorch either, which takes seconds.
constexpr const char* folder_script = R"(
import sys
sys.path = [folder for folder in sys.path if folder]
import importlib.util, sysconfig
for folder in importlib.util.find_spec("torch").submodule_search_locations:
    print(folder + "/include", sysconfig.get_path("include"), sep="\n")
)";

bool has_file(const std::filesystem::path& folder, std::string_view name) {
    std::error_code ignored;
    return is_regular_file(folder / name, ignored);
}

bool is_main_folder(const std::filesystem::path& folder) { return has_file(folder, "c10/macros/Macros.h"); }

std::vector<std::string> ask_python() {
    const char* wanted = std::getenv("FLAGSWEEP_FIND_PYTORCH");
    const Paths pythons = find_programs("python3", {folders_on_path()});
    if (pythons.empty() || (wanted != nullptr && std::string_view(wanted) == "0")) return {};
    const auto lines = split_at(ToolFolder().run({pythons.front(), "-c", folder_script}).log, "\n");
    for (std::size_t line = 0; line + 1 < lines.size(); ++line)
        if (is_main_folder(lines[line]))
            return {lines[line], lines[line] + "/" + std::string(api_folder), lines[line + 1]};
    return {};
}

bool serves_kernels(std::string_view name) {
    if (name.ends_with(".cuh")) return true;
    for (const std::string_view folder : {"c10/", "torch/headeronly/"})
        if (name.starts_with(folder))
            return starts_with_one_of(
                name.substr(folder.size()),
                "macros/ util/Half util/BFloat16 util/Float8_ util/floating_point_utils. util/bit_cast. "
                "util/TypeSafeSignMath. util/NumericUtils. util/MathConstants. util/generic_math. "
                "core/DeviceType. "
                "core/AccumulateType. cuda/Atomic. cuda/KernelUtils. cuda/CUDAMathCompat. "
                "cuda/CUDAAlgorithm.");
    return starts_with_one_of(
        name,
        "ATen/AccumulateType. ATen/OpMathType. ATen/NumericUtils. ATen/ceil_div. ATen/core/Array. "
        "ATen/cuda/detail/KernelUtils. ATen/native/cuda/thread_constants.");
}

const PytorchStandIn& stand_in_for(std::string_view name) {
    const auto& all = pytorch_stand_ins();
    return *std::find_if(all.begin(), all.end() - 1,
                         [&](const PytorchStandIn& each) { return starts_with_one_of(name, each.replaces); });
}

class Installation {
public:
    explicit Installation(std::filesystem::path folder) : folder_(std::move(folder)) {}

    std::optional<std::filesystem::path> path_of(const std::string& name) const {
        for (const std::filesystem::path& folder : {folder_, folder_ / api_folder})
            if (has_file(folder, name)) return (folder / name).lexically_normal();
        return std::nullopt;
    }

    /// For a host header: directives for the headers that it leads to and that kernels can use.
    std::string device_part_of(const std::string& name) {
        NameSet seen;
        std::string text;
        follow(name, seen, text);
        return text;
    }

private:
    void follow(const std::string& name, NameSet& seen, std::string& text) {
        // There are thousands of operators' headers, and they lead nowhere new.
        if (!is_pytorch_header(name) || (name.starts_with("ATen/ops/") && !seen.empty()) ||
            !seen.insert(name).second)
            return;
        if (serves_kernels(name) || stand_in_for(name).is_always_used) {
            if (path_of(name)) text += "#include <" + name + ">\n";
            return;
        }
        for (const HeaderName& included : includes_of(name)) follow(included.name, seen, text);
        if (name == "torch/types.h") text += "namespace torch { using namespace at; }\n";
    }

    const std::vector<HeaderName>& includes_of(const std::string& name) {
        const auto [entry, is_new] = includes_.try_emplace(name);
        if (const auto path = is_new ? path_of(name) : std::nullopt)
            entry->second = includes_in(read_file(*path));
        return entry->second;
    }

    std::filesystem::path folder_;
    std::map<std::string, std::vector<HeaderName>> includes_;
};

}  // namespace

bool is_pytorch_header(std::string_view name) { return starts_with_one_of(name, "torch/ ATen/ c10/ THC/"); }

bool is_pytorch_folder(const std::filesystem::path& folder) {
    return is_main_folder(folder) || has_file(folder, "torch/nn/module.h");
}

const std::vector<std::string>& installed_pytorch_folders() {
    static const std::vector<std::string> folders = ask_python();
    return folders;
}

PytorchHeader pytorch_header(const std::string& name, const std::vector<std::string>& include_dirs) {
    const auto folder = std::ranges::find_if(include_dirs, is_main_folder);
    if (const PytorchStandIn& stand_in = stand_in_for(name);
        folder == include_dirs.end() || stand_in.is_always_used)
        return {std::string(imaginary_folder) += stand_in.name, std::string(stand_in.text)};

    static std::mutex mutex;
    static std::map<std::string, Installation> installations;
    const std::lock_guard lock(mutex);
    Installation& installation = installations.try_emplace(*folder, *folder).first->second;
    if (const auto path = serves_kernels(name) ? installation.path_of(name) : std::nullopt) return {*path};
    return {std::string(imaginary_folder) + name, installation.device_part_of(name)};
}

}  // namespace flagsweep
