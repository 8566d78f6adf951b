#include "compile/options.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <map>
#include <optional>

#include "compile/diagnostics.hpp"
#include "compile/nvrtc.hpp"
#include "compile/words.hpp"
#include "model/shell.hpp"

namespace flagsweep {
namespace {

struct KnownOption {
    enum Value : std::uint8_t { none, boolean, integer, word, list, paths };

    std::string_view name;
    std::string_view short_name;
    Value value;
    /// If set, the option is dropped for this reason.
    std::string_view dropped = {};
};

constexpr std::string_view for_host = "it affects only host code";
constexpr std::string_view for_files = "it affects only linking and output files";
constexpr std::string_view for_messages = "it affects only the compiler's messages";
constexpr std::string_view for_device =
    "kernels are compiled for the device in use, unless -arch names another";
constexpr std::string_view always_on = "it is always in effect";

const std::vector<KnownOption>& known_options() {
    using Option = KnownOption;
    static const std::vector<Option> table{
        {"fmad", "fmad", Option::boolean},
        {"prec-div", "prec-div", Option::boolean},
        {"prec-sqrt", "prec-sqrt", Option::boolean},
        {"ftz", "ftz", Option::boolean},
        {"use_fast_math", "use_fast_math", Option::none},
        {"maxrregcount", "maxrregcount", Option::integer},
        {"ptxas-options", "Xptxas", Option::list},
        {"define-macro", "D", Option::word},
        {"undefine-macro", "U", Option::list},
        {"include-path", "I", Option::paths},
        {"system-include", "isystem", Option::paths},
        {"pre-include", "include", Option::paths},
        {"gpu-architecture", "arch", Option::word},
        {"std", "std", Option::word},
        {"dopt", "dopt", Option::word},
        {"Ofast-compile", "Ofc", Option::word},
        {"jump-table-density", "jtd", Option::integer},
        {"device-debug", "G", Option::none},
        {"generate-line-info", "lineinfo", Option::none},
        {"extra-device-vectorization", "extra-device-vectorization", Option::none},
        {"restrict", "restrict", Option::none},
        {"relocatable-device-code", "rdc", Option::boolean},
        {"device-c", "dc", Option::none},
        {"dlink-time-opt", "dlto", Option::none},
        {"device-as-default-execution-space", "default-device", Option::none},
        {"disable-warnings", "w", Option::none},
        {"diag-suppress", "diag-suppress", Option::word},
        {"optimize", "O", Option::word, for_host},
        {"debug", "g", Option::none, for_host},
        {"profile", "pg", Option::none, for_host},
        {"compiler-options", "Xcompiler", Option::word, for_host},
        {"compiler-bindir", "ccbin", Option::word, for_host},
        {"default-stream", "default-stream", Option::word, for_host},
        {"machine", "m", Option::word, for_host},
        {"library", "l", Option::word, for_files},
        {"library-path", "L", Option::word, for_files},
        {"linker-options", "Xlinker", Option::word, for_files},
        {"fatbin-options", "Xfatbin", Option::word, for_files},
        {"output-file", "o", Option::word, for_files},
        {"cudart", "cudart", Option::word, for_files},
        {"threads", "t", Option::word, for_files},
        {"x", "x", Option::word, for_files},
        {"dependency-output", "MF", Option::word, for_files},
        {"dependency-target-name", "MT", Option::word, for_files},
        {"Werror", "Werror", Option::word, for_messages},
        {"cudafe-options", "Xcudafe", Option::word, for_messages},
        {"resource-usage", "res-usage", Option::none, for_messages},
        {"verbose", "v", Option::none, for_messages},
        {"generate-code", "gencode", Option::word, for_device},
        {"gpu-code", "code", Option::word, for_device},
        {"expt-relaxed-constexpr", "expt-relaxed-constexpr", Option::none, always_on},
        {"extended-lambda", "expt-extended-lambda", Option::none, always_on},
        {"no-cache", "no-cache", Option::none, always_on},
    };
    return table;
}

/// Why a switch that is not in the table cannot matter, or nothing.
std::string_view reason_to_drop(std::string_view name) {
    if (is_one_of(name, "c compile shared ptx cubin fatbin keep save-temps run link lib MD MMD MP"))
        return for_files;
    if (is_one_of(name, "fPIC fpic fopenmp pthread allow-unsupported-compiler") ||
        starts_with_one_of(name, "march= mtune= mavx msse forward-unknown-"))
        return for_host;
    return starts_with_one_of(name, "Wno- Wall Wextra Wreorder src-in-ptx") ? for_messages : "";
}

const KnownOption* find_option(const std::string& name) {
    static const auto by_name = [] {
        std::map<std::string, const KnownOption*> all;
        for (const auto& option : known_options())
            for (const auto known : {option.name, option.short_name})
                all.emplace(replace_all(std::string(known), "_", "-"), &option);
        return all;
    }();
    const auto found = by_name.find(replace_all(name, "_", "-"));
    return found == by_name.end() ? nullptr : found->second;
}

/// Undoes what word processors and web pages do to dashes, quotes and spaces.
std::string plain_punctuation(std::string_view line) {
    std::string text(line);
    for (const char* dash : {"\u2010", "\u2011", "\u2012", "\u2013", "\u2014", "\u2212"})
        text = replace_all(text, dash, "-");
    for (const char* quote : {"\u201c", "\u201d"}) text = replace_all(text, quote, "\"");
    for (const char* quote : {"\u2018", "\u2019"}) text = replace_all(text, quote, "'");
    for (const char* space : {"\u00a0", "\\\r\n", "\\\n"}) text = replace_all(text, space, " ");
    return text;
}

std::vector<std::string> shell_words(std::string_view line, const SourcePosition& position) {
    std::vector<std::string> words(1);
    char quote = '\0';
    for (std::size_t i = 0; i < line.size(); ++i) {
        const char c = line[i];
        const bool escapes = c == '\\' && quote != '\'' && i + 1 < line.size() &&
                             std::string_view("\"' \\").find(line[i + 1]) != std::string_view::npos;
        if (escapes)
            words.back() += line[++i];
        else if (quote != '\0' ? c == quote : c == '"' || c == '\'')
            quote = quote == '\0' ? c : '\0';
        else if (quote == '\0' && std::isspace(static_cast<unsigned char>(c)) != 0)
            words.emplace_back();
        else
            words.back() += c;
    }
    if (quote != '\0') throw InputError(position, fmt::format("a quote is not closed in '{}'", line));
    std::erase(words, "");
    return words;
}

class OptionTranslator {
public:
    OptionTranslator(std::string_view line, const SourcePosition& position)
        : position_(position), words_(shell_words(plain_punctuation(line), position)) {}

