#include "toolchain/architecture.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <tuple>

#include "toolchain/options.hpp"
#include "toolchain/words.hpp"

namespace flagsweep {
namespace {

bool runs_machine_code(int device, int code) { return code / 10 == device / 10 && code <= device; }

/// The driver takes the newest machine code that fits, else the newest PTX.
auto preference_for(const std::string& generated, int device) {
    const auto parts = split_at(generated, ",");  // arch=compute_80, code=sm_80
    const int target = architecture_number(parts.front());
    const int code = architecture_number(parts.back());
    const bool is_ptx = !parts.back().starts_with("code=sm_");
    const bool fits = !is_ptx && runs_machine_code(device, code);
    return std::tuple(target <= device, fits, fits ? code : 0, is_ptx, target);
}

}  // namespace

int architecture_number(std::string_view name) {
    return std::atoi(std::string(name.substr(name.find('_') + 1)).c_str());
}

std::string architecture_of(const CompileRequest& request) {
    auto generated = option_values(request.options, "generate-code");
    if (const auto own = option_values(request.options, "gpu-architecture"); !own.empty())
        generated.push_back(fmt::format("arch={0},code={0}", own.back()));
    if (generated.empty()) return fmt::format("sm_{}", request.architecture);
    const std::string best = std::ranges::max(
        generated, {}, [&](const std::string& each) { return preference_for(each, request.architecture); });
    return "sm" + best.substr(best.find('_'), best.find(',') - best.find('_'));
}

std::string machine_architecture(const std::string& target, int device) {
    return runs_machine_code(device, architecture_number(target)) ? target : fmt::format("sm_{}", device);
}

std::string target_of_ptx(std::string_view ptx) {
    constexpr std::string_view directive = ".target";
    for (std::size_t at = ptx.find(directive); at != std::string_view::npos;
         at = ptx.find(directive, at + 1)) {
        const std::size_t line = ptx.rfind('\n', at) + 1;
        if (ptx.substr(line, at - line).find("//") != std::string_view::npos) continue;
        for (const std::string& word : split_at(ptx.substr(at, ptx.find('\n', at) - at), ", \t\r/"))
            if (word.starts_with("sm_")) return word;
    }
    return "";
}

}  // namespace flagsweep
