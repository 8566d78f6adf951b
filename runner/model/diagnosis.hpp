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
};

}  // namespace flagsweep
