#pragma once

#include <string>

#include "model/row.hpp"
#include "process/channel.hpp"

namespace flagsweep {

/// On standard error: a bar that redraws itself on a terminal, and elsewhere a plain line now and then.
class Progress {
public:
    explicit Progress(std::size_t total);
    ~Progress() { clear(); }
    Progress(const Progress&) = delete;
    Progress& operator=(const Progress&) = delete;

    void advance(const Row& finished);

    /// Takes the bar off the screen, for other text to follow.
    void clear();

private:
    void draw(const std::string& doing);

    std::size_t total_;
    std::size_t done_ = 0;
    bool on_terminal_;
    bool drawn_ = false;
    Clock::time_point started_ = Clock::now();
    Clock::time_point shown_;
};

}  // namespace flagsweep
