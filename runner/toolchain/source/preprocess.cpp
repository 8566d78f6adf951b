#include <fmt/core.h>
#include <strings.h>

#include <algorithm>
#include <cstdlib>

#include "base/status.hpp"
#include "ptx/inspect.hpp"
#include "toolchain/architecture.hpp"
#include "toolchain/nvrtc/nvrtc.hpp"
#include "toolchain/options.hpp"
#include "toolchain/source/condition.hpp"
#include "toolchain/source/files.hpp"
#include "toolchain/source/headers.hpp"
#include "toolchain/source/pytorch.hpp"
#include "toolchain/source/standard_macros.hpp"
#include "toolchain/source/unit.hpp"

namespace flagsweep {
namespace {

/// The directives that stand for the compiler's own macros, the options and the config's defines.
std::string command_line_directives(const CompileRequest& request) {
    const auto standards = option_values(request.options, "std");
    const std::map<std::string, int> dates{
        {"c++03", 199711}, {"c++11", 201103}, {"c++14", 201402}, {"c++20", 202002}};
    const auto date = standards.empty() ? dates.end() : dates.find(standards.back());
    std::string text = fmt::format(
        "#define __cplusplus {}L\n#define __CUDACC__ 1\n#define __CUDA_ARCH__ {}0\n"
        "#define __CUDACC_VER_MAJOR__ {}\n#define __CUDACC_VER_MINOR__ {}\n",
        date == dates.end() ? 201703 : date->second, std::atoi(architecture_of(request).substr(3).c_str()),
        nvrtc_version() / 1000, nvrtc_version() % 1000 / 10);
    const auto define = [&](std::string definition) {
        const std::size_t equals = definition.find('=');
        definition = equals == std::string::npos ? definition + " 1" : definition.replace(equals, 1, " ");
        text += "#define " + replace_all(definition, "\n", " ") + "\n";
    };
    for (const auto& option : request.options) {
        for (const auto& definition : option_values({option}, "define-macro")) define(definition);
        for (const auto& name : option_values({option}, "undefine-macro")) text += "#undef " + name + "\n";
        if (option.starts_with("-D")) define(option.substr(2));
    }
    for (const auto& [name, value] : request.defines) define(fmt::format("{}={}", name, value));
    for (const auto& header : option_values(request.options, "pre-include"))
        text += "#include \"" + header + "\"\n";
    return text;
}

/// NVRTC defines these and nvcc does not, whatever the flags, so the user's code must not see them.
constexpr std::string_view nvrtc_only_macros =
    "__USE_FAST_MATH__ __CUDA_FTZ __CUDA_PREC_DIV __CUDA_PREC_SQRT __NV_BUILTIN_MOVE_FORWARD "
    "__NV_BUILTIN_INITIALIZER_LIST __CUDACC_RTC__ __CUDACC_RTC_MINIMAL__ __CUDACC_RTC_INT128__ "
    "__CUDACC_RTC_BUILTIN_VECTOR_TYPES__ __CUDACC_RTC_BUILTIN_CRT_HELPERS__";

/// Macros that configure the toolkit's headers are the only ones that NVRTC needs to see.
bool configures_toolkit(TokenSpan definition) {
    const std::string& name = definition.front().text;
    if (is_one_of(name, nvrtc_only_macros)) return false;
    if (starts_with_one_of(name, "__cplusplus __CUDACC_ __CUDA_ARCH__")) return false;
    return starts_with_one_of(
               name, "NDEBUG __CUDA __NV_ _CG_ _CCCL CCCL_ CUB_ CUDA_ THRUST_ LIBCUDACXX_ _LIBCUDACXX_") &&
           !mentions(definition.subspan(1), name);
}

bool describes_platform(std::string_view name) {
    return name.starts_with("__") ||
           is_one_of(name, "_WIN32 _WIN64 WIN32 WIN64 _MSC_VER _OPENMP NDEBUG USE_ROCM");
}

/// An existing file that Windows would take for `path`, which does not exist. Empty if there is none.
std::string path_in_other_case(const std::filesystem::path& path) {
    std::filesystem::path found;
    std::error_code ignored;
    for (const auto& part : path) {
        std::filesystem::path next = found / part;
        if (!exists(next, ignored))
            for (const auto& entry : std::filesystem::directory_iterator(found / ".", ignored))
                if (strcasecmp(entry.path().filename().c_str(), part.c_str()) == 0)
                    next = found / entry.path().filename();
        found = next;
    }
    return found != path && is_regular_file(found, ignored) ? found : "";
}

class Preprocessor {
public:
    Preprocessor(const CompileRequest& request, const std::set<int>& reversed)
        : files_(SourceFiles::unpack(request.source, request.options)), reversed_(reversed) {
        unit_.files = {files_.main, "command line"};
        for (std::string& name : split_at(nvrtc_only_macros, " ")) undefined_.insert(std::move(name));
        try {
            read(tokenize(command_line_directives(request), 1));
            read(tokenize(files_.texts.at(files_.main), 0));
        } catch (const PreprocessingError& error) {
            throw VariantFailure(Status::compile_error,
                                 to_string(unit_.position(error.place)) + ": " + error.message);
        }
    }

