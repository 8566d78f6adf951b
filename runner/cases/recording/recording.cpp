#include "cases/recording/recording.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/files.hpp"
#include "base/first_seen.hpp"
#include "base/text.hpp"
#include "cases/recording/kernel_table.hpp"
#include "cases/toml/config/config.hpp"
#include "toolchain/cubin.hpp"

namespace flagsweep {
namespace {

constexpr std::string_view config_heading =
    R"(# A recording of a program's launches. Paths are relative to this file.
# The first variant has the program's own flags. Each tolerance is a guess from the output's type: set your own.
compiler = "nvcc"

[recording]
format = {}
)";

template <typename T>
T read_log(const std::filesystem::path& path) {
    return wire::Reader(read_file(path)).get<T>();
}

std::string name_of(const capture::Take& take, const capture::Request& request) {
    FirstSeen names;
    for (const capture::Step& step : take.steps) {
        if (!step.launch.copy) names.index_of(capture::plain_name(step.launch.entry));
    }
    if (take.launch > 0)
        return names.names().front() + (take.launch > 1 ? fmt::format(" launch {}", take.launch) : "");
    constexpr std::size_t most_named = 3;
    return fmt::format(
        "{}{} window {}:{}",
        fmt::join(std::span(names.names()).first(std::min(names.names().size(), most_named)), "+"),
        names.names().size() > most_named ? "+more" : "", request.first, request.last);
}

class RecordingWriter {
public:
    RecordingWriter(const capture::Request& request, std::filesystem::path captured)
        : request_(request), captured_(std::move(captured)) {
        for (std::size_t number = 0; exists(captured_ / (capture::take_prefix + std::to_string(number)));
             ++number)
            takes_.push_back(
                read_log<capture::Take>(captured_ / (capture::take_prefix + std::to_string(number))));
    }

    RecordingSummary write(std::vector<BuildUnit> units, int architecture,
                           const std::filesystem::path& folder) {
        std::set<std::string> kernels;
        for (const capture::Take& take : takes_) {
            for (const capture::Step& step : take.steps) {
                if (!step.module.empty() && kernels.insert(step.launch.entry).second)
                    modules_.try_emplace(step.module);
            }
        }
        has_build_ = !units.empty();
        if (!has_build_) units = units_with_lines();
        const ProgramSources sources(units, kernels, architecture);
        for (const KnownSource& source : sources.sources()) {
            if (!source.failure.empty())
                summary_.notes.push_back(
                    fmt::format("{} does not build as given; pass its options with --nvcc or -p: {}",
                                source.unit.source.filename().string(), source.failure));
        }
        std::vector<KnownTake> known;
        std::set<const KnownSource*> used;
        for (const capture::Take& take : takes_) {
            attempt(take, [&] { known.push_back(identify(take, sources)); });
            for (const KnownKernel& kernel :
                 known.empty() ? std::vector<KnownKernel>{} : known.back().kernels)
                used.insert(kernel.source);
        }
        used.erase(nullptr);
        write_config(known, SourceCopies(used, folder), folder);
        list_kernels();
        return std::move(summary_);
    }

private:
    std::vector<BuildUnit> units_with_lines() {
        std::set<std::filesystem::path> files;
        for (const auto& [module, kernels] : modules_) {
            for (const std::filesystem::path& file : files_with_lines(read_file(captured_ / module))) {
                if (file.extension() == ".cu" && exists(file))
                    files.insert(absolute(file).lexically_normal());
            }
        }
        if (!files.empty())
            summary_.notes.emplace_back(
                "the sources come from the program's line information, which has no options; give them with "
                "--nvcc or -p");
        std::vector<BuildUnit> units;
        std::ranges::transform(files, std::back_inserter(units),
                               [](const std::filesystem::path& file) { return BuildUnit{file}; });
        has_build_ = !units.empty();
        return units;
    }

    const std::set<std::string>& kernels_in(const std::string& module) {
        std::set<std::string>& kernels = modules_[module];
        if (const std::string cubin = kernels.empty() ? read_file(captured_ / module) : ""; !cubin.empty())
            std::ranges::copy(Cubin(cubin).kernels(), std::inserter(kernels, kernels.end()));
        return kernels;
    }

    KnownTake identify(const capture::Take& take, const ProgramSources& sources) {
        if (!take.obstacle.empty()) throw InputError(take.obstacle);
        KnownTake known{name_of(take, request_), &take};
        for (int number = 2; !names_.insert(known.name).second; ++number)
            known.name = fmt::format("{} #{}", name_of(take, request_), number);
        for (const capture::Step& step : take.steps) {
            const auto kernel =
                step.launch.copy ? KnownKernel{} : sources.find(step.launch, kernels_in(step.module));
            if (!kernel && !has_build_)
                throw InputError(
                    "no source; give --nvcc \"BUILD LINE\", -p compile_commands.json or --source FILE");
            if (!kernel)
                throw InputError(take.launch > 0
                                     ? "no source"
                                     : fmt::format("its kernel {} has no source; choose a window without it",
                                                   capture::plain_name(step.launch.entry)));
            known.kernels.push_back(*kernel);
        }
        return known;
    }