    TranslatedOptions translate() {
        if (!words_.empty() && std::filesystem::path(words_[0]).stem() == "nvcc") ++next_;
        while (next_ < words_.size()) translate_word(words_[next_++]);
        return result_;
    }

private:
    [[noreturn]] void fail(const std::string& cause) const { throw InputError(position_, cause); }

    void drop(std::string_view typed, std::string_view reason) {
        result_.notes.push_back(fmt::format("dropped '{}': {}", typed, reason));
    }

    void translate_word(const std::string& word) {
        const std::size_t dashes = std::min(word.find_first_not_of('-'), word.size());
        const std::string body = word.substr(dashes);
        const std::size_t equals = body.find('=');
        const std::string name = body.substr(0, equals);
        if (const auto* option = find_option(name))
            return accept(
                *option, word,
                equals == std::string::npos ? std::nullopt : std::optional(body.substr(equals + 1)));
        if (const auto reason = reason_to_drop(body); !reason.empty()) return drop(word, reason);
        if (dashes == 0 &&
            is_one_of(std::filesystem::path(name).extension().string(), ".cu .cpp .cc .c .o .a .so"))
            return drop(word, "the kernel's file is named by 'source'");
        if (has_attached_value(body, dashes))
            return accept(*find_option(body.substr(0, 1)), word, body.substr(1));
        accept_if_nvrtc_knows(name, body);
    }

