#include "cases/recording/build_lines.hpp"

#include <fmt/format.h>
#include <glob.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/files.hpp"
#include "base/shell.hpp"
#include "base/text.hpp"
#include "toolchain/options.hpp"
#include "toolchain/words.hpp"

namespace flagsweep {
namespace {

std::vector<std::filesystem::path> files_matching(const std::filesystem::path& pattern) {
    if (std::filesystem::exists(pattern)) return {pattern};
    glob_t found{};
    glob(pattern.c_str(), GLOB_NOCHECK, nullptr, &found);
    std::vector<std::filesystem::path> paths(found.gl_pathv, found.gl_pathv + found.gl_pathc);
    globfree(&found);
    return paths;
}

/// From nvcc's own name on, so that ccache and its like are left out.
std::string from_nvcc_on(const std::string& line) {
    for (const std::string& word : split_at(line, " \t")) {
        if (std::filesystem::path(word).stem() == "nvcc") return line.substr(line.find(word));
    }
    return "";
}

}  // namespace

std::vector<BuildUnit> units_of_line(const std::string& line, const std::filesystem::path& folder) {
    const std::string own = from_nvcc_on(line);
    TranslatedOptions translated;
    try {
        translated = translate_options(own.empty() ? line : own, {folder / "build line"}, Compiler::nvcc);
    } catch (const InputError& error) {
        throw InputError(fmt::format("{}, in the build line: {}", error.cause(), line));
    }
    std::vector<BuildUnit> units;
    for (const std::string& pattern : translated.cuda_files) {
        for (const std::filesystem::path& source : files_matching(folder / pattern)) {
            require_file(source, {});
            units.push_back({source.lexically_normal(), translated.options});
        }
    }
    return units;
}

std::vector<BuildUnit> units_of_database(std::filesystem::path path) {
    if (std::filesystem::is_directory(path)) path /= "compile_commands.json";
    const std::string text = decode_text(read_file(path));
    std::vector<BuildUnit> units;
    try {
        for (const nlohmann::json& entry : nlohmann::json::parse(text).get<std::vector<nlohmann::json>>()) {
            std::string line = entry.value("command", "");
            for (const std::string& word : entry.value("arguments", std::vector<std::string>{}))
                line += quoted_for_shell(word) + ' ';
            if (from_nvcc_on(line).empty()) continue;
            const auto folder =
                std::filesystem::absolute(path).parent_path() / entry.at("directory").get<std::string>();
            std::ranges::move(units_of_line(line, folder), std::back_inserter(units));
        }
    } catch (const nlohmann::json::parse_error& error) {
        const auto before = std::string_view(text).substr(0, error.byte);
        throw InputError({path, static_cast<int>(std::ranges::count(before, '\n') + 1)},
                         "this is not valid JSON");
    } catch (const nlohmann::json::exception&) {
        throw InputError({path}, "each entry needs a 'directory', and a 'command' or 'arguments'");
    }
    if (units.empty()) throw InputError({path}, "no entry compiles a CUDA file with nvcc");
    return units;
}

}  // namespace flagsweep