    Unit take() {
        unit_.lookups = std::move(files_.lookups);
        return std::move(unit_);
    }

private:
    struct OpenConditional {
        Token place;
        bool active = false;
        bool settled = false;  // no later branch can be taken
        Conditional record;
    };
    struct Cursor {
        TokenSpan tokens;
        std::size_t at = 0;
        std::size_t outer_conditionals = 0;
    };

    bool active() const { return open_.empty() || open_.back().active; }

    void read(const Tokens& tokens) {
        Cursor cursor{tokens, 0, open_.size()};
        const Macros::Reader more = [&](bool only_parenthesis) -> std::optional<Token> {
            if (only_parenthesis && token_at(tokens, cursor.at) != "(") return std::nullopt;
            return next_token(cursor);
        };
        while (auto token = next_token(cursor)) {
            if (!unit_.macros.is_defined(token->text) && *token != "__LINE__") {
                emit(std::move(*token));
                continue;
            }
            NameSet used;
            Tokens expansion = unit_.macros.expand({&*token, 1}, used, more);
            unit_.macros_used[unit_.tokens.size()].merge(used);
            for (auto& part : expansion) emit(std::move(part));
        }
        if (open_.size() > cursor.outer_conditionals)
            throw PreprocessingError{open_.back().place, "this #if has no #endif"};
    }

    /// The next token of active text. Obeys the directives before it.
    std::optional<Token> next_token(Cursor& cursor) {
        while (cursor.at < cursor.tokens.size()) {
            const Token& token = cursor.tokens[cursor.at++];
            if (token == "/*") throw PreprocessingError{token, "this comment is not closed"};
            if (token == "#" && token.starts_line) {
                const std::size_t start = cursor.at;
                while (cursor.at < cursor.tokens.size() && !cursor.tokens[cursor.at].starts_line) ++cursor.at;
                if (cursor.at > start) obey(cursor.tokens.subspan(start, cursor.at - start), cursor);
            } else if (active()) {
                return token;
            } else if (token.is_identifier()) {
                for (auto& open : open_)
                    if (!open.active) open.record.skipped_names.insert(token.text);
            }
        }
        return std::nullopt;
    }

    void emit(Token token) {
        Tokens& tokens = unit_.tokens;
        token.hidden = {};
        tokens.push_back(std::move(token));
        if (tokens.back() != ")" || token_at(tokens, tokens.size() - 4) != "_Pragma") return;
        const Token quoted = tokens[tokens.size() - 2];
        if (!quoted.text.starts_with('"')) return;
        tokens.resize(tokens.size() - 4);
        pragma(tokens_at("pragma " + replace_all(quoted.text.substr(1, quoted.text.size() - 2), "\\\"", "\""),
                         quoted));
    }

    void forward(const Token& place, std::string text, Directive::Kind kind = Directive::Kind::always,
                 std::string header = "") {
        const Token token{Token::Kind::directive, std::move(text), place.file, place.line, 1};
        unit_.directives.push_back({kind, token, unit_.tokens.size(), std::move(header)});
    }

