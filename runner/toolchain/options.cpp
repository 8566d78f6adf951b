#include "toolchain/options.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <map>
#include <optional>

#include "base/files.hpp"
#include "base/shell.hpp"
#include "base/text.hpp"
#include "toolchain/diagnostics.hpp"
#include "toolchain/nvrtc/nvrtc.hpp"
#include "toolchain/option_table.hpp"
#include "toolchain/words.hpp"

namespace flagsweep {
namespace {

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

/// nvcc parts -D at each comma that has no backslash and is not in quotes. Where that would leave a part
/// without a name, as in `T=Pair<float,4>`, it fails, and here the text stays whole.
std::vector<std::string> definitions_in(const std::string& list) {
    std::vector<std::string> parts(1);
    bool is_quoted = false;
    for (std::size_t i = 0; i < list.size(); ++i) {
        is_quoted ^= list[i] == '"';
        if (list[i] == ',' && !is_quoted)
            parts.emplace_back();
        else
            parts.back() += list[list.compare(i, 2, "\\,") == 0 ? ++i : i];
    }
    const auto has_name = [](const std::string& part) {
        return is_identifier(part.substr(0, part.find_first_of("=(")));
    };
    return std::ranges::all_of(parts, has_name) ? parts : std::vector{join(parts, ",")};
}

class OptionTranslator {
public:
    OptionTranslator(std::string_view line, const SourcePosition& position, Compiler compiler)
        : position_(position),
          for_nvrtc_(compiler == Compiler::nvrtc),
          words_(shell_words(plain_punctuation(line), position)) {}

    TranslatedOptions translate() {
        if (!words_.empty() && std::filesystem::path(words_[0]).stem() == "nvcc") ++next_;
        while (next_ < words_.size()) translate_word(std::string(words_[next_++]));
        // Every -I is searched before any -isystem.
        for (const std::string& folder : system_folders_) add("include-path", folder);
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
        if (starts_with_one_of(body, "Wno- Wall Wextra")) return drop(word, for_messages);
        if (is_for_host_compiler(body)) return accept(*find_option("Xcompiler"), word, "-" + body);
        if (body.starts_with("isystem"))
            return accept(*find_option("isystem"), word, body.substr(std::string_view("isystem").size()));
        const std::string ending = std::filesystem::path(word).extension();
        if (dashes == 0 && (is_one_of(ending, ".cu .cpp .cxx .cc .c .C .o .a .so") ||
                            word.find(".so.") != std::string::npos)) {
            if (ending == ".cu" || (takes_all_for_cuda() && !is_one_of(ending, ".o .a .so")))
                result_.cuda_files.push_back(word);
            return drop(word, "the kernel's file is named by 'source'");
        }
        if (has_attached_value(body, dashes))
            return accept(*find_option(body.substr(0, 1)), word, body.substr(1));
        accept_if_nvrtc_knows(name, body);
    }

    bool takes_all_for_cuda() const {
        const std::string line = ' ' + join(words_, " ") + ' ';
        return line.find("-x cu ") != std::string::npos || line.find("-x=cu ") != std::string::npos;
    }