    /// A take that cannot be replayed costs only itself.
    void attempt(const capture::Take& take, const std::function<void()>& action) {
        std::string fate = take.launch > 0 ? "recorded" : "in the window";
        try {
            action();
        } catch (const InputError& error) {
            fate = take.launch > 0 ? "skipped: " + error.cause() : "skipped with the window";
            if (take.launch == 0) summary_.notes.push_back("the window is skipped: " + error.cause());
        }
        for (const capture::Step& step : take.steps) fates_[step.launch.entry][take.launch] = fate;
    }

    void write_config(const std::vector<KnownTake>& known, const SourceCopies& copies,
                      const std::filesystem::path& folder) {
        std::string text = fmt::format(config_heading, recording_format);
        std::set<std::string> files;
        for (const KnownTake& each : known) {
            attempt(*each.take, [&] {
                const KernelTable table = kernel_table(each, copies, captured_);
                parse_config(table.text, recorded_config_path(folder));
                files.insert(table.files.begin(), table.files.end());
                text += '\n';
                for (const std::string& note : table.notes) {
                    summary_.notes.push_back(each.name + ": " + note);
                    text += "# Note: " + note + ".\n";
                }
                text += table.text;
                ++summary_.cases;
            });
        }
        if (summary_.cases == 0) return;
        create_directories(folder / "data");
        for (const std::string& file : files) rename(captured_ / file, folder / "data" / file);
        replace_file(recorded_config_path(folder), text);
    }

    std::string fate_of(const std::string& kernel, const capture::Tally& tally) const {
        FirstSeen fates;
        for (const auto& [launch, fate] :
             fates_.contains(kernel) ? fates_.at(kernel) : std::map<std::uint64_t, std::string>{})
            fates.index_of(fate);
        if (!fates.names().empty()) return fmt::to_string(fmt::join(fates.names(), "; "));
        if (tally.launches == 0)
            return "skipped: it runs only in CUDA graphs, or is launched by another kernel";
        return capture::is_library_kernel(kernel) ? "skipped: a library's kernel" : "not chosen";
    }

    void list_kernels() {
        const std::filesystem::path path = captured_ / capture::census_file;
        const auto census =
            exists(path) && !is_empty(path) ? read_log<capture::Census>(path) : capture::Census{};
        for (const auto& [kernel, tally] : census.kernels)
            summary_.kernels.push_back({capture::plain_name(kernel), tally, fate_of(kernel, tally)});
        std::ranges::stable_sort(summary_.kernels, std::greater<>(),
                                 [](const KernelFate& kernel) { return kernel.tally.nanoseconds; });
        summary_.notes.insert(summary_.notes.end(), census.notes.begin(), census.notes.end());
        if (exists(captured_ / capture::other_process_file))
            summary_.notes.emplace_back("several processes used the GPU, and only the first is recorded");
        if (census.kernels.empty())
            summary_.notes.emplace_back("the program launched no kernel");
        else if (request_.first > 0 && takes_.empty())
            summary_.notes.push_back(fmt::format("the program ended before launch {}; {} were seen",
                                                 request_.last, census.launches));
        for (const std::string& wanted : request_.kernels) {
            if (std::ranges::none_of(census.kernels, [&](const auto& kernel) {
                    return capture::is_named(kernel.first, wanted);
                }))
                summary_.notes.push_back(fmt::format("the program launched no kernel named '{}'", wanted));
        }
        for (const std::uint64_t launch : request_.first > 0 || census.kernels.empty()
                                              ? std::vector<std::uint64_t>{}
                                              : request_.launches) {
            if (launch > 1 && std::ranges::count(takes_, launch, &capture::Take::launch) == 0)
                summary_.notes.push_back(
                    fmt::format("no chosen kernel is launched {}", count_of(launch, "time")));
        }
    }

    const capture::Request& request_;
    std::filesystem::path captured_;
    std::vector<capture::Take> takes_;
    std::map<std::string, std::set<std::string>> modules_;               // their kernels, once they are read
    std::map<std::string, std::map<std::uint64_t, std::string>> fates_;  // by mangled name and launch
    std::set<std::string> names_;
    bool has_build_ = false;
    RecordingSummary summary_;
};

}  // namespace

std::filesystem::path recorded_config_path(const std::filesystem::path& folder) {
    return folder / "sweep.toml";
}

RecordingSummary write_recording(const capture::Request& request, const std::filesystem::path& captured,
                                 std::vector<BuildUnit> units, int architecture,
                                 const std::filesystem::path& folder) {
    return RecordingWriter(request, captured).write(std::move(units), architecture, folder);
}

}  // namespace flagsweep