    void obey(TokenSpan line, const Cursor& cursor) {
        const Token& word = line.front();
        if (is_one_of(word.text, "if ifdef ifndef elif elifdef elifndef else endif"))
            return branch(line, cursor);
        if (word == "define" || word == "undef")
            for (auto& open : open_) open.record.defines.insert(token_at(line, 1).text);
        if (!active()) {
            if (word == "include" && line.size() > 1) note_skipped_include(line);
            return;
        }
        if (word == "define" || word == "undef") return define(line);
        if (word == "include" || word == "include_next") return include(line);
        if (word == "pragma") return pragma(line);
        // Messages keep the lines of the file that the user has, whatever #line says.
        if (word != "line" && word != "warning" && word.kind != Token::Kind::number)
            forward(word, "#" + spelling_of(line));
    }

    /// The macros of a header that only another branch includes are among what its conditional defines.
    void note_skipped_include(TokenSpan line) {
        const auto header = header_name(line.subspan(1));
        const auto path = header ? files_.find(*header, unit_.files[line[0].file]) : std::nullopt;
        if (!path || open_.back().record.doubt.empty()) return;
        const Tokens tokens = tokenize(files_.texts.at(*path));
        for (std::size_t i = 1; i < tokens.size(); ++i)
            (tokens[i - 1] == "define" ? open_.back().record.defines : open_.back().record.skipped_names)
                .insert(tokens[i].text);
    }

    void define(TokenSpan line) {
        const Token& name = token_at(line, 1);
        if (!name.is_identifier())
            throw PreprocessingError{line[0], "#" + line[0].text + " needs a macro's name"};
        if (line[0] == "define") {
            unit_.macros.define(line.subspan(1));
            if (configures_toolkit(line.subspan(1))) forward(line[0], "#" + spelling_of(line));
            return;
        }
        unit_.macros.undefine(name.text);
        undefined_.insert(name.text);
        if (!name.text.starts_with("__") || configures_toolkit(line.subspan(1, 1)))
            forward(line[0], "#undef " + name.text);
    }

    void pragma(TokenSpan line) {
        const Token& word = token_at(line, 1);
        if (word == "once") {
            included_once_.insert(identity_of(unit_.files[word.file]));
        } else if (word == "push_macro" || word == "pop_macro") {
            const std::string name = replace_all(token_at(line, 3).text, "\"", "");
            word == "push_macro" ? unit_.macros.push(name) : unit_.macros.pop(name);
        } else if (word == "unroll" || word == "pack") {
            const Tokens operand =
                unit_.macros.expand(line.subspan(2), unit_.macros_used[unit_.tokens.size()]);
            forward(word, fmt::format("#pragma {} {}", word.text, spelling_of(operand)),
                    word == "pack" ? Directive::Kind::always : Directive::Kind::statement_pragma);
        } else if (!is_one_of(word.text, "omp acc GCC clang warning comment message region endregion")) {
            forward(line[0], "#" + spelling_of(line), Directive::Kind::statement_pragma);
        }
    }

    /// The same for each path that leads to one file.
    Digest identity_of(const std::string& path) const {
        const auto text = files_.texts.find(path);
        return chain(digest_of(std::filesystem::path(path).filename().string()),
                     text == files_.texts.end() ? "" : text->second);
    }

    void include(TokenSpan line) {
        auto header = header_name(line.subspan(1));
        NameSet used;
        if (!header) header = header_name(unit_.macros.expand(line.subspan(1), used));
        if (!header) throw PreprocessingError{line[0], "#include needs \"a file\" or <a file>"};
        const auto path = files_.find(*header, unit_.files[line[0].file]);
        if (!path || line[0] == "include_next") return include_foreign(*header, line[0]);
        if (included_once_.contains(identity_of(*path))) return;
        if (is_pytorch_header(header->name) && ptx::is_pytorchs_file(*path)) {
            included_once_.insert(identity_of(*path));
            if (!is_in_pytorch(line[0]))
                unit_.skipped_headers.push_back({header->name, unit_.position(line[0])});
        }
        constexpr int deepest = 200;
        if (++depth_ > deepest)
            throw PreprocessingError{
                line[0], fmt::format("includes are nested more than {} deep; perhaps '{}' includes itself",
                                     deepest, header->name)};
        unit_.files.push_back(*path);
        read(tokenize(files_.texts.at(*path), unit_.files.size() - 1));
        --depth_;
    }

