#include "toolchain/source/entries.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/demangle.hpp"
#include "base/status.hpp"

namespace flagsweep {
namespace {

/// An entry or a symbol, taken apart.
struct WrittenName {
    std::string scope;
    std::string name;
    std::string template_arguments;  // with their brackets
    std::string parameters;          // likewise
};

bool is_inline_namespace(const Unit& unit, const std::string& name) {
    const Tokens& tokens = unit.tokens;
    for (std::size_t i = 2; i < tokens.size(); ++i)
        if (tokens[i] == name && tokens[i - 1] == "namespace" && tokens[i - 2] == "inline") return true;
    return false;
}

WrittenName read_written_name(const Unit& unit, const std::string& text) {
    NameSet used;
    Tokens tokens;
    try {
        tokens =
            unit.macros.expand(tokenize(replace_all(demangled(text), "(anonymous namespace)::", "")), used);
    } catch (const PreprocessingError& error) {
        throw VariantFailure(Status::compile_error, fmt::format("in '{}': {}", text, error.message));
    }
    WrittenName written;
    std::size_t at = 0;
    while (is_one_of(token_at(tokens, at).text, "void & ::")) ++at;
    for (; token_at(tokens, at + 1) == "::"; at += 2)
        if (!is_inline_namespace(unit, tokens[at].text)) written.scope += tokens[at].text + "::";
    written.name = token_at(tokens, at).text;
    at = std::min(at + 1, tokens.size());
    const std::size_t after = token_at(tokens, at) == "<" ? after_angles(tokens, at) : at;
    written.template_arguments = spelling_of(TokenSpan(tokens).subspan(at, after - at));
    written.parameters = spelling_of(TokenSpan(tokens).subspan(after));
    return written;
}

/// Those that have the name, in the scope as written or else in any that ends so.
std::vector<const Declaration*> matching(const std::vector<const Declaration*>& candidates,
                                         const WrittenName& written) {
    std::vector<const Declaration*> exact;
    std::vector<const Declaration*> nested;
    for (const auto* candidate : candidates) {
        if (std::count(candidate->names.begin(), candidate->names.end(), written.name) == 0) continue;
        const std::string scope =
            candidate->scope + (candidate->qualifier.empty() ? "" : candidate->qualifier + "::");
        if (scope == written.scope) exact.push_back(candidate);
        if (scope.ends_with("::" + written.scope)) nested.push_back(candidate);
    }
    return exact.empty() ? nested : exact;
}

std::string qualified(const Declaration& declaration, const std::string& name) {
    return declaration.scope + (declaration.qualifier.empty() ? "" : declaration.qualifier + "::") + name;
}

std::string kernel_title(const Unit& unit, const Declaration& kernel) {
    const std::string name = qualified(kernel, kernel.name());
    return kernel.template_parameters
               ? fmt::format("{}<{}>", name, spelling_of(kernel.template_parameters->in(unit.tokens)))
               : name;
}

[[noreturn]] void fail_lookup(const Unit& unit, const Outline& outline, std::string_view what,
                              const WrittenName& written, const std::vector<std::string>& titles,
                              const std::vector<std::string>& names) {
    std::string remark = spelling_hint(written.name, names);
    for (const auto& declaration : outline.declarations)
        if (declaration.name() == written.name && !declaration.is_kernel() &&
            !is_device_variable(declaration))
            remark = fmt::format("; the '{}' at line {} is not one", written.name,
                                 unit.tokens[declaration.range.begin].line);
    throw VariantFailure(
        Status::compile_error,
        fmt::format("{}: no {} named '{}{}'; the file has {}{}", unit.files[0], what, written.scope,
                    written.name, titles.empty() ? "none" : join(titles, ", "), remark));
}

[[noreturn]] void fail_at(const Unit& unit, const Declaration& declaration, const std::string& cause) {
    throw VariantFailure(Status::compile_error,
                         to_string(unit.position(unit.tokens[declaration.range.begin])) + ": " + cause);
}

void require_one_scope(const Unit& unit, const std::vector<const Declaration*>& found,
                       const std::string& name) {
    for (const auto* other : found)
        if (other->scope != found[0]->scope)
            fail_at(unit, *other,
                    fmt::format("'{}' could be '{}' or '{}'", name, qualified(*found[0], name),
                                qualified(*other, name)));
}

}  // namespace

std::vector<const Declaration*> kernels_of(const Outline& outline) {
    std::vector<const Declaration*> kernels;
    for (const auto& declaration : outline.declarations) {
        const bool specialises = declaration.template_parameters && declaration.template_parameters->empty();
        if (declaration.is_kernel() && declaration.body.end != 0 && !specialises)
            kernels.push_back(&declaration);
    }
    return kernels;
}

bool is_device_variable(const Declaration& declaration) {
    return declaration.kind != Declaration::Kind::function &&
           (declaration.has("__constant__") || declaration.has("__device__") ||
            declaration.has("__managed__"));
}

const Declaration& kernel_named(const Unit& unit, const Outline& outline, const std::string& entry) {
    const WrittenName written = read_written_name(unit, entry);
    auto found = matching(kernels_of(outline), written);
    if (found.empty()) {
        // A template that has only specialisations, or a kernel with a mistake that the compiler will name.
        std::vector<const Declaration*> others;
        for (const auto& declaration : outline.declarations) {
            if (declaration.is_kernel() && declaration.body.end != 0) others.push_back(&declaration);
            const TokenSpan tokens = declaration.range.in(unit.tokens);
            if (!declaration.is_kernel() && mentions(tokens, "__global__") && mentions(tokens, written.name))
                fail_at(unit, declaration,
                        fmt::format("a bracket or a semicolon is missing between here and kernel '{}'",
                                    written.name));
        }
        found = matching(others, written);
    }
    if (found.empty()) {
        std::vector<std::string> titles;
        std::vector<std::string> names;
        for (const auto* kernel : kernels_of(outline)) {
            titles.push_back(kernel_title(unit, *kernel));
            names.push_back(kernel->name());
        }
        fail_lookup(unit, outline, "kernel", written, titles, names);
    }
    require_one_scope(unit, found, written.name);
    // Overloads are the compiler's to choose between; this is the likeliest, for its place and its names.
    const auto likeliest = std::find_if(found.begin(), found.end(), [&](const Declaration* kernel) {
        if (!written.parameters.empty())
            return written.parameters == "(" + spelling_of(kernel->parameters.in(unit.tokens)) + ")";
        return kernel->template_parameters.has_value() != written.template_arguments.empty();
    });
    return likeliest == found.end() ? *found.front() : **likeliest;
}

NamedEntity find_kernel(const Unit& unit, const Outline& outline, const std::string& entry) {
    const WrittenName written = read_written_name(unit, entry);
    const Declaration& kernel = kernel_named(unit, outline, entry);
    std::string expression = qualified(kernel, written.name) + written.template_arguments;
    if (written.template_arguments.empty() && written.parameters.empty() && kernel.template_parameters) {
        const auto parameters = split_list(kernel.template_parameters->in(unit.tokens));
        if (parameters.empty() || !mentions(parameters[0], "="))
            fail_at(unit, kernel,
                    fmt::format("kernel '{}' is a template; give its arguments in 'entry': {}", written.name,
                                kernel_title(unit, kernel)));
        expression += "<>";
    }
    if (!written.parameters.empty())
        expression = fmt::format("static_cast<void(*){}>({})", written.parameters, expression);
    return {&kernel, tokens_at(expression, unit.tokens[kernel.range.begin])};
}

NamedEntity find_variable(const Unit& unit, const Outline& outline, const std::string& symbol) {
    const WrittenName written = read_written_name(unit, symbol);
    std::vector<const Declaration*> variables;
    std::vector<std::string> names;
    for (const auto& declaration : outline.declarations) {
        if (!is_device_variable(declaration)) continue;
        variables.push_back(&declaration);
        for (const auto& name : declaration.names) names.push_back(qualified(declaration, name));
    }
    const auto found = matching(variables, written);
    if (found.empty())
        fail_lookup(unit, outline, "__constant__ or __device__ variable", written, names, names);
    require_one_scope(unit, found, written.name);
    return {found.front(), tokens_at(qualified(*found.front(), written.name) + written.template_arguments,
                                     unit.tokens[found.front()->range.begin])};
}

}  // namespace flagsweep
