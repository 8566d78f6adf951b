#include "studies/blame/mix.hpp"

#include <algorithm>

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

}  // namespace flagsweep