    bool is_in_pytorch(const Token& token) const {
        return token.file != 0 && ptx::is_pytorchs_file(unit_.files[token.file]);
    }

    void include_foreign(const HeaderName& header, const Token& place) {
        // The prelude brings these to the kernels that need them.
        if (is_in_pytorch(place) && starts_with_one_of(header.name, "cuda_fp cuda_bf16")) return;
        const HeaderKind kind = header_kind(header.name);
        if (kind == HeaderKind::device)
            return forward(place, include_directives(header.name), Directive::Kind::include, header.name);
        if (place.file == 1) throw PreprocessingError{place, fmt::format("cannot find '{}'", header.name)};
        const bool unknown = kind == HeaderKind::unknown && !is_in_pytorch(place);
        std::string twin;
        for (const auto& path : header_candidates(header, unit_.files[place.file], files_.include_dirs))
            if (twin.empty() && (unknown || header.quoted)) twin = path_in_other_case(path);
        const bool may_be_users =
            !twin.empty() || (header.quoted && (unknown || header.name.starts_with("helper_")));
        unit_.skipped_headers.push_back({header.name, unit_.position(place), unknown, may_be_users, twin});
    }

    void branch(TokenSpan line, const Cursor& cursor) {
        const Token& word = line.front();
        if (word.text.starts_with("if")) {
            open_.push_back({word, false, !active(), {.begin = unit_.tokens.size()}});
        } else if (open_.size() == cursor.outer_conditionals) {
            throw PreprocessingError{word, fmt::format("this #{} has no #if", word.text)};
        }
        OpenConditional& open = open_.back();
        if (word == "endif") {
            open.record.end = unit_.tokens.size();
            if (!open.record.tested.empty()) unit_.conditionals.push_back(std::move(open.record));
            return open_.pop_back();
        }
        open.active =
            !open.settled && (word == "else" || holds(line, guards_file(line, cursor), open.record));
        open.settled |= open.active;
    }

    /// Whether `line` tests a name that the next line defines as nothing, or as 1 at the top of a file.
    static bool guards_file(TokenSpan line, const Cursor& cursor) {
        const auto next = [&](std::size_t ahead) -> const Token& {
            return token_at(cursor.tokens, cursor.at + ahead);
        };
        if (next(1) != "define" || !mentions(line, next(2).text)) return false;
        const bool at_top = line.data() == cursor.tokens.data() + 1;
        return at_top ? next(3).starts_line || next(3) == "1" : next(3).starts_line && next(4) != "endif";
    }

    const StandardMacro* visible_standard_macro(const std::string& name) const {
        const auto found = standard_macros().find(name);
        if (found == standard_macros().end() || undefined_.contains(name)) return nullptr;
        const std::string& header = found->second.header;
        const bool included =
            std::any_of(unit_.skipped_headers.begin(), unit_.skipped_headers.end(), [&](const auto& skipped) {
                return skipped.name == header + ".h" || skipped.name == "c" + header ||
                       (header == "cuda" && is_pytorch_header(skipped.name));
            });
        return header.empty() || included ? &found->second : nullptr;
    }

