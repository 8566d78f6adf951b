#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "model/wire_model.hpp"
#include "model/workload.hpp"

/// What `flagsweep record` and the library that it injects tell each other, through files in one folder.
/// Both come from one build, so this is no stored format.
namespace flagsweep::capture {

/// Names the folder.
inline constexpr const char* folder_variable = "FLAGSWEEP_CAPTURE";
inline constexpr const char* request_file = "request";
inline constexpr const char* census_file = "census";
inline constexpr const char* take_prefix = "take-";
/// Left by each process but the first that uses the GPU.
inline constexpr const char* other_process_file = "other-process";

struct Request {
    std::string cupti;  // the library's path
    std::vector<std::string> kernels;
    std::vector<std::uint64_t> launches;
    std::uint64_t first = 0;  // of the window; 0 without one
    std::uint64_t last = 0;
    std::uint64_t most_bytes = 0;
};

/// An allocation, a module's variable, or what the host wrote during a window.
struct Memory {
    std::uint64_t bytes = 0;
    std::string symbol;  // mangled
    std::string module;  // that the variable is in
    /// Files in the folder, named by their digest. What the host wrote has no `after`.
    std::string before;
    std::string after;
    /// Each word that holds an address in another memory. Only the types can tell which are pointers.
    std::vector<Relocation> pointers;
};

struct Step {
    /// `entry` is mangled, and parameters have only bytes and possible pointers.
    Launch launch;
    std::string module;  // the file that has its cubin
};

/// One launch, or one window.
struct Take {
    std::uint64_t launch = 0;  // among the kernel's own; 0 for a window
    std::vector<Memory> memory;
    std::vector<Step> steps;
    std::string obstacle;  // why it cannot be replayed
    std::string fault;     // of the program's own launch; each memory's `after` is then its `before`
    std::vector<std::string> notes;
};

struct Tally {
    std::uint64_t launches = 0;
    std::uint64_t nanoseconds = 0;
};

struct Census {
    std::map<std::string, Tally> kernels;  // by mangled name
    std::uint64_t launches = 0;
    std::vector<std::string> notes;
};

/// Demangled, without unnamed namespaces or any other hash that differs from one build to the next.
std::string full_name(const std::string& symbol);

/// "dsp::scale<float>": the full name with no return type or parameters.
std::string plain_name(const std::string& mangled);

/// Thrust's and CUB's, whose sources are not the user's.
bool is_library_kernel(const std::string& mangled);

/// Whether the user means this kernel by `wanted`, which may leave out namespaces and template arguments.
bool is_named(const std::string& mangled, const std::string& wanted);

}  // namespace flagsweep::capture

namespace flagsweep::wire {
// clang-format off
template <> inline constexpr int member_count<capture::Census> = 3;
template <> inline constexpr int member_count<capture::Memory> = 6;
template <> inline constexpr int member_count<capture::Request> = 6;
template <> inline constexpr int member_count<capture::Step> = 2;
template <> inline constexpr int member_count<capture::Take> = 6;
// clang-format on
}  // namespace flagsweep::wire
