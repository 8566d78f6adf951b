#pragma once

#include <set>
#include <string>

#include "model/variant.hpp"

namespace flagsweep {

/// A line of the user's. Library code that no line called directly has no file.
struct SourceLine {
    std::string file;
    int number = 0;
    /// For code that the compiler moved, and left without a line: this is the line that uses its result.
    bool inferred = false;

    auto operator<=>(const SourceLine&) const = default;
};

/// One flag on one line.
struct Site {
    SourceLine line;
    std::size_t flag = 0;  // index into math_flags

    bool is(bool MathFlags::*member) const { return math_flags[flag].member == member; }
    auto operator<=>(const Site&) const = default;
};

/// The sites that are precise, which means as in the baseline. All others are as in the variant.
using Mix = std::set<Site>;

/// The two sides that are mixed.
struct FlagPair {
    MathFlags baseline;
    MathFlags variant;

    bool differ_in(bool MathFlags::*member) const { return baseline.*member != variant.*member; }
    MathFlags on(const SourceLine& line, const Mix& mix) const;
};

Site site_of(const SourceLine& line, bool MathFlags::*member);

}  // namespace flagsweep