    /// Replaces `defined` and `__has_include` where the answer is known. A name whose `defined` is left
    /// open becomes one token, which evaluates as 0 and reads `defined(NAME)`.
    Tokens answer_queries(TokenSpan expression, NameSet& tested, NameSet& unknown) {
        Tokens result;
        for (std::size_t i = 0; i < expression.size(); ++i) {
            Token token = expression[i];
            const bool bracketed = token_at(expression, i + 1) == "(";
            if (token == "defined") {
                const std::string name = token_at(expression, i + (bracketed ? 2 : 1)).text;
                i += bracketed ? 3 : 1;
                tested.insert(name);
                const bool defined = unit_.macros.is_defined(name) || visible_standard_macro(name) != nullptr;
                const bool known = defined || undefined_.contains(name);
                token.text = known ? (defined ? "true" : "false") : "defined(" + name + ")";
                if (!known) unknown.insert(name);
            } else if (token == "__has_include" && bracketed) {
                const auto header = header_name(expression.subspan(i + 2));
                const bool found = header && (files_.find(*header, unit_.files[token.file]) ||
                                              header_kind(header->name) != HeaderKind::unknown);
                token.text = found ? "true" : "false";
                i = after_group(expression, i + 1) - 1;
            }
            result.push_back(std::move(token));
        }
        return result;
    }

    Tokens expanded_condition(TokenSpan line, NameSet& tested, NameSet& unknown) {
        Tokens written(line.begin() + 1, line.end());
        if (line[0].text.ends_with("def"))
            written = tokens_at(
                (line[0].text.ends_with("ndef") ? "!defined " : "defined ") + token_at(line, 1).text,
                line[0]);
        const Tokens expanded = unit_.macros.expand(answer_queries(written, tested, unknown), tested);
        Tokens result;
        for (const auto& token : answer_queries(expanded, tested, unknown)) {
            if (const auto* standard = visible_standard_macro(token.text)) {
                for (auto& part : tokens_at(standard->value, token)) result.push_back(std::move(part));
                continue;
            }
            if (token.is_identifier() && !is_one_of(token.text, "true false and or not") &&
                !token.text.ends_with(')')) {
                tested.insert(token.text);
                if (!undefined_.contains(token.text)) unknown.insert(token.text);
            }
            result.push_back(token);
        }
        return result;
    }

    bool holds(TokenSpan line, bool is_guard, Conditional& record) {
        NameSet unknown;
        Tokens expression = expanded_condition(line, record.tested, unknown);
        const auto value = evaluate_condition(expression);
        if (value && unknown.empty()) return *value;
        // It asks only which attributes the host's compiler has, and each wrong guess would cost an attempt.
        if (is_in_pytorch(line[0]) && unit_.files[line[0].file].ends_with("/macros/Macros.h"))
            return value.value_or(false);

        const int number = checks_++;
        const bool reversed = reversed_.contains(number);
        const bool taken = value.value_or(false) != reversed;
        for (auto& token : expression) token.spaced = true;
        forward(line[0], fmt::format("#if {}({})\n#error {} {}\n#endif", taken ? "!" : "",
                                     spelling_of(expression), wrong_branch_mark, number));
        if (!is_guard && !reversed && !is_in_pytorch(line[0]) && record.doubt.empty())
            record.doubt = doubt_about(unknown, line[0]);
        return taken;
    }

    std::string doubt_about(const NameSet& unknown, const Token& place) const {
        const auto& skipped = unit_.skipped_headers;
        const auto missing =
            std::find_if(skipped.begin(), skipped.end(), [](const auto& header) { return header.unknown; });
        const auto name = std::find_if_not(unknown.begin(), unknown.end(), describes_platform);
        if (missing == skipped.end() || name == unknown.end()) return "";
        return fmt::format(
            "{0}: cannot find '{1}', which may define {2}, on which the kernel depends at {3}; add the "
            "header's "
            "folder to include_dirs, or settle it with -D{2} or -U{2} in options",
            to_string(missing->included_at), missing->name, *name, to_string(unit_.position(place)));
    }

    SourceFiles files_;
    const std::set<int>& reversed_;
    Unit unit_;
    std::vector<OpenConditional> open_;
    std::set<Digest> included_once_;
    NameSet undefined_;
    int checks_ = 0;
    int depth_ = 0;
};

}  // namespace

Unit preprocess(const CompileRequest& request, const std::set<int>& reversed) {
    return Preprocessor(request, reversed).take();
}

}  // namespace flagsweep
