#include "model/variant.hpp"

namespace flagsweep {

std::vector<std::string> shortest_options(const MathFlags& flags) {
    const MathFlags implied = flags.fast_intrinsics ? fast_math_flags : MathFlags{};
    std::vector<std::string> options;
    if (flags.fast_intrinsics) options.emplace_back("use_fast_math");
    for (const MathFlag& flag : math_flags) {
        if (flags.*flag.member != implied.*flag.member)
            options.push_back(std::string(flag.option) + (flags.*flag.member ? "=true" : "=false"));
    }
    return options;
}

}  // namespace flagsweep
