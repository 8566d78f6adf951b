#include "cases/toml/init/guesses.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

namespace flagsweep {
namespace {

std::string usual_number(std::string name) {
    for (char& c : name) c = static_cast<char>(std::toupper(static_cast<unsigned char>(c)));
    const auto says = [&](const char* part) { return name.find(part) != std::string::npos; };
    if (says("WARP") && says("SIZE")) return "32";
    const bool counts_threads =
        says("THREADS") || name == "BLOCK" || (says("BLOCK") && (says("SIZE") || says("DIM")));
    return counts_threads && !name.ends_with('Y') && !name.ends_with('Z') && !says("PER_") ? "128" : "16";
}

bool is_plain_value(TokenSpan tokens) {
    const std::string text = spelling_of(tokens);
    return parse_value_type(text) || is_one_of(text, "true false") ||
           (!text.empty() && text.find_first_not_of("0123456789") == std::string::npos);
}

/// The arguments of the kernel's first launch or instantiation.
std::vector<TokenSpan> arguments_in_use(const Unit& unit, const Declaration& kernel) {
    const Tokens& tokens = unit.tokens;
    for (std::size_t i = kernel.range.end; i + 2 < tokens.size(); ++i)
        if (tokens[i] == kernel.name() && tokens[i + 1] == "<")
            return split_list(TokenRange{i + 2, after_angles(tokens, i + 1) - 1}.in(tokens));
    return {};
}

}  // namespace

std::string missing_macro(const CompileRequest& request, const std::string& message) {
    constexpr std::string_view before = "identifier \"";
    const std::size_t start = message.find(before);
    const std::size_t end = message.find("\" is undefined");
    if (start != std::string::npos && end != std::string::npos) {
        const std::string name = message.substr(start + before.size(), end - start - before.size());
        const bool explained = message.find("is host code") != std::string::npos ||
                               message.find("was not found") != std::string::npos;
        return looks_like_macro(name) || !explained ? name : "";
    }
    // An #error mostly stands in the conditional that tests the macro which it asks for.
    if (message.find("#error") == std::string::npos) return "";
    const Unit unit = preprocess(request);
    const auto error =
        std::find_if(unit.directives.begin(), unit.directives.end(),
                     [](const Directive& directive) { return directive.token.text.starts_with("#error"); });
    if (error == unit.directives.end()) return "";
    std::string nearby;
    for (const auto& conditional : unit.conditionals) {
        if (conditional.begin != error->before || conditional.end != error->before ||
            !conditional.defines.empty())
            continue;
        for (const auto& name : conditional.tested) {
            if (unit.macros.is_defined(name) || name.starts_with("__")) continue;
            if (error->token.text.find(name) != std::string::npos) return name;
            if (nearby.empty()) nearby = name;
        }
    }
    return nearby;
}

std::string guess_macro_value(const std::string& name, TokenSpan tokens) {
    for (std::size_t i = 0; i < tokens.size(); ++i) {
        if (tokens[i] != name) continue;
        const Token& next = token_at(tokens, i + 1);
        const bool is_qualified = is_one_of(token_at(tokens, i - 1).text, "const typedef __shared__");
        if (next.is_identifier() || is_qualified) return "float";
    }
    const bool named_as_type =
        name.find("TYPE") != std::string::npos || name.ends_with("_t") || is_one_of(name, "T REAL real Real");
    return named_as_type ? "float" : usual_number(name);
}

NamedValues guess_template_values(const Unit& unit, const Declaration& kernel, bool from_uses) {
    NamedValues values;
    if (!kernel.template_parameters) return values;
    const auto used = from_uses ? arguments_in_use(unit, kernel) : std::vector<TokenSpan>();
    for (const auto parameter : split_list(kernel.template_parameters->in(unit.tokens))) {
        const std::size_t index = values.size();
        std::string name = parameter_name(parameter);
        if (name.empty()) name = fmt::format("argument{}", index + 1);
        const auto equals = std::find(parameter.begin(), parameter.end(), "=");
        if (index < used.size() && is_plain_value(used[index])) {
            values.emplace_back(name, spelling_of(used[index]));
        } else if (equals != parameter.end()) {
            const TokenSpan preset(equals + 1, parameter.end());
            if (!is_plain_value(preset)) break;  // left to its default, with all that follow
            values.emplace_back(name, spelling_of(preset));
        } else if (mentions(parameter.first(1), "typename class")) {
            const bool is_index = name.find("ndex") != std::string::npos ||
                                  starts_with_one_of(name, "Idx idx Int int Size size");
            values.emplace_back(name, is_index ? "int" : "float");
        } else {
            values.emplace_back(name, mentions(parameter, "bool") ? "false" : usual_number(name));
        }
    }
    return values;
}

std::optional<std::size_t> dispatched_parameter(const Unit& unit, const Declaration& kernel) {
    if (!kernel.template_parameters) return std::nullopt;
    const auto used = arguments_in_use(unit, kernel);
    const auto parameters = split_list(kernel.template_parameters->in(unit.tokens));
    for (std::size_t index = 0; index < parameters.size(); ++index)
        if (parameter_name(parameters[index]) == "scalar_t" ||
            (index < used.size() && spelling_of(used[index]) == "scalar_t"))
            return index;
    if (!parameters.empty() && mentions(parameters[0], "typename class") &&
        (used.empty() || !is_plain_value(used[0])))
        return 0;
    return std::nullopt;
}

std::vector<std::string> dispatched_types(const Unit& unit, const Declaration& kernel) {
    bool has_half = false;
    bool has_bfloat = false;
    const TokenSpan tokens = unit.tokens;
    for (std::size_t i = 0; i + 1 < tokens.size(); ++i) {
        const std::string& macro = tokens[i].text;
        if (!macro.starts_with("AT_DISPATCH_") || tokens[i + 1] != "(") continue;
        const TokenSpan call = tokens.subspan(i, after_group(tokens, i + 1) - i);
        const bool has_both = macro.find("REDUCED_FLOATING") != std::string::npos;
        has_half |= has_both || macro.ends_with("_HALF") || mentions(call, "Half kHalf kFloat16");
        has_bfloat |= has_both || mentions(call, "BFloat16 kBFloat16");
    }
    std::vector<std::string> types;
    if (has_half) types.emplace_back("at::Half");
    if (has_bfloat) types.emplace_back("at::BFloat16");
    if (!dispatched_parameter(unit, kernel)) types.clear();
    return types;
}

Role guess_role(const std::string& pointer, TokenSpan body) {
    bool reads = false;
    bool writes = false;
    for (std::size_t i = 0; i < body.size(); ++i) {
        if (body[i] != pointer ||
            (is_one_of(token_at(body, i - 2).text, "threadIdx blockIdx blockDim gridDim") &&
             token_at(body, i - 1) == "."))
            continue;
        if (token_at(body, i + 1) == "." && is_one_of(token_at(body, i + 2).text, "size stride")) continue;
        std::size_t after = i + 1;
        while (token_at(body, after) == "[") after = after_group(body, after);
        const bool is_element =
            after > i + 1 || (token_at(body, i - 1) == "*" && !token_at(body, i - 2).is_identifier());
        if (token_at(body, after) == ".") after += 2;
        const std::string& next = token_at(body, after).text;
        if (!is_element && next == "+=") continue;  // the pointer moves
        const bool is_aliased = token_at(body, i - 1) == "=" && token_at(body, i - 3) == "&" &&
                                token_at(body, i - 4) != "const" && token_at(body, i - 5) != "const";
        if (!is_element || is_aliased || is_one_of(token_at(body, i - 1).text, "& ++ --") ||
            is_one_of(next, "+= -= *= /= %= |= &= ^= <<= >>= ++ --"))
            return Role::inout;
        (next == "=" ? writes : reads) = true;
    }
    if (reads != writes) return reads ? Role::in : Role::out;
    return Role::inout;
}

}  // namespace flagsweep