    /// As in `-DX`, `-O3` and `-lcublas`. A misspelt `-lineinfo` is no library.
    static bool has_attached_value(const std::string& body, std::size_t dashes) {
        if (body.size() < 2) return false;
        if (is_one_of(body.substr(0, 1), "O m t"))
            return body.find_first_not_of("0123456789", 1) == std::string::npos;
        if (body[0] == 'l') return dashes == 1 && spelling_hint(body, {"lineinfo"}).empty();
        return is_one_of(body.substr(0, 1), "D U I L") && dashes == 1;
    }

    void accept(const KnownOption& option, std::string typed, std::optional<std::string> value) {
        if (!value && option.value != KnownOption::none) {
            if (next_ == words_.size())
                fail(fmt::format("'{}' needs a value{}", typed,
                                 option.value == KnownOption::boolean ? ": true or false" : ""));
            value = words_[next_++];
            typed += " " + *value;
        }
        if (option.name == "compiler-options") keep_host_macros(*value);
        if (!option.dropped.empty()) return drop(typed, option.dropped);
        if (value && value->empty()) fail(fmt::format("'{}' needs a value", typed));
        switch (option.value) {
            case KnownOption::none:
                if (!value || truth_of(option, *value))
                    result_.options.push_back(fmt::format("--{}", option.name));
                return;
            case KnownOption::boolean: return add(option.name, truth_of(option, *value) ? "true" : "false");
            case KnownOption::integer:
                if (value->find_first_not_of("0123456789") != std::string::npos)
                    fail(fmt::format("'{}' must be a whole number, got '{}'", option.name, *value));
                return add(option.name, *value);
            case KnownOption::paths: return add_paths(option, *value);
            case KnownOption::list: return add_list(option, *value);
            case KnownOption::word: return add_word(option, typed, *value);
        }
    }

    /// nvcc preprocesses device code with the host compiler, so its macros reach the kernel.
    void keep_host_macros(const std::string& host_options) {
        for (const auto& word : split_at(host_options, ", "))
            if (word.size() > 2 && starts_with_one_of(word, "-D -U -I")) translate_word(word);
    }

    bool truth_of(const KnownOption& option, std::string value) const {
        const std::string typed = value;
        for (char& c : value) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
        if (is_one_of(value, "true 1 on yes")) return true;
        if (is_one_of(value, "false 0 off no")) return false;
        fail(fmt::format("'{}' must be true or false, got '{}'{}", option.name, typed,
                         spelling_hint(value, {"true", "false"})));
    }

    void add(std::string_view name, std::string_view value) {
        result_.options.push_back(fmt::format("--{}={}", name, value));
    }

    void add_paths(const KnownOption& option, const std::string& value) {
        const auto folder = std::filesystem::path(position_.file).parent_path();
        for (const auto& path : split_at(value, ",")) {
            const auto resolved = folder.empty() ? std::filesystem::path(path) : absolute(folder / path);
            add(option.name == "pre-include" ? option.name : "include-path",
                resolved.lexically_normal().string());
        }
    }

    void add_list(const KnownOption& option, const std::string& value) {
        const bool for_ptxas = option.name == "ptxas-options";
        std::vector<std::string> items;
        for (const auto& item : split_at(value, ", ")) {
            if (for_ptxas && !item.starts_with('-') && !items.empty())
                items.back() += "=" + item;
            else
                items.push_back(item);
        }
        for (const auto& item : items) {
            if (for_ptxas && is_one_of(item, "-v --verbose")) {
                drop("-Xptxas " + item, for_messages);
                continue;
            }
            add(option.name, item);
            if (for_ptxas) require_accepted(result_.options.back());
        }
    }

    void add_word(const KnownOption& option, const std::string& typed, const std::string& value) {
        if (option.name == "define-macro") return add(option.name, value);
        if (option.name == "gpu-architecture" && is_one_of(value, "native all all-major"))
            return drop(typed, for_device);
        // A virtual architecture gives no machine code to run or compare.
        add(option.name, option.name == "gpu-architecture" ? replace_all(value, "compute_", "sm_") : value);
        require_accepted(result_.options.back());
    }

