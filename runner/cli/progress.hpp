#pragma once

#include <string>

#include "base/channel.hpp"
#include "studies/sweep/result_writer.hpp"

namespace flagsweep {

/// On standard error: a bar that redraws itself on a terminal, and elsewhere a plain line now and then.
class Progress final : public SweepObserver {
public:
    Progress();
    ~Progress() override { finish(); }
    Progress(const Progress&) = delete;
    Progress& operator=(const Progress&) = delete;

    void start(std::size_t to_measure) override;
    void advance(const Row& finished) override;
    /// Takes the bar off the screen, for other text to follow.
    void finish() override;
    void say(const std::string& text) override;

    /// For work that is not counted in rows. `share` runs from 0 to 1.
    void tell(double share, const std::string& doing);

private:
    bool is_due() const;
    void draw(const std::string& doing);
    void draw_bar(double share, const std::string& text, const std::string& doing);

    std::size_t total_ = 0;
    std::size_t done_ = 0;
    bool on_terminal_;
    bool drawn_ = false;
    Clock::time_point started_ = Clock::now();
    Clock::time_point shown_;
};

}  // namespace flagsweep
