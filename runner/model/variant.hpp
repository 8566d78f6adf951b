#pragma once

#include <array>
#include <compare>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace flagsweep {

/// Names and values, in the order in which the user wrote them.
using NamedTexts = std::vector<std::pair<std::string, std::string>>;

/// The five independent factors, as they are in effect.
struct MathFlags {
    bool fmad = true;
    bool prec_div = true;
    bool prec_sqrt = true;
    bool ftz = false;
    bool fast_intrinsics = false;  // what -use_fast_math does beyond the other four

    auto operator<=>(const MathFlags&) const = default;
};

inline constexpr MathFlags fast_math_flags{true, false, false, true, true};

struct MathFlag {
    std::string_view column;
    std::string_view option;
    bool MathFlags::*member;
};

inline constexpr std::array<MathFlag, 5> math_flags{{
    {"fmad", "fmad", &MathFlags::fmad},
    {"prec_div", "prec-div", &MathFlags::prec_div},
    {"prec_sqrt", "prec-sqrt", &MathFlags::prec_sqrt},
    {"ftz", "ftz", &MathFlags::ftz},
    {"fast_intrinsics", "use_fast_math", &MathFlags::fast_intrinsics},
}};

/// The fewest options that put `flags` in effect, without their dashes.
std::vector<std::string> shortest_options(const MathFlags& flags);

/// One combination of compiler options.
struct Variant {
    std::string label;
    MathFlags flags;
    NamedTexts other_flags;
    /// All that NVRTC gets, the kernel's fixed options included.
    std::vector<std::string> options;
};

}  // namespace flagsweep
