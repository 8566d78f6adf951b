#include "toolchain/promote/promote.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "toolchain/promote/casts.hpp"
#include "toolchain/promote/counterparts.hpp"
#include "toolchain/promote/obstacles.hpp"

namespace flagsweep {
namespace {

/// Limits are constants like any literal: they keep their f32 values.
constexpr std::string_view f32_limits = R"(
#include <cuda/std/limits>
template <class _T> struct __flagsweep_limits : cuda::std::numeric_limits<_T> {};
template <> struct __flagsweep_limits<double> : cuda::std::numeric_limits<float> {
#define __FLAGSWEEP_LIMIT(name) __device__ static constexpr double name() { return cuda::std::numeric_limits<float>::name(); }
    __FLAGSWEEP_LIMIT(min) __FLAGSWEEP_LIMIT(max) __FLAGSWEEP_LIMIT(lowest) __FLAGSWEEP_LIMIT(epsilon)
    __FLAGSWEEP_LIMIT(denorm_min) __FLAGSWEEP_LIMIT(infinity) __FLAGSWEEP_LIMIT(round_error)
    __device__ static constexpr double quiet_NaN() { return cuda::std::numeric_limits<double>::quiet_NaN(); }
};
)";

/// Overloads that CUDA has for f32 alone.
std::string missing_overloads(const std::string& name) {
    if (is_one_of(name, "__ldg __ldcs __ldca __ldcg __ldlu __ldcv"))
        return fmt::format("__device__ inline double4 {}(const double4* __p) {{ return *__p; }}\n", name);
    if (is_one_of(name, "__stcs __stcg __stwb __stwt"))
        return fmt::format("__device__ inline void {}(double4* __p, double4 __x) {{ *__p = __x; }}\n", name);
    if (name != "atomicExch") return "";
    return "__device__ inline double atomicExch(double* __p, double __x) { return __longlong_as_double("
           "atomicExch((unsigned long long*)__p, (unsigned long long)__double_as_longlong(__x))); }\n";
}

class Promoter {
public:
    explicit Promoter(const Selection& selection) {
        for (const auto* declaration : selection.declarations)
            if (declaration->kind == Declaration::Kind::function) own_functions_.insert(declaration->name());
    }

    Tokens rewrite(TokenSpan tokens) {
        out_.clear();
        for (const auto& token : tokens) rewrite_token(token);
        return out_;
    }

    std::string prelude() const { return join({definitions_.begin(), definitions_.end()}, ""); }

private:
    void put(std::string_view text, const Token& place) {
        Tokens tokens = tokens_at(text, place);
        tokens.front().spaced = place.spaced;
        out_.insert(out_.end(), tokens.begin(), tokens.end());
    }

    void drop_std_qualifier() {
        for (const char* scope : {"std", "cuda"})
            if (token_at(out_, out_.size() - 1) == "::" && token_at(out_, out_.size() - 2) == scope)
                out_.resize(out_.size() - 2);
    }

    /// A user's own overloads and variables of a function's name are renamed with it, so each use still
    /// finds what it found before.
    void rewrite_token(const Token& token) {
        if (is_f32_literal(token) || (token.text.starts_with("CUDART_") && token.text.ends_with("_F")))
            return put("static_cast<double>(" + token.text + ")", token);
        if (token == "numeric_limits") {
            definitions_.emplace(f32_limits);
            drop_std_qualifier();
            return put("__flagsweep_limits", token);
        }
        const bool is_own = own_functions_.contains(token.text);
        const auto counterpart = f64_counterpart(token.text);
        if (!counterpart || (token == "saturate" && is_own)) {
            if (!is_own) definitions_.insert(missing_overloads(token.text));
            return out_.push_back(token);
        }
        definitions_.insert(counterpart->definition);
        drop_std_qualifier();
        put(counterpart->name, token);
    }

