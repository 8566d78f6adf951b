#pragma once

#include <functional>

namespace flagsweep {

/// From here on, Ctrl-C, SIGTERM and SIGHUP end the program from a thread of their own, whatever the
/// others are doing, with 128 + the signal as its status. Call it before any thread starts.
void handle_interrupts();

/// While it lives, an interrupt calls `last_action` first.
class OnInterrupt {
public:
    explicit OnInterrupt(std::function<void()> last_action);
    ~OnInterrupt();
    OnInterrupt(const OnInterrupt&) = delete;
    OnInterrupt& operator=(const OnInterrupt&) = delete;
};

}  // namespace flagsweep
