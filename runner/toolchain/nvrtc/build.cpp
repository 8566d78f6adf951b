#include "toolchain/nvrtc/build.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <optional>

#include "base/status.hpp"
#include "ptx/inspect.hpp"
#include "toolchain/architecture.hpp"
#include "toolchain/diagnostics.hpp"
#include "toolchain/fast_calls.hpp"
#include "toolchain/marked_calls.hpp"
#include "toolchain/promote/promote.hpp"
#include "toolchain/source/entries.hpp"
#include "toolchain/source/files.hpp"
#include "toolchain/source/pytorch.hpp"
#include "toolchain/source/render.hpp"
#include "toolchain/source/selection.hpp"
#include "toolchain/source/standard_library.hpp"

namespace flagsweep {
namespace {

constexpr std::string_view prelude_file = "flagsweep-prelude";

/// Macros and headers are already expanded, so the options that name them are not passed on.
std::vector<std::string> nvrtc_options(const CompileRequest& request, const NameSet& names) {
    std::vector<std::string> options{"--gpu-architecture=" + architecture_of(request)};
    if (request.ptx_only) options[0] = replace_all(options[0], "sm_", "compute_");
    for (const auto& option : request.options)
        if (!starts_with_one_of(
                option,
                "--define-macro= --undefine-macro= --pre-include= --include-path= --gpu-architecture= "
                "--generate-code= -D"))
            options.push_back(option);
    for (const auto& dir : SourceFiles::unpack(request.source, request.options).include_dirs)
        options.push_back("--include-path=" + dir);
    if (request.line_info) options.emplace_back("--generate-line-info");
    if (names.contains("__int128") || names.contains("__int128_t") || names.contains("__uint128_t"))
        options.emplace_back("--device-int128");
    return options;
}

/// The directives up to the last header that comes before any code, and the rest.
std::pair<std::string, std::string> source_text(const Unit& unit, TokenSpan tokens, const Prelude& prelude) {
    // Macros that configure the toolkit must come before any header that the prelude includes.
    std::size_t own = 0;
    while (own < tokens.size() && tokens[own].file == 1) ++own;
    std::size_t code = own;
    for (std::size_t i = own; i < tokens.size(); ++i) {
        if (tokens[i].kind != Token::Kind::directive || tokens[i].text.starts_with("#pragma")) break;
        if (tokens[i].text.starts_with("#include")) code = i + 1;
    }
    const std::string in_prelude = fmt::format("#line 1 \"{}\"\n", prelude_file);
    return {render(unit, tokens.first(own)) + in_prelude + prelude.includes +
                render(unit, TokenRange{own, code}.in(tokens)),
            in_prelude + prelude.declarations + render(unit, tokens.subspan(code))};
}

/// The name in `identifier "name" is undefined` and its like.
std::string quoted_name(const std::string& message) {
    const std::size_t close = message.rfind('"');
    const std::size_t open = close == 0 ? std::string::npos : message.rfind('"', close - 1);
    return open == std::string::npos ? "" : message.substr(open + 1, close - open - 1);
}

/// Whether a template's first parameter starts with a name that may be no type.
bool may_have_unknown_parameter_type(const Unit& unit, const Declaration& kernel) {
    if (!kernel.is_kernel() || !kernel.template_parameters || kernel.parameters.empty()) return false;
    const TokenSpan parameters = kernel.parameters.in(unit.tokens);
    const std::string& first = parameters.front().text;
    const bool is_own =
        mentions(kernel.template_parameters->in(unit.tokens), first) && token_at(parameters, 1) != "::";
    return !is_own && !is_one_of(first,
                                 "const volatile typename void bool char short int long signed unsigned "
                                 "float double size_t float2 float3 float4");
}

/// An unknown type of a function's first parameter makes it look like a variable, which is said first.
const CompilerError& most_telling(const std::vector<CompilerError>& errors) {
    const auto undefined = std::find_if(errors.begin(), errors.end(), [](const CompilerError& error) {
        return error.message.ends_with("is undefined");
    });
    const std::string& first = errors.front().message;
    const bool misleads =
        first.ends_with("does not apply here") || first.starts_with("incomplete type \"void\"");
    return misleads && undefined != errors.end() ? *undefined : errors.front();
}

/// The kernel compiled without them, but they might have changed a macro or held a closer overload.
std::vector<std::string> notes_on_missing_headers(const Unit& unit) {
    std::vector<std::string> notes;
    for (const SkippedHeader& header : unit.skipped_headers) {
        if (!header.may_be_users) continue;
        notes.push_back(
            fmt::format("{}: '{}' was not found, and NVRTC built the kernel without it: {}; compiler = "
                        "\"nvcc\" leaves no header out",
                        to_string(header.included_at), header.name,
                        header.in_other_case.empty()
                            ? "add its folder to include_dirs"
                            : fmt::format("'{}' differs only in letter case", header.in_other_case)));
    }
    return notes;
}

/// One compilation of a request. It takes several attempts where a branch was misjudged, or a
/// declaration that was kept for its name alone turns out to be host code.
class SourceBuild {
public:
    SourceBuild(const CompileRequest& request, const BuildHooks& hooks, const TypeProbes& probes)
        : request_(request), hooks_(hooks), probes_(probes) {}

