#pragma once

#include <string>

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
}  // namespace cause

/// A reason for a difference that is no flag.
struct Diagnosis {
    std::string cause;
    std::string evidence;
    std::string advice;

    bool is_bug() const { return cause != cause::atomic_order && cause != cause::summation_order; }
};

}  // namespace flagsweep
