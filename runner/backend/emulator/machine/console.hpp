#pragma once

#include <cstddef>
#include <string_view>

namespace flagsweep::emulator {

/// Passes what kernels print to standard error, up to a limit. One block prints at a time.
class Console {
public:
    static constexpr std::size_t limit_bytes = std::size_t{64} * 1024;

    static Console silent() {
        Console console;
        console.printed_ = limit_bytes + 1;
        return console;
    }

    void print(std::string_view text);

private:
    bool is_full() const { return printed_ > limit_bytes; }

    std::size_t printed_ = 0;
};

}  // namespace flagsweep::emulator
