#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "toolchain/source/tokens.hpp"
#include "toolchain/words.hpp"

namespace flagsweep {

struct TokenRange {
    std::size_t begin = 0;
    std::size_t end = 0;

    bool empty() const { return begin >= end; }
    TokenSpan in(TokenSpan tokens) const {
        return empty() ? TokenSpan() : tokens.subspan(begin, end - begin);
    }
};

/// A declaration in a namespace or a class, known by its shape alone: names are not looked up.
struct Declaration {
    enum class Kind : std::uint8_t { function, variable, type, alias, using_namespace, assertion, malformed };

    Kind kind = Kind::variable;
    TokenRange range;
    /// What it declares, unqualified. Every operator is named `operator`.
    std::vector<std::string> names;
    std::string scope;      // `dsp::detail::`, without inline namespaces
    std::string qualifier;  // the `Filter` of `Filter::apply`
    /// Keywords and annotations outside all brackets, up to the initialiser or the body.
    NameSet specifiers;
    std::optional<TokenRange> template_parameters;
    TokenRange template_arguments;  // of a specialisation or an explicit instantiation
    std::size_t after_template = 0;
    TokenRange parameters;
    TokenRange body;
    std::vector<Declaration> members;

    bool has(std::string_view specifier) const { return specifiers.contains(specifier); }
    bool is_kernel() const { return kind == Kind::function && has("__global__"); }
    bool is_instantiation() const { return has("template") && !template_parameters; }
    std::string name() const { return names.empty() ? "" : names.front(); }
};

struct Outline {
    std::vector<Declaration> declarations;
    NameSet namespaces;
};

Outline outline_of(TokenSpan tokens);

/// The name in a parameter of a function or a template. Empty if it has none.
std::string parameter_name(TokenSpan parameter);

}  // namespace flagsweep