    CompilerOutput run() {
        for (;;) {
            CompilerOutput output = attempt();
            if (output.succeeded) {
                output.notes = notes_on_missing_headers(unit_);
                return output;
            }
            const auto errors = parse_errors(output.log);
            if (reverse_branch(errors) || exclude_declarations(errors) || allow_half_operators(errors))
                continue;
            // An ambiguity may come of the operators that were let in.
            const bool is_ambiguous = errors.front().message.starts_with("more than one");
            fail(is_ambiguous && error_without_half_operators_ ? *error_without_half_operators_
                                                               : most_telling(errors));
        }
    }

    Unit settle() {
        for (;;) {
            unit_ = preprocess(request_, reversed_);
            const CompilerOutput output = hooks_.run_nvrtc(directives_only());
            if (output.succeeded) return std::move(unit_);
            const auto errors = parse_errors(output.log);
            if (!reverse_branch(errors))
                throw VariantFailure(Status::compile_error, one_line(errors.front()));
        }
    }

private:
    CompilerOutput attempt() {
        if (unit_.files.empty()) {
            unit_ = preprocess(request_, reversed_);
            hooks_.preprocessed(unit_);
            outline_ = outline_of(unit_.tokens);
        }
        selection_ = {};
        try {
            const NvrtcJob job = prepare();
            if (auto failed = early_failure(job)) return *failed;
            return hooks_.run_nvrtc(job);
        } catch (const VariantFailure&) {
            // The failure may be that of a misjudged branch, or follow from an #error.
            CompilerOutput output = hooks_.run_nvrtc(directives_only());
            if (output.succeeded) throw;
            return output;
        }
    }

    /// NVRTC 13.0 crashes on a name expression for a template whose parameters have an error. Where they
    /// might, the source is parsed without name expressions first.
    std::optional<CompilerOutput> early_failure(const NvrtcJob& job) const {
        const auto is_risky = [&](const Declaration* declaration) {
            return may_have_unknown_parameter_type(unit_, *declaration);
        };
        if (std::none_of(selection_.declarations.begin(), selection_.declarations.end(), is_risky))
            return std::nullopt;
        // The typedef keeps the parser from looking ahead to the #error while it reads the last kernel.
        constexpr std::string_view end_mark = "flagsweep_parsed";
        CompilerOutput output = hooks_.run_nvrtc(
            {job.name, fmt::format("{}typedef int __flagsweep_end;\n#error {}\n", job.text, end_mark),
             job.options});
        if (parse_errors(output.log).front().message.find(end_mark) != std::string::npos) return std::nullopt;
        return output;
    }

    NvrtcJob directives_only() const {
        Tokens tokens;
        for (const auto& directive : unit_.directives)
            if (directive.kind != Directive::Kind::statement_pragma &&
                !starts_with_one_of(directive.header, "cub/ coop thrust/"))
                tokens.push_back(directive.token);
        return {unit_.files[0], render(unit_, tokens), nvrtc_options(request_, {})};
    }

