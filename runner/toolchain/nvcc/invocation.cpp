#include "toolchain/nvcc/invocation.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/files.hpp"
#include "base/status.hpp"
#include "base/text.hpp"
#include "toolchain/architecture.hpp"
#include "toolchain/diagnostics.hpp"
#include "toolchain/nvcc/installation.hpp"
#include "toolchain/options.hpp"
#include "toolchain/source/declarations.hpp"

namespace flagsweep {
namespace {

constexpr std::string_view name_mark = "__flagsweep_written";

/// The config's other defines come after cuda_runtime.h, which one named `T` would break.
bool may_configure_headers(const std::string& name) { return starts_with_one_of(name, "_ NDEBUG CUDA"); }

/// The folders in the host preprocessor's account of its search, with those that do not exist yet.
NameSet search_folders_in(const std::string& log) {
    NameSet folders;
    bool in_list = false;
    for (const std::string& line : split_at(log, "\n")) {
        if (line.starts_with("ignoring nonexistent directory \""))
            folders.insert(line.substr(line.find('"') + 1, line.size() - line.find('"') - 2));
        if (in_list && line.starts_with(' ')) folders.insert(line.substr(1));
        in_list = line.ends_with("search starts here:") || (in_list && line.starts_with(' '));
    }
    return folders;
}

/// Reads the host preprocessor's `file:12:3: error: text`.
std::optional<CompilerError> preprocessor_error(const std::string& log) {
    for (const std::string& line : split_at(log, "\n")) {
        for (const std::string_view mark : {": fatal error: ", ": error: "}) {
            const std::size_t end = line.find(mark);
            if (end == std::string::npos || line.starts_with(' ') || line.find(':') == end) continue;
            CompilerError error{{line.substr(0, end)}, line.substr(end + mark.size())};
            std::string& file = error.position.file;
            for (std::size_t colon = file.rfind(':');
                 colon != std::string::npos && std::atoi(&file[colon + 1]) > 0; colon = file.rfind(':')) {
                error.position.line = std::atoi(&file[colon + 1]);
                file.resize(colon);
            }
            if (error.position.line > 0) return error;
        }
    }
    return std::nullopt;
}

/// nvcc puts a hash of its input's path into the names of what has internal linkage. That path is temporary.
std::string without_path_hashes(std::string ptx) {
    constexpr std::string_view after_hash = "_8_unit_cup";
    constexpr std::size_t digits = 8;
    for (std::size_t at = ptx.find(after_hash, digits); at != std::string::npos;
         at = ptx.find(after_hash, at + 1))
        ptx.replace(at - digits, digits, digits, '0');
    return ptx;
}

}  // namespace

NvccInvocation::NvccInvocation(const CompileRequest& request, const BuildHooks& hooks,
                               const std::string& declarations)
    : request_(request), snapshot_(SourceFiles::unpack(request.source, request.options)) {
    const std::string input = folder_.write("wrapper.cu", wrapper(declarations));
    const auto began = std::filesystem::last_write_time(input);
    const auto [succeeded, log] = run(
        architecture_of(request), {"-E", "-Xcompiler", "@" + folder_.write("options", preprocessor_options()),
                                   input, "-o", folder_.path_of("whole.cup")});
    if (!succeeded) fail(log);
    const std::string text = folder_.read("whole.cup");
    const std::size_t end = std::min(text.find(name_mark), text.size());
    source_.emplace(std::string_view(text).substr(0, end), snapshot_);
    for (const std::string& line : split_at(std::string_view(text).substr(end), "\n")) {
        if (line.starts_with(name_mark)) names_.emplace_back();
        if (!line.starts_with('#')) names_.back() += replace_all(line, name_mark, "");
    }
    for (std::string& name : names_) name = std::string(trim(name));
    if (names_.size() != request.entries.size() + request.symbols.size())
        throw VariantFailure(Status::compile_error, "nvcc's preprocessor lost the names of the kernels");
    report_dependencies(log, began, hooks);
}

ToolFolder::Outcome NvccInvocation::run(const std::string& architecture,
                                        std::vector<std::string> arguments) const {
    std::vector<std::string> command{find_nvcc(), "-arch=" + architecture};
    for (const std::string& option : request_.options) {
        if (!starts_with_one_of(option,
                                "--define-macro= --undefine-macro= --include-path= --pre-include= "
                                "--gpu-architecture= --generate-code="))
            command.push_back(option == "--device-c" ? "-rdc=true" : option);
    }
    if (request_.line_info) command.emplace_back("-lineinfo");
    std::ranges::move(arguments, std::back_inserter(command));
    return folder_.run(std::move(command));
}

/// nvcc hands its own -D and -I to a shell. These go to the host compiler in a file, and stay as they are.
std::string NvccInvocation::preprocessor_options() const {
    std::string text = "-Wp,-v";
    const auto add = [&](std::string_view option, const std::string& value) {
        text.append(" ").append(option);
        for (const char letter : value) text += {'\\', letter == '\n' ? ' ' : letter};
    };
    for (const std::string& option : request_.options) {
        for (const auto& definition : option_values({option}, "define-macro")) add("-D", definition);
        for (const auto& name : option_values({option}, "undefine-macro")) add("-U", name);
    }
    for (const auto& [name, value] : request_.defines)
        if (may_configure_headers(name)) add("-D", fmt::format("{}={}", name, value));
    for (const std::string& folder : snapshot_.include_dirs) add("-I", std::filesystem::absolute(folder));
    return text;
}

std::string NvccInvocation::wrapper(const std::string& declarations) const {
    std::string text = fmt::format("#line 1 \"{}\"\n", name_expression_file);
    for (const auto& [name, value] : request_.defines)
        if (!may_configure_headers(name))
            text += fmt::format("#define {} {}\n", name, replace_all(value, "\n", " "));
    std::vector<std::string> files = option_values(request_.options, "pre-include");
    files.push_back(snapshot_.main);
    for (const std::string& file : files) {
        const std::string path = std::filesystem::absolute(file);
        text +=
            path.find('"') == std::string::npos ? "#include \"" + path + "\"\n" : "#include <" + path + ">\n";
    }
    text += declarations + "\n";
    for (const auto* names : {&request_.entries, &request_.symbols})
        for (const std::string& name : *names)
            text += fmt::format("{} {}\n", name_mark, replace_all(name, "\n", " "));
    return text;
}

void NvccInvocation::report_dependencies(const std::string& log, std::filesystem::file_time_type began,
                                         const BuildHooks& hooks) const {
    const NameSet& files = source_->files_read();
    NameSet folders = search_folders_in(log);
    bool is_complete = !folders.empty();
    for (const std::string& file : files)
        if (path_in_snapshot(file, snapshot_)) folders.insert(std::filesystem::path(file).parent_path());
    NameSet names;
    for (const std::string& file : files) {
        for (const std::string& folder : folders)
            if (file.starts_with(folder + "/")) names.insert(file.substr(folder.size() + 1));
        const std::string text = read_file(file);
        constexpr std::string_view test = "__has_include";
        for (std::size_t at = text.find(test); at != std::string::npos; at = text.find(test, at + 1)) {
            const Tokens tokens = tokenize(text.substr(at, text.find('\n', at) - at));
            const auto header = header_name(TokenRange{2, tokens.size()}.in(tokens));
            if (header) names.insert(header->name);
            is_complete &= header || !path_in_snapshot(file, snapshot_) || token_at(tokens, 1) != "(";
        }
    }
    WatchedFiles watched{
        {files.begin(), files.end()}, {folders.begin(), folders.end()}, {names.begin(), names.end()}};
    watched.state = watched.present_state();
    for (const std::string& file : files) is_complete &= std::filesystem::last_write_time(file) <= began;
    for (const std::string& file : source_->user_files()) {
        const std::string& text = snapshot_.texts.at(file);
        if (decode_text(read_file(file)) != text)
            throw VariantFailure(Status::compile_error,
                                 fmt::format("{}: the file was changed during this run; run again", file),
                                 Fault::machine);
        is_complete &= text.find("__DATE__") == std::string::npos && text.find("__TIME") == std::string::npos;
    }
    hooks.read_outside(watched, is_complete);
}

std::string NvccInvocation::compile_to_ptx(const std::string& ending,
                                           const std::string& ending_failure) const {
    const auto [succeeded, log] =
        run(architecture_of(request_), {"-ptx", folder_.write("unit.cup", source_->text(request_) + ending),
                                        "-o", folder_.path_of("unit.ptx")});
    if (!succeeded) fail(log, ending_failure);
    return without_path_hashes(folder_.read("unit.ptx"));
}

std::string NvccInvocation::assemble(const std::string& ptx) const {
    const auto [succeeded, log] =
        run(machine_architecture(architecture_of(request_), request_.architecture),
            {"-cubin", folder_.write("unit.ptx", ptx), "-o", folder_.path_of("unit.cubin")});
    if (!succeeded) fail(log);
    return folder_.read("unit.cubin");
}

std::string NvccInvocation::users_spelling(const std::string& path) const {
    return path_in_snapshot(path, snapshot_).value_or(path);
}

void NvccInvocation::fail(const std::string& log, const std::string& ending_failure) const {
    CompilerError error = preprocessor_error(log).value_or(parse_errors(log).front());
    if (log.find("Failed to preprocess host compiler") != std::string::npos)
        error = {{},
                 "nvcc cannot run its host compiler; install g++, or name one with -ccbin in 'options': " +
                     log.substr(0, log.find('\n'))};
    if (error.position.file == name_expression_file) {
        if (!ending_failure.empty()) throw VariantFailure(Status::compile_error, ending_failure);
        error = {{snapshot_.main},
                 fmt::format("cannot compile '{}': {}", join(request_.entries, "', '"), error.message)};
    }
    const auto site = std::ranges::find_if(error.instantiated_at, [&](const SourcePosition& position) {
        return path_in_snapshot(position.file, snapshot_).has_value();
    });
    if (!path_in_snapshot(error.position.file, snapshot_) && site != error.instantiated_at.end())
        error = {*site, fmt::format("{} (in {})", error.message, to_string(error.position))};
    error.position.file = users_spelling(error.position.file);
    if (error.message.ends_with(": No such file or directory") && error.position.line > 0)
        error.message += "; add its folder to include_dirs";
    throw VariantFailure(Status::compile_error, one_line(error));
}

}  // namespace flagsweep
