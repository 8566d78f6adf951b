#include "toolchain/shortcuts/reach.hpp"

#include <algorithm>

#include "toolchain/fast_calls.hpp"
#include "toolchain/promote/counterparts.hpp"
#include "toolchain/words.hpp"

namespace flagsweep {
namespace {

/// Among reserved names are intrinsics, the compiler's built-ins and the macros that the flags set.
bool is_harmless_reserved_name(const std::string& name) {
    constexpr std::string_view prelude_parameters = "__a __b __c";
    return is_one_of(name, prelude_parameters) ||
           is_one_of(name,
                     "__global__ __device__ __host__ __shared__ __constant__ __grid_constant__ __restrict__ "
                     "__restrict __forceinline__ __noinline__ __launch_bounds__ __align__ __activemask "
                     "__builtin_bit_cast __ldg __ldcs __stcs __popc __clz __ffs __brev") ||
           starts_with_one_of(name, "__flagsweep_ __sync __threadfence __shfl_ __ballot_ __any_ __all_");
}

bool is_math_function(const std::string& name) {
    const auto in_library = [](const std::string& f32_name) {
        const auto counterpart = f64_counterpart(f32_name);
        return counterpart && !counterpart->definition.empty();
    };
    return in_library(name) || in_library(name + "f") || name.starts_with("nextafter");
}

bool may_divide_or_take_root(const std::string& name) {
    if (name.starts_with("__")) return !is_harmless_reserved_name(name);
    const std::string stem = name.ends_with('f') ? name.substr(0, name.size() - 1) : name;
    return !is_one_of(stem, functions_free_of_division) && is_math_function(name);
}

bool is_omitted_in_minimal_mode(const std::string& name) {
    return starts_with_one_of(name, "cuda CU tex surf make_cuda __cuda __nv __tex libraryPropertyType") ||
           is_one_of(name, "MAJOR_VERSION MINOR_VERSION PATCH_LEVEL") ||
           (name.starts_with("__") && looks_like_macro(name));
}

}  // namespace

FlagReach& FlagReach::operator|=(const FlagReach& other) {
    division |= other.division;
    square_root |= other.square_root;
    intrinsics |= other.intrinsics;
    return *this;
}

FlagReach reach_in_source(TokenSpan tokens) {
    FlagReach reach;
    NameSet names;
    for (const Token& token : tokens) {
        reach.division |= token.text.starts_with('/');
        if (!token.is_identifier() || !names.insert(token.text).second) continue;
        const bool may = may_divide_or_take_root(token.text);
        reach |= {.division = may, .square_root = may, .intrinsics = !intrinsic_for(token.text).empty()};
    }
    return reach;
}

FlagReach reach_in_ptx(std::string_view ptx) {
    const auto has_f32 = [&](std::string_view operation) {
        for (std::size_t at = ptx.find(operation); at != std::string_view::npos;
             at = ptx.find(operation, at + 1))
            if (ptx.substr(at, ptx.find_first_of(" \t", at) - at).ends_with(".f32")) return true;
        return false;
    };
    return {.division = has_f32("div.") || has_f32("rcp."), .square_root = has_f32("sqrt.")};
}

bool fits_minimal_mode(TokenSpan tokens) {
    return std::none_of(tokens.begin(), tokens.end(), [](const Token& token) {
        return token.is_identifier() && is_omitted_in_minimal_mode(token.text);
    });
}

bool permit_shortcuts(const std::vector<std::string>& options) {
    return std::all_of(options.begin(), options.end(), [](const std::string& option) {
        return is_one_of(
            option.substr(0, option.find('=')),
            "--fmad --prec-div --prec-sqrt --ftz --use_fast_math --gpu-architecture --std "
            "--define-macro --undefine-macro --include-path --pre-include --maxrregcount "
            "--ptxas-options --generate-line-info --restrict --extra-device-vectorization "
            "--device-as-default-execution-space --disable-warnings --diag-suppress --generate-code");
    });
}

}  // namespace flagsweep