    NvrtcJob prepare() {
        std::vector<Tokens> expressions;
        expressions.reserve(request_.entries.size());
        for (const auto& entry : request_.entries)
            expressions.push_back(find_kernel(unit_, outline_, entry).expression);
        for (const auto& symbol : request_.symbols)
            expressions.push_back(find_variable(unit_, outline_, symbol).expression);
        for (const auto& probe : probes_.further) expressions.push_back(tokenize(probe));

        SelectionRequest wanted{.every_kernel = request_.entries.empty(), .excluded = excluded_};
        wanted.lists_members = probes_.members != TypeProbes::Members::unlisted;
        for (const auto& option : request_.options)
            wanted.device_by_default |=
                is_one_of(option, "--device-as-default-execution-space -default-device");
        for (const auto& expression : expressions)
            for (const auto& token : expression) wanted.roots.insert(token.text);
        selection_ = select_device_code(unit_, outline_, wanted);
        if (request_.promote) wanted.left_out = overloads_for_other_types(unit_, selection_);
        if (!wanted.left_out.empty()) {
            selection_ = select_device_code(unit_, outline_, wanted);
            // A symbol that the config sets, and only a twin reads, gives the kernel no f64 value.
            const std::vector<Tokens> entries(expressions.begin(),
                                              expressions.begin() + std::ssize(request_.entries));
            wanted.roots.clear();
            for (const auto& entry : entries)
                for (const auto& token : entry) wanted.roots.insert(token.text);
            refuse_if_f64_twin_is_used(unit_, select_device_code(unit_, outline_, wanted), entries,
                                       wanted.left_out);
        }

        Prelude prelude = supply_standard_library(unit_, selection_);
        if (hides_half_operators()) prelude.includes.insert(0, pytorch_build_macros);
        prelude.declarations += probes_.declarations;
        if (!request_.fast_calls.empty())
            prelude.declarations += use_fast_calls(unit_, selection_, request_.fast_calls);
        if (request_.marks_calls) prelude.declarations += mark_calls(selection_.tokens);
        if (request_.promote && probes_.members != TypeProbes::Members::as_written)
            prelude.declarations += promote_to_double(unit_, selection_, expressions);
        const auto [head, body] = source_text(unit_, selection_.tokens, prelude);
        return {unit_.files[0], head + body, nvrtc_options(request_, selection_.names),
                name_expressions(expressions), head.size()};
    }

    std::vector<std::string> name_expressions(const std::vector<Tokens>& expressions) const {
        const std::size_t entries = request_.entries.size();
        const std::size_t named = entries + request_.symbols.size();
        std::vector<std::string> texts;
        texts.reserve(named);
        for (std::size_t i = 0; i < named; ++i)
            texts.push_back((i < entries ? "" : "&") + spelling_of(expressions[i]));
        const std::size_t probed = probes_.members == TypeProbes::Members::unlisted ? entries : named;
        for (std::size_t i = 0; i < probed && !probes_.for_each_entry.empty(); ++i)
            texts.push_back(replace_all(probes_.for_each_entry, "@", texts[i]));
        for (std::size_t i = named; i < expressions.size(); ++i) texts.push_back(spelling_of(expressions[i]));
        return texts;
    }

    bool reverse_branch(const std::vector<CompilerError>& errors) {
        const std::string& message = errors.back().message;
        const std::size_t mark = message.find(wrong_branch_mark);
        if (mark == std::string::npos) return false;
        const int number = std::atoi(&message[mark + wrong_branch_mark.size()]);
        reversed_.erase(reversed_.upper_bound(number), reversed_.end());
        excluded_.clear();
        causes_.clear();
        if (!reversed_.insert(number).second) return false;
        unit_ = {};  // to be read again
        return true;
    }

    bool hides_half_operators() const {
        return !error_without_half_operators_ &&
               std::ranges::any_of(selection_.declarations, [&](const Declaration* each) {
                   return is_one_of(each->name(), "Half BFloat16") &&
                          !is_users(unit_.position(unit_.tokens[each->range.begin]));
               });
    }

    /// Many extensions undefine PyTorch's macros in their setup.py, which is not at hand.
    bool allow_half_operators(const std::vector<CompilerError>& errors) {
        if (!hides_half_operators()) return false;
        error_without_half_operators_ = root_cause(most_telling(errors));
        reversed_.clear();
        excluded_.clear();
        causes_.clear();
        unit_ = {};
        return true;
    }

    /// Only the first error counts, since the others may follow from it.
    bool exclude_declarations(const std::vector<CompilerError>& errors) {
        const CompilerError& error = errors.front();
        if (starts_with_one_of(error.message, "static #error") || !error.instantiated_at.empty())
            return false;
        bool excluded_more = false;
        for (const auto& key : exclusion_keys(unit_, selection_, error.position)) {
            excluded_more |= excluded_.insert(key).second;
            causes_.emplace(key, root_cause(error));
        }
        return excluded_more;
    }

