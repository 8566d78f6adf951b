#pragma once

#include <string>

#include "base/errors.hpp"

namespace flagsweep {

/// The names in diagnoses.csv.
namespace cause {
inline constexpr const char* atomic_order = "atomic_order";
inline constexpr const char* race = "race";
inline constexpr const char* layout = "layout";
inline constexpr const char* summation_order = "summation_order";
inline constexpr const char* unwritten_output = "unwritten_output";
inline constexpr const char* reads_uninitialised = "reads_uninitialised";
inline constexpr const char* out_of_bounds = "out_of_bounds";
inline constexpr const char* unexplained_variation = "unexplained_variation";
inline constexpr const char* nonfinite = "nonfinite";
inline constexpr const char* cancellation = "cancellation";
inline constexpr const char* absorption = "absorption";
inline constexpr const char* narrowing = "narrowing";
inline constexpr const char* conversion_range = "conversion_range";
inline constexpr const char* integer_overflow = "integer_overflow";
inline constexpr const char* shuffle_mask = "shuffle_mask";
inline constexpr const char* missing_fence = "missing_fence";
inline constexpr const char* restrict_alias = "restrict_alias";
inline constexpr const char* lost_value = "lost_value";
}  // namespace cause

/// A reason for a difference that is no flag.
struct Diagnosis {
    std::string cause;
    std::string evidence;
    std::string advice;
    SourcePosition position;  // the line to look at, where one is known

    bool is_variation() const {
        return cause == cause::atomic_order || cause == cause::unexplained_variation;
    }
    bool is_bug() const { return !is_variation() && cause != cause::summation_order; }
    /// More precision would cure it, so a more precise run of the same code shows it.
    bool is_loss_of_digits() const {
        return cause == cause::cancellation || cause == cause::absorption || cause == cause::narrowing;
    }
    /// A more precise run of the same code has it too, and says nothing of it.
    bool hides_from_own_code() const { return is_bug() && !is_loss_of_digits() && cause != cause::nonfinite; }
};

}  // namespace flagsweep
