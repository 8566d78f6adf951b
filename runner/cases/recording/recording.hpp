#pragma once

#include "capture/log.hpp"
#include "cases/recording/build_lines.hpp"

namespace flagsweep {

inline constexpr std::uint64_t most_recorded_bytes = std::uint64_t{16} << 30;
inline constexpr std::uint64_t most_window_launches = 2000;

/// What became of one kernel of the program.
struct KernelFate {
    std::string name;
    capture::Tally tally;
    std::string fate;  // "recorded", or why not
};

struct RecordingSummary {
    std::vector<KernelFate> kernels;  // by their share of the GPU's time
    std::vector<std::string> notes;
    std::size_t cases = 0;  // without any, no config is written
};

std::filesystem::path recorded_config_path(const std::filesystem::path& folder);

/// Turns what the injected library left in `captured` into a config, data and sources in `folder`. With no
/// `units`, the sources are those that the program's line information names.
RecordingSummary write_recording(const capture::Request& request, const std::filesystem::path& captured,
                                 std::vector<BuildUnit> units, int architecture,
                                 const std::filesystem::path& folder);

}  // namespace flagsweep
