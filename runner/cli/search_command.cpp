#include <future>

#include "cli/commands.hpp"
#include "cli/interrupts.hpp"
#include "cli/progress.hpp"
#include "studies/search/study.hpp"

namespace flagsweep {
namespace {

/// For the launch that is under way, and for running the best inputs again.
constexpr std::chrono::seconds patience_after_interrupt{30};

}  // namespace

ExitStatus search_command(const CommandLine& line) {
    const Config config = config_from(line);
    SearchOptions options = line.search;
    options.variant = line.variant;
    const SearchStudy study(config, line.kernels, options);
    const std::filesystem::path folder = output_folder(line);
    Progress progress;
    SearchObserver observer{
        .show =
            [&](const std::string& text) {
                progress.finish();
                show(text);
            },
        .note = [&](const std::string& text) { progress.say("note: " + text); },
        .progress = [&](double share, const std::string& doing) { progress.tell(share, doing); }};
    std::promise<void> promised;
    const std::future<void> ending = promised.get_future();
    const OnInterrupt on_interrupt([&] {
        observer.is_interrupted = true;
        remark("\ninterrupted; keeping the worst inputs so far");
        ending.wait_for(patience_after_interrupt);
    });
    // Destroyed before `on_interrupt`, which ends the wait however this function is left.
    const std::promise<void> ended = std::move(promised);
    const bool all_ended = study.run(choose_backend(line), folder, line.report.dialect, observer);
    refresh_page(folder);
    return all_ended ? all_well : rows_failed;
}

}  // namespace flagsweep