    /// For an error about a name that was excluded, the error that excluded it.
    CompilerError root_cause(const CompilerError& error) const {
        if (const auto cause = causes_.find(quoted_name(error.message)); cause != causes_.end())
            return cause->second;
        for (const auto& token : unit_.tokens) {
            if (token.line != error.position.line || unit_.files[token.file] != error.position.file) continue;
            if (const auto cause = causes_.find(token.text); cause != causes_.end()) return cause->second;
        }
        return error;
    }

    bool is_users(const SourcePosition& position) const {
        return std::count(unit_.files.begin(), unit_.files.end(), position.file) > 0 &&
               (position.file == unit_.files[0] || !ptx::is_pytorchs_file(position.file));
    }

    std::string advice_for(const CompilerError& error) const {
        if (error.message.starts_with("cannot open source file") && toolkit_include_dirs().empty())
            return "; the CUDA headers were not found: set CUDA_PATH to the toolkit's folder";
        const auto says = [&](std::string_view part) {
            return error.message.find(part) != std::string::npos;
        };
        const auto has_quote = [](const std::string& file) {
            return std::filesystem::absolute(file).string().find('"') != std::string::npos;
        };
        if (says("syntax error") && std::any_of(unit_.files.begin(), unit_.files.end(), has_quote))
            return "; ptxas cannot read a path with a double quote: rename the file or its folder";
        if (says("qualified name is not allowed") || says("namespace \"std\" has no member"))
            return "; kernels can use only a part of the standard library";
        if (!says("is undefined") && !says("has no member") && !says("must be a class or namespace") &&
            !says("is not a template"))
            return "";
        const std::string name = quoted_name(error.message);
        for (const auto& declaration : outline_.declarations)
            if (is_host_code(declaration) && declaration.name() == name)
                return fmt::format("; the one at {} is host code",
                                   to_string(unit_.position(unit_.tokens[declaration.range.begin])));
        std::string as_macro =
            says("is undefined") && looks_like_macro(name) ? "; if it is a macro, give it in 'defines'" : "";
        for (const auto& header : unit_.skipped_headers)
            if (header.unknown || starts_with_one_of(header.name, "helper_"))
                return fmt::format(
                    "{}; '{}', included at {}, was not found: add its folder to include_dirs if the kernel "
                    "needs it",
                    as_macro, header.name, to_string(header.included_at));
        if (std::ranges::none_of(unit_.skipped_headers, is_pytorch_header, &SkippedHeader::name))
            return as_macro;
        if (std::ranges::any_of(SourceFiles::unpack(request_.source, request_.options).include_dirs,
                                is_pytorch_folder))
            return as_macro + "; of PyTorch's headers, NVRTC reads only those for kernels";
        return as_macro +
               "; PyTorch was not found, and flagsweep supplies only its commonest parts: add its "
               "torch/include to include_dirs if the kernel needs more";
    }

    [[noreturn]] void fail(const CompilerError& first) const {
        CompilerError error = root_cause(first);
        error.message += advice_for(error);
        if (error.position.file == name_expression_file) {
            const bool overloaded = error.message.find("instance of") != std::string::npos;
            error = {{unit_.files[0]},
                     fmt::format("cannot compile '{}': {}{}", join(request_.entries, "', '"), error.message,
                                 overloaded ? "; check the template's arguments, or choose an overload as in "
                                              "'kernel(float*, int)'"
                                            : "")};
        } else if (!is_users(error.position)) {
            const auto site =
                std::find_if(error.instantiated_at.begin(), error.instantiated_at.end(),
                             [&](const SourcePosition& position) { return is_users(position); });
            if (site != error.instantiated_at.end())
                error = {*site, error.position.file == prelude_file
                                    ? error.message
                                    : fmt::format("{} (in {})", error.message, to_string(error.position))};
        }
        if (!request_.promote) throw VariantFailure(Status::compile_error, one_line(error));
        throw promotion_failure(unit_, selection_, error);
    }

    const CompileRequest& request_;
    const BuildHooks& hooks_;
    const TypeProbes& probes_;
    std::set<int> reversed_;
    NameSet excluded_;
    std::map<std::string, CompilerError> causes_;  // of each exclusion
    std::optional<CompilerError> error_without_half_operators_;
    Unit unit_;
    Outline outline_;
    Selection selection_;
};

}  // namespace

CompilerOutput build_source(const CompileRequest& request, const BuildHooks& hooks,
                            const TypeProbes& probes) {
    return SourceBuild(request, hooks, probes).run();
}

Unit settled_unit(const CompileRequest& request) { return SourceBuild(request, {}, {}).settle(); }

}  // namespace flagsweep
