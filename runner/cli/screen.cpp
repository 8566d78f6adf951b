#include "cli/screen.hpp"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <condition_variable>
#include <cstdlib>
#include <mutex>
#include <utility>

#include "base/activity.hpp"
#include "base/channel.hpp"
#include "results/report/terminal.hpp"

namespace flagsweep {
namespace {

std::mutex screen_mutex;  // over the streams and the next three
Clock::time_point last_printed;
bool line_is_taken = false;  // by a bar, or by text without its end
bool waiting_line_is_drawn = false;

std::size_t terminal_width() {
    winsize size{};
    return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

void clear_waiting_line() {
    if (std::exchange(waiting_line_is_drawn, false)) std::fputs(redrawn("").c_str(), stderr);
}

void tell_of_waiting(const std::string& command, Clock::time_point started) {
    const std::string activity = Activity::current();
    const double waited_s = seconds_since(started);
    const double quiet_s = seconds_since(std::max(started, last_printed));
    const std::string line = fmt::format("[{:.0f} s] {}", waited_s, activity.empty() ? command : activity);
    if (can_redraw()) {
        if (quiet_s < 1 || line_is_taken) return;
        std::fputs(redrawn(line).c_str(), stderr);
        waiting_line_is_drawn = true;
    } else if (quiet_s >= std::clamp(waited_s / 4, activity.empty() ? 10.0 : 1.0, 300.0)) {
        // A log keeps every line, so it gets ever fewer, and few that tell nothing but the time.
        std::fputs(printable(line + '\n').c_str(), stderr);
        last_printed = Clock::now();
    }
}

}  // namespace

// A closed terminal or pipe must not end a run, so failures to print are ignored.
void print_to(std::FILE* stream, const std::string& text) {
    if (text.empty()) return;
    const std::lock_guard lock(screen_mutex);
    clear_waiting_line();
    std::fputs(text.c_str(), stream);
    std::fflush(stream);
    line_is_taken = !text.ends_with('\n') && text != redrawn("");
    last_printed = Clock::now();
}

bool can_redraw() {
    const char* terminal = std::getenv("TERM");
    return isatty(STDERR_FILENO) != 0 && (terminal == nullptr || std::string_view(terminal) != "dumb");
}

std::string redrawn(const std::string& line) {
    return fmt::format("\r{}\x1b[K", printable(line).substr(0, terminal_width() - 1));
}

WaitingLine::WaitingLine(std::string command)
    : thread_([command = std::move(command), started = Clock::now()](const std::stop_token& stop) {
          std::condition_variable_any never;
          std::unique_lock lock(screen_mutex);
          while (!never.wait_for(lock, stop, std::chrono::milliseconds(200),
                                 [&] { return stop.stop_requested(); }))
              tell_of_waiting(command, started);
          clear_waiting_line();
      }) {}

}  // namespace flagsweep