    bool is_for_host_compiler(const std::string& body) const {
        const auto forwards = [](const std::string& word) {
            return word.find("-forward-unknown-") != std::string::npos;
        };
        return is_one_of(body, "fPIC fpic fopenmp pthread") ||
               starts_with_one_of(body, "march= mtune= mavx msse") ||
               (starts_with_one_of(body, "f m W pedantic") && std::ranges::any_of(words_, forwards) &&
                spelling_hint(body.substr(0, body.find('=')), {"fmad", "ftz", "maxrregcount"}).empty());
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
        if (option.name == "compiler-options") add_host_options(*value);
        if (!option.dropped.empty() && (for_nvrtc_ || !option.reaches_nvcc()))
            return drop(typed, option.dropped);
        if (option.name == "compiler-options") return;
        if (value && value->empty()) fail(fmt::format("'{}' needs a value", typed));
        switch (option.value) {
            case KnownOption::none:
                if (!value || truth_of(option, *value)) add_if_known(option, typed, "");
                return;
            case KnownOption::boolean:
                return add_if_known(option, typed, truth_of(option, *value) ? "true" : "false");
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
    void add_host_options(const std::string& host_options) {
        for (const auto& word : split_at(host_options, ", ")) {
            if (word.size() > 2 && starts_with_one_of(word, "-D -U -I"))
                translate_word(word);
            else if (!for_nvrtc_)
                add("compiler-options", word);
        }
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
        if (!for_nvrtc_ && !is_one_of(name, "define-macro include-path pre-include") &&
            value.find_first_of("$`;&|<>()\"'\\\n") != std::string_view::npos)
            fail(fmt::format("nvcc would hand '{}' to a shell, which reads some of its characters", value));
        result_.options.push_back(fmt::format("--{}{}{}", name, value.empty() ? "" : "=", value));
    }

    void add_if_known(const KnownOption& option, const std::string& typed, std::string_view value) {
        if (!for_nvrtc_ && option.name == "device-as-default-execution-space")
            fail(fmt::format("only NVRTC has '{}'", typed));
        add(option.name, value);
        if (!for_nvrtc_ || !option.nvrtc_may_lack) return;
        if (objection_to(result_.options.back()).find("unrecognized option") == std::string::npos)
            return require_accepted(result_.options.back());
        result_.options.pop_back();
        drop(typed, only_for_nvcc);
    }

    std::string resolved(const std::string& path) const {
        const auto folder = std::filesystem::path(position_.file).parent_path();
        return (folder.empty() ? std::filesystem::path(path) : absolute(folder / path)).lexically_normal();
    }

    void add_paths(const KnownOption& option, const std::string& value) {
        for (const auto& path : split_at(value, ",")) {
            if (option.name == "system-include")
                system_folders_.push_back(resolved(path));
            else if (option.name == "options-file")
                insert_words_of(resolved(path));
            else  // -ccbin may name a program on PATH
                add(option.name, option.name == "compiler-bindir" && path.find('/') == std::string::npos
                                     ? path
                                     : resolved(path));
        }
    }

    void insert_words_of(const std::string& file) {
        constexpr int most_files = 100;
        if (++files_read_ > most_files) fail(fmt::format("the options file '{}' seems to name itself", file));
        const auto words = shell_words(decode_text(read_file(file, position_)), position_);
        words_.insert(words_.begin() + static_cast<std::ptrdiff_t>(next_), words.begin(), words.end());
    }

    /// One option for each code of `arch=compute_80,code=[sm_80,compute_80]`.
    void add_generated_code(const std::string& typed, const std::string& value) {
        const auto parts = split_at(replace_all(replace_all(value, "arch=", ""), "code=", ""), ",[]\"\\ ");
        const auto is_code = [](const std::string& part) {
            return starts_with_one_of(part, "compute_ sm_ lto_");
        };
        if (!value.starts_with("arch=") || parts.size() < 2 || !std::ranges::all_of(parts, is_code))
            fail(fmt::format("'{}' must have the form arch=compute_90,code=sm_90", typed));
        for (std::size_t i = 1; i < parts.size(); ++i)
            add("generate-code", fmt::format("arch={},code={}", parts[0], parts[i]));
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
        if (option.name == "define-macro") {
            for (const std::string& definition : definitions_in(value)) add(option.name, definition);
            return;
        }
        if (option.name == "generate-code") return add_generated_code(typed, value);
        const bool is_architecture = option.name == "gpu-architecture";
        if (is_architecture && is_one_of(value, "native all all-major")) return drop(typed, for_device);
        if (is_architecture && !starts_with_one_of(value, "sm_ compute_"))
            fail(fmt::format("'{}' must name an architecture such as sm_90", typed));
        // A virtual architecture gives no machine code to run or compare.
        add_if_known(option, typed, is_architecture ? replace_all(value, "compute_", "sm_") : value);
        if (for_nvrtc_ && !option.nvrtc_may_lack) require_accepted(result_.options.back());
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
            if (!for_nvrtc_ || name.empty() || is_one_of(name.substr(0, 1), "D U I")) break;
            const auto objection = objection_to(spelling);
            if (objection.empty()) return result_.options.push_back(spelling);
            if (objection.find("unrecognized option") == std::string::npos)
                fail(fmt::format("NVRTC refuses '{}': {}", spelling, objection));
        }
        std::vector<std::string> names;
        for (const auto& option : known_options())
            for (const auto& known : {option.name, option.short_name})
                if (known.size() > 2) names.emplace_back(known);
        const bool means_fast_math = replace_all(replace_all(name, "-", ""), "_", "").ends_with("fastmath");
        fail(fmt::format("unknown compiler option '{}'{}", name,
                         spelling_hint(means_fast_math ? "use_fast_math" : name, names)));
    }

    const SourcePosition& position_;
    bool for_nvrtc_;
    std::vector<std::string> system_folders_;
    int files_read_ = 0;
    std::vector<std::string> words_;
    std::size_t next_ = 0;
    TranslatedOptions result_;
};

}  // namespace

TranslatedOptions translate_options(std::string_view nvcc_line, const SourcePosition& position,
                                    Compiler compiler) {
    return OptionTranslator(nvcc_line, position, compiler).translate();
}

std::string nvcc_spelling(std::string_view canonical) {
    const std::size_t equals = canonical.find('=');
    const auto* option =
        canonical.starts_with("--") ? find_option(std::string(canonical.substr(2, equals - 2))) : nullptr;
    if (option == nullptr) return quoted_for_shell(std::string(canonical));
    if (equals == std::string_view::npos) return fmt::format("-{}", option->short_name);
    std::string value(canonical.substr(equals + 1));
    if (option->name == "define-macro") value = replace_all(value, ",", "\\,");
    return fmt::format("-{}{}{}", option->short_name, option->short_name.size() == 1 ? "" : "=",
                       quoted_for_shell(value));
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