    Tokens out_;
    NameSet definitions_;
    NameSet own_functions_;
};

constexpr std::string_view f64_type_names = "double double1 double2 double3 double4 cuDoubleComplex";

Tokens distinguishing_tokens(const Unit& unit, const Declaration& declaration) {
    const TokenSpan arguments = declaration.template_arguments.in(unit.tokens);
    Tokens tokens(arguments.begin(), arguments.end());
    for (const auto parameter : split_list(declaration.parameters.in(unit.tokens))) {
        const std::string name = parameter_name(parameter);
        std::copy_if(parameter.begin(), parameter.end(), std::back_inserter(tokens),
                     [&](const Token& token) { return token != name && token != "const"; });
    }
    return tokens;
}

/// Equal for overloads and specialisations that promotion makes one.
std::string promoted_identity(const Unit& unit, const Declaration& declaration) {
    std::string identity = declaration.scope + declaration.name();
    if (declaration.name() == "operator")
        identity += token_at(unit.tokens, declaration.parameters.begin - 2).text;
    for (const auto& token : distinguishing_tokens(unit, declaration))
        identity += " " + f64_counterpart(token.text).value_or(Counterpart{token.text}).name;
    return identity;
}

bool makes_f64_value(const Token& token) {
    const bool is_real_number =
        token.kind == Token::Kind::number &&
        token.text.find_first_of(starts_with_one_of(token.text, "0x 0X") ? "pP" : ".eE") != std::string::npos;
    return (is_real_number && !is_f32_literal(token)) || is_one_of(token.text, f64_type_names) ||
           starts_with_one_of(token.text, "M_ DBL_ HUGE_VAL");
}

bool is_for_f64(const Unit& unit, const Declaration& declaration) {
    return mentions(distinguishing_tokens(unit, declaration), f64_type_names);
}

bool is_for_narrow_type(const Unit& unit, const Declaration& declaration) {
    return std::ranges::any_of(distinguishing_tokens(unit, declaration), is_narrow_float, &Token::text);
}

/// Whether `other` is what an f32 kernel calls where one in another type would call `declaration`.
bool stands_in_for(const Unit& unit, const Declaration& other, const Declaration& declaration) {
    if (other.name() != declaration.name() || other.scope != declaration.scope || is_for_f64(unit, other) ||
        is_for_narrow_type(unit, other))
        return false;
    const auto arity = [&](const Declaration& each) {
        return split_list(each.parameters.in(unit.tokens)).size();
    };
    const bool is_generic = other.template_parameters && !other.template_parameters->empty() &&
                            arity(other) == arity(declaration) && other.name() != "operator";
    return is_generic || is_for_narrow_type(unit, declaration) ||
           promoted_identity(unit, other) == promoted_identity(unit, declaration);
}

/// The body of the kernel whose lowered name a message of `ptxas` has. Empty if there is none.
TokenSpan kernel_named_in(const std::string& message, const Unit& unit, const Selection& selection) {
    for (const Declaration* each : selection.declarations) {
        const std::string name = each->name();
        if (each->is_kernel() && !each->body.empty() &&
            (message.find(std::to_string(name.size()) + name) != std::string::npos ||
             message.find("'" + name + "'") != std::string::npos))
            return each->body.in(unit.tokens);
    }
    return {};
}

}  // namespace

std::set<const Declaration*> overloads_for_other_types(const Unit& unit, const Selection& selection) {
    std::set<const Declaration*> overloads;
    for (const auto* declaration : selection.declarations) {
        const bool is_overload =
            declaration->kind == Declaration::Kind::function || !declaration->template_arguments.empty();
        if (is_overload && (is_for_f64(unit, *declaration) || is_for_narrow_type(unit, *declaration)) &&
            std::ranges::any_of(selection.declarations, [&](const Declaration* other) {
                return stands_in_for(unit, *other, *declaration);
            }))
            overloads.insert(declaration);
    }
    return overloads;
}

void refuse_if_f64_twin_is_used(const Unit& unit, const Selection& selection,
                                const std::vector<Tokens>& expressions,
                                const std::set<const Declaration*>& left_out) {
    const auto twin = std::ranges::find_if(left_out, [&](const Declaration* each) {
        return is_for_f64(unit, *each) && !is_for_narrow_type(unit, *each);
    });
    const auto has_f64 = [](const Tokens& tokens) { return std::ranges::any_of(tokens, makes_f64_value); };
    if (twin != left_out.end() && (has_f64(selection.tokens) || std::ranges::any_of(expressions, has_f64)))
        throw cannot_promote(unit.position(unit.tokens[(*twin)->range.begin]),
                             fmt::format("the kernel has f64 values, and this '{}' for double could not be "
                                         "told from the one for float",
                                         (*twin)->name()));
}

std::string promote_to_double(const Unit& unit, Selection& selection, std::vector<Tokens>& expressions) {
    refuse_obstacles(unit, selection, expressions);
    const std::string checks = check_casts(unit, selection.tokens);
    Promoter promoter(selection);
    selection.tokens = promoter.rewrite(selection.tokens);
    for (auto& expression : expressions) expression = promoter.rewrite(expression);
    return checks + promoter.prelude();
}

VariantFailure promotion_failure(const Unit& unit, const Selection& selection, CompilerError error) {
    if (error.message.find(punning_mark) != std::string::npos)
        return cannot_promote(error.position, "a cast may read f32 data as another type, or count its bytes");
    for (const auto& [symptom, keyword] : {std::pair{"too much shared", "__shared__"},
                                           std::pair{"too much global constant", "__constant__"}}) {
        if (error.message.find(symptom) == std::string::npos) continue;
        const TokenSpan kernel = kernel_named_in(error.message, unit, selection);
        const TokenSpan code = mentions(kernel, keyword) ? kernel : TokenSpan(selection.tokens);
        if (const auto place = std::find(code.begin(), code.end(), keyword); place != code.end())
            return cannot_promote(unit.position(*place),
                                  fmt::format("at twice their size the {} arrays no longer fit", keyword));
    }
    if (error.position.file.empty()) error.position.file = unit.files[0];
    return cannot_promote(error.position, "with double in place of float, " +
                                              replace_all(error.message, "__flagsweep_f64_", ""));
}

}  // namespace flagsweep
