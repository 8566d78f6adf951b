#include "cli/progress.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstdio>

#include "cli/commands.hpp"
#include "cli/screen.hpp"

namespace flagsweep {
namespace {

constexpr std::size_t bar_width = 20;

std::string duration_text(double seconds) {
    const auto whole = static_cast<long>(std::ceil(seconds));
    if (whole < 100) return fmt::format("{} s", whole);
    return whole < 6000 ? fmt::format("{} min", (whole + 30) / 60) : fmt::format("{:.1f} h", seconds / 3600);
}

}  // namespace

Progress::Progress() : on_terminal_(can_redraw()) {}

void Progress::start(std::size_t to_measure) {
    total_ = to_measure;
    started_ = Clock::now();
    if (on_terminal_ && to_measure > 0) draw("compiling and running the first variants");
}

void Progress::say(const std::string& text) {
    finish();
    remark(text);
}

bool Progress::is_due() const {
    // A log gets a line a second at first, and a line a minute through the night.
    const double interval_s = on_terminal_ ? 0.05 : std::clamp(seconds_since(started_) / 10, 1.0, 60.0);
    return seconds_since(shown_) >= interval_s;
}

void Progress::tell(double share, const std::string& doing) {
    if (!is_due()) return;
    shown_ = Clock::now();
    draw_bar(share, fmt::format("{:3.0f}%", 100 * share), doing);
}

void Progress::advance(const Row& finished) {
    ++done_;
    if (done_ > 1 && done_ < total_ && !is_due()) return;
    shown_ = Clock::now();
    draw(fmt::format("{}: {}", finished.case_name, finished.variant));
}

void Progress::draw(const std::string& doing) {
    std::string text = fmt::format("{:{}}/{}", done_, std::to_string(total_).size(), total_);
    // The first row bears the cost of starting up, and predicts nothing.
    if (done_ > 1 && done_ < total_)
        text += fmt::format(", {} left",
                            duration_text(seconds_since(started_) * static_cast<double>(total_ - done_) /
                                          static_cast<double>(done_)));
    draw_bar(static_cast<double>(done_) / static_cast<double>(total_), text, doing);
}

void Progress::draw_bar(double share, const std::string& text, const std::string& doing) {
    if (!on_terminal_) return remark(fmt::format("[{}] {}", text, doing));
    const std::string bar(static_cast<std::size_t>(share * bar_width), '#');
    print_to(stderr, redrawn(fmt::format("[{:{}}] {}  {}", bar, bar_width, text, doing)));
    drawn_ = true;
}

void Progress::finish() {
    if (std::exchange(drawn_, false)) print_to(stderr, redrawn(""));
}

}  // namespace flagsweep
