#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace flagsweep {

/// The state of a GPU while a row was timed: its lowest clocks and its highest temperature.
struct Conditions {
    std::optional<std::int64_t> sm_clock_mhz;
    std::optional<std::int64_t> memory_clock_mhz;
    std::optional<std::int64_t> temperature_c;
    std::string throttled_by;      // "power", "temperature" or "hardware"; empty if it was not throttled
    bool shared = false;           // another process was using it
    bool waited_for_host = false;  // it ran the launches faster than the host could queue them

    /// Takes in a further reading.
    void include(const Conditions& reading);

    /// Why the timing is suspect; empty if it is not.
    std::string warning() const;
};

}  // namespace flagsweep
