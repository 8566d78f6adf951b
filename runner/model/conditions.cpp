#include "model/conditions.hpp"

#include <algorithm>

namespace flagsweep {

void Conditions::include(const Conditions& reading) {
    for (const auto clock : {&Conditions::sm_clock_mhz, &Conditions::memory_clock_mhz}) {
        if (reading.*clock && (!(this->*clock) || reading.*clock < this->*clock))
            this->*clock = reading.*clock;
    }
    temperature_c = std::max(temperature_c, reading.temperature_c);
    if (throttled_by.empty()) throttled_by = reading.throttled_by;
    shared = shared || reading.shared;
    waited_for_host = waited_for_host || reading.waited_for_host;
}

std::string Conditions::warning() const {
    std::string text = throttled_by.empty() ? "" : "throttled by " + throttled_by;
    if (shared) text += (text.empty() ? "" : "; ") + std::string("another process used the GPU");
    if (waited_for_host)
        text +=
            (text.empty() ? "" : "; ") + std::string("it times the host's launch rate, so use fewer steps");
    return text;
}

}  // namespace flagsweep
