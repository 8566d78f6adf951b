#include "blame/mix.hpp"

#include <algorithm>

#include "plan/variants.hpp"

namespace flagsweep {

MathFlags FlagPair::on(const SourceLine& line, const Mix& mix) const {
    MathFlags flags = variant;
    for (auto site = mix.lower_bound({line, 0}); site != mix.end() && site->line == line; ++site)
        flags.*math_flags[site->flag].member = baseline.*math_flags[site->flag].member;
    return flags;
}

Site site_of(const SourceLine& line, bool MathFlags::*member) {
    const auto* flag = std::ranges::find(math_flags, member, &MathFlag::member);
    return {line, static_cast<std::size_t>(flag - math_flags.begin())};
}

std::vector<std::string> options_with(const Variant& variant, const MathFlags& flags) {
    std::vector<std::string> options;
    for (const std::string& option : shortest_options(flags)) options.push_back("--" + option);
    for (std::string& option : precise_variant(variant).options) options.push_back(std::move(option));
    return options;
}

}  // namespace flagsweep
