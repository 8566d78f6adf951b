#include "cases/recording/sources.hpp"

#include <algorithm>

#include "base/parallel.hpp"
#include "base/status.hpp"
#include "capture/log.hpp"
#include "toolchain/cubin.hpp"
#include "toolchain/nvcc/installation.hpp"
#include "toolchain/options.hpp"
#include "toolchain/source/files.hpp"

namespace flagsweep {
namespace {

constexpr double build_timeout_s = 600;

bool is_below(const std::filesystem::path& path, const std::filesystem::path& folder) {
    const std::filesystem::path way = path.lexically_relative(folder);
    return !way.empty() && *way.begin() != "..";
}

bool is_in_toolkit(const std::filesystem::path& path) {
    static const std::filesystem::path toolkit =
        std::filesystem::canonical(find_nvcc()).parent_path().parent_path();
    const std::filesystem::path real = std::filesystem::weakly_canonical(path);
    return is_below(real, toolkit / "include") || is_below(real, toolkit / "targets");
}

/// Such headers come with a machine's packages, and are not the program's own.
bool is_installed(const std::filesystem::path& path) {
    const std::filesystem::path real = std::filesystem::weakly_canonical(path);
    return is_below(real, "/usr/include") || is_below(real, "/usr/lib") || is_in_toolkit(path);
}

/// A name that a macro pastes together is in no text, so a file with `##` may have any kernel.
bool may_have(const SourceFiles& files, const std::set<std::string>& kernels) {
    return std::ranges::any_of(files.texts, [&](const auto& file) {
        return file.second.find("##") != std::string::npos ||
               std::ranges::any_of(kernels, [&](const std::string& kernel) {
                   const std::string name = capture::plain_name(kernel);
                   const std::string unqualified = name.substr(0, name.find('<'));
                   return file.second.find(unqualified.substr(unqualified.rfind(':') + 1)) !=
                          std::string::npos;
               });
    });
}

std::size_t shared_names(const std::set<std::string>& first, const std::set<std::string>& second) {
    std::set<std::string> names;
    std::ranges::transform(first, std::inserter(names, names.end()), capture::plain_name);
    return std::ranges::count_if(
        second, [&](const std::string& name) { return names.contains(capture::plain_name(name)); });
}

}  // namespace

ProgramSources::ProgramSources(const std::vector<BuildUnit>& units, const std::set<std::string>& kernels,
                               int architecture) {
    CompilePool pool(thread_count(), build_timeout_s);
    std::vector<std::shared_future<Module>> builds;
    for (const BuildUnit& unit : units) {
        CompileRequest request{.source = snapshot_source(unit.source, {}, {}, unit.options),
                               .options = unit.options,
                               .architecture = architecture};
        const SourceFiles files = SourceFiles::unpack(request.source, unit.options);
        if (!may_have(files, kernels)) continue;
        choose_nvcc(request.source);
        // Optimising would conflict with -G, which alone keeps the types.
        std::erase_if(request.options, [](const std::string& option) {
            return starts_with_one_of(option, "--ptxas-options --dopt --generate-line-info");
        });
        request.options.emplace_back("--device-debug");
        builds.push_back(pool.compile(request, false));
        KnownSource& source = sources_.emplace_back(KnownSource{unit});
        for (const auto& [path, text] : files.texts) source.files.push_back(path);
    }
    for (std::size_t index = 0; index < sources_.size(); ++index) {
        try {
            const std::string& cubin = builds[index].get().cubin;
            for (const std::string& kernel : Cubin(cubin).kernels()) sources_[index].kernels.insert(kernel);
            sources_[index].info = read_debug_info(cubin);
        } catch (const VariantFailure& failure) {
            sources_[index].failure = failure.what();
        }
    }
    for (const auto& [path, digest] : pool.late_headers()) {
        for (KnownSource& source : sources_) source.files.push_back(path);
    }
}

std::optional<KnownKernel> ProgramSources::find(const Launch& launch,
                                                const std::set<std::string>& neighbours) const {
    const std::string name = capture::plain_name(launch.entry);
    const auto has_name = [&](const std::string& kernel) { return capture::plain_name(kernel) == name; };
    std::optional<KnownKernel> best;
    std::tuple<bool, std::size_t, bool> best_fit;
    for (const KnownSource& source : sources_) {
        for (const std::string& kernel : source.kernels) {
            const auto function = source.info->functions.find(capture::full_name(kernel));
            if (!has_name(kernel) || function == source.info->functions.end() ||
                !std::ranges::equal(
                    function->second, launch.parameters, {},
                    [](const Declared& declared) { return declared.type->bytes; },
                    [](const Parameter& parameter) { return parameter.bytes.size(); }))
                continue;
            const std::tuple fit(function->first == capture::full_name(launch.entry),
                                 shared_names(source.kernels, neighbours),
                                 source.kernels.size() == neighbours.size());
            if (best && fit <= best_fit) continue;
            const bool can_be_written =
                std::ranges::count_if(source.kernels, has_name) == 1 && name.find('{') == std::string::npos;
            best = {&source, can_be_written ? name : kernel, &function->second};
            best_fit = fit;
        }
    }
    return best;
}

SourceCopies::SourceCopies(const std::set<const KnownSource*>& sources,
                           const std::filesystem::path& recording) {
    for (const KnownSource* source : sources) {
        for (const std::filesystem::path file : source->files) {
            if (!is_installed(file)) copied_.insert(std::filesystem::absolute(file).lexically_normal());
        }
    }
    if (!copied_.empty()) root_ = copied_.begin()->parent_path();
    std::set<std::filesystem::path> reached = copied_;
    for (const KnownSource* source : sources) {
        for (const std::filesystem::path folder : option_values(source->unit.options, "include-path")) {
            if (has_copy_below(folder)) reached.insert(folder);
        }
    }
    for (const std::filesystem::path& path : reached) {
        while (!is_below(path, root_)) root_ = root_.parent_path();
    }
    for (const std::filesystem::path& file : copied_) {
        const std::filesystem::path copy = recording / path_of(file);
        std::filesystem::create_directories(copy.parent_path());
        std::filesystem::copy_file(file, copy, std::filesystem::copy_options::overwrite_existing);
    }
}

bool SourceCopies::has_copy_below(const std::filesystem::path& folder) const {
    return std::ranges::any_of(copied_,
                               [&](const std::filesystem::path& file) { return is_below(file, folder); });
}

std::string SourceCopies::path_of(const std::filesystem::path& original) const {
    return is_installed(original) ? original
                                  : ("src" / original.lexically_relative(root_)).lexically_normal();
}

std::vector<std::string> SourceCopies::options_of(const KnownSource& source) const {
    std::vector<std::string> typed;
    for (std::string option : split_math_flags(source.unit.options).others) {
        const std::size_t value = option.find('=') + 1;
        if (starts_with_one_of(option, "--include-path= --pre-include=")) {
            const std::filesystem::path path = option.substr(value);
            if (!has_copy_below(path) &&
                (!is_installed(path) || (is_in_toolkit(path) && !is_below(path, "/usr/include"))))
                continue;
            option = option.substr(0, value) + path_of(path);
        }
        if (!starts_with_one_of(option, "--compiler-bindir=/ --generate-line-info"))
            typed.push_back(nvcc_spelling(option));
    }
    return typed;
}

}  // namespace flagsweep
