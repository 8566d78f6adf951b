#include "backend/emulator/machine/console.hpp"

#include <cstdio>

namespace flagsweep::emulator {

void Console::print(std::string_view text) {
    if (is_full()) return;
    const std::string_view shown = text.substr(0, limit_bytes - printed_);
    std::fwrite(shown.data(), 1, shown.size(), stderr);
    printed_ += text.size();
    if (is_full()) std::fputs("\n[further printf output of this run is not shown]\n", stderr);
}

}  // namespace flagsweep::emulator
