#pragma once

#include <cstdio>
#include <string>
#include <thread>

namespace flagsweep {

/// Prints on standard output or standard error, in place of the waiting line if one is drawn.
void print_to(std::FILE* stream, const std::string& text);

/// Whether standard error is a terminal that can draw a line again.
bool can_redraw();

/// What draws `line` over the cursor's line, cut to the terminal's width. An empty one clears it.
std::string redrawn(const std::string& line);

/// While it lives, a command that has printed nothing for a while says how long it has run, and at what.
class WaitingLine {
public:
    /// `command` stands in where no Activity is named.
    explicit WaitingLine(std::string command);

private:
    std::jthread thread_;
};

}  // namespace flagsweep
