#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

#include "base/descriptor.hpp"

namespace flagsweep {

using Clock = std::chrono::steady_clock;

inline double seconds_since(Clock::time_point start) {
    return std::chrono::duration<double>(Clock::now() - start).count();
}

struct Message {
    std::string bytes;
    Descriptor attachment;
};

/// Whole messages, each with at most one open file, over one end of a socket pair.
class Channel {
public:
    Channel() = default;
    explicit Channel(Descriptor socket) : socket_(std::move(socket)) {}

    /// False if the other end has gone.
    bool send(std::string_view bytes, int attachment = -1);

    /// Whether a message, or the end of them, arrives in time.
    bool wait(double seconds);

    /// Nothing if the other end has gone.
    std::optional<Message> receive();

    /// Ends a `wait` or `receive` in another thread.
    void shut_down();

private:
    Descriptor socket_;
};

}  // namespace flagsweep