    /// What NVRTC has against an option, or nothing. It is asked once, however many variants have the option.
    static std::string objection_to(const std::string& option) {
        thread_local std::map<std::string, std::string> answers;
        if (!answers.contains(option)) answers.emplace(option, ask_nvrtc_about(option));
        return answers.at(option);
    }

    static std::string ask_nvrtc_about(const std::string& option) {
        NvrtcJob job{.name = "options.cu", .options = {option}};
        // Without ptxas to ask, an error in the source ends the compilation once the options are read.
        const bool for_ptxas = option.starts_with("--ptxas-options");
        job.text = for_ptxas ? "__global__ void k() {}" : "#error\n";
        if (for_ptxas) job.options.emplace_back("--gpu-architecture=sm_90");
        const auto output = run_nvrtc(job);
        if (output.succeeded) return "";
        const auto error = parse_errors(output.log).front();
        return error.position.file == job.name ? "" : one_line(error);
    }

    void require_accepted(const std::string& option) const {
        if (const auto objection = objection_to(option); !objection.empty())
            fail(fmt::format("NVRTC refuses '{}': {}", nvcc_spelling(option), objection));
    }

    void accept_if_nvrtc_knows(const std::string& name, const std::string& body) {
        for (const auto& spelling : {"--" + body, "-" + body}) {
            if (name.empty() || is_one_of(name.substr(0, 1), "D U I")) break;
            const auto objection = objection_to(spelling);
            if (objection.empty()) return result_.options.push_back(spelling);
            if (objection.find("unrecognized option") == std::string::npos)
                fail(fmt::format("NVRTC refuses '{}': {}", spelling, objection));
        }
        std::vector<std::string> names;
        for (const auto& option : known_options())
            for (const auto known : {option.name, option.short_name})
                if (known.size() > 2) names.emplace_back(known);
        const bool means_fast_math = replace_all(replace_all(name, "-", ""), "_", "").ends_with("fastmath");
        fail(fmt::format("unknown compiler option '{}'{}", name,
                         spelling_hint(means_fast_math ? "use_fast_math" : name, names)));
    }

    const SourcePosition& position_;
    std::vector<std::string> words_;
    std::size_t next_ = 0;
    TranslatedOptions result_;
};

}  // namespace

TranslatedOptions translate_options(std::string_view nvcc_line, const SourcePosition& position) {
    return OptionTranslator(nvcc_line, position).translate();
}

std::string nvcc_spelling(std::string_view canonical) {
    const std::size_t equals = canonical.find('=');
    const auto* option =
        canonical.starts_with("--") ? find_option(std::string(canonical.substr(2, equals - 2))) : nullptr;
    if (option == nullptr) return quoted_for_shell(std::string(canonical));
    if (equals == std::string_view::npos) return fmt::format("-{}", option->short_name);
    return fmt::format("-{}{}{}", option->short_name, option->short_name.size() == 1 ? "" : "=",
                       quoted_for_shell(std::string(canonical.substr(equals + 1))));
}

std::vector<std::string> option_values(const std::vector<std::string>& options, std::string_view name) {
    const std::string prefix = fmt::format("--{}=", name);
    std::vector<std::string> values;
    for (const auto& option : options)
        if (option.starts_with(prefix)) values.push_back(option.substr(prefix.size()));
    return values;
}

SplitOptions split_math_flags(const std::vector<std::string>& options) {
    constexpr std::string_view fast_math = "--use_fast_math";
    SplitOptions split;
    if (std::find(options.begin(), options.end(), fast_math) != options.end()) split.flags = fast_math_flags;
    for (const auto& option : options) {
        const auto* flag = std::find_if(math_flags.begin(), math_flags.end(), [&](const MathFlag& known) {
            if (!option.starts_with("--")) return false;
            const std::string_view body = std::string_view(option).substr(2);
            return body.starts_with(known.option) &&
                   is_one_of(body.substr(known.option.size()), "=true =false");
        });
        if (flag != math_flags.end())
            split.flags.*flag->member = option.ends_with("true");
        else if (option != fast_math)
            split.others.push_back(option);
    }
    return split;
}

}  // namespace flagsweep
