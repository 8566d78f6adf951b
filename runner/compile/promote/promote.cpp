#include "compile/promote/promote.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "compile/promote/counterparts.hpp"
#include "compile/promote/obstacles.hpp"
#include "compile/source/standard_library.hpp"

namespace flagsweep {
namespace {

constexpr std::string_view punning_mark = "flagsweep_punning";

/// Lets the compiler judge each cast of a pointer or a reference, since only it knows the types. Both
/// sides must have grown with the promotion, or neither. Kinds: 0 grew, 1 did not, 2 is void, 3 unknown.
constexpr std::string_view cast_check = R"(
template <class _T> struct __flagsweep_kind {
    typedef _T bare;
    enum { value = __is_class(_T) || __is_union(_T) ? 3 : 1 };
};
template <class _T> struct __flagsweep_kind<const _T> : __flagsweep_kind<_T> {};
template <class _T> struct __flagsweep_kind<volatile _T> : __flagsweep_kind<_T> {};
template <class _T> struct __flagsweep_kind<const volatile _T> : __flagsweep_kind<_T> {};
template <class _T> struct __flagsweep_kind<_T*> : __flagsweep_kind<_T> {};
template <class _T> struct __flagsweep_kind<_T* __restrict__> : __flagsweep_kind<_T> {};
template <class _T> struct __flagsweep_kind<_T&> : __flagsweep_kind<_T> {};
template <class _T> struct __flagsweep_kind<_T[]> : __flagsweep_kind<_T> {};
template <class _T> struct __flagsweep_kind<const _T[]> : __flagsweep_kind<_T> {};
template <class _T, size_t _N> struct __flagsweep_kind<_T[_N]> : __flagsweep_kind<_T> {};
template <class _T, size_t _N> struct __flagsweep_kind<const _T[_N]> : __flagsweep_kind<_T> {};
template <class _T, size_t _N> struct __flagsweep_kind<volatile _T[_N]> : __flagsweep_kind<_T> {};
#define __FLAGSWEEP_KIND(type, kind) template <> struct __flagsweep_kind<type> { typedef type bare; enum { value = kind }; };
#define __FLAGSWEEP_VECTORS(stem, kind) __FLAGSWEEP_KIND(stem##2, kind) __FLAGSWEEP_KIND(stem##3, kind) __FLAGSWEEP_KIND(stem##4, kind)
__FLAGSWEEP_KIND(double, 0) __FLAGSWEEP_VECTORS(double, 0) __FLAGSWEEP_KIND(void, 2) __FLAGSWEEP_KIND(decltype(nullptr), 2)
__FLAGSWEEP_VECTORS(int, 1) __FLAGSWEEP_VECTORS(uint, 1) __FLAGSWEEP_VECTORS(char, 1) __FLAGSWEEP_VECTORS(uchar, 1)
__FLAGSWEEP_VECTORS(short, 1) __FLAGSWEEP_VECTORS(ushort, 1)
template <class, class> struct __flagsweep_same { enum { value = 0 }; };
template <class _T> struct __flagsweep_same<_T, _T> { enum { value = 1 }; };
template <class _To, class _From> struct __flagsweep_faithful {
    typedef __flagsweep_kind<_To> _A;
    typedef __flagsweep_kind<_From> _B;
    enum { __a = _A::value, __b = _B::value };
    static const bool value = __flagsweep_same<typename _A::bare, typename _B::bare>::value || __a == 2 ||
        (__a == __b && __a != 3) || (__b == 2 && __a != 1) ||
        __is_base_of(typename _A::bare, typename _B::bare) || __is_base_of(typename _B::bare, typename _A::bare);
};
template <class _To, class _From> __device__ _To __flagsweep_cast(_From&& __from) {
    static_assert(__flagsweep_faithful<_To, _From>::value, "flagsweep_punning");
    return (_To)__from;
}
template <class _To> struct __flagsweep_operand {
    _To __value;
    template <class _From> __device__ __flagsweep_operand(_From&& __from) : __value((_To)__from) {
        static_assert(__flagsweep_faithful<_To, _From>::value, "flagsweep_punning");
    }
    __device__ operator _To() const { return __value; }
};
)";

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
    Promoter(const Unit& unit, const Selection& selection) {
        const Tokens& tokens = selection.tokens;
        for (std::size_t i = 0; i < tokens.size(); ++i) {
            if (tokens[i] == "[" && token_at(tokens, i + 1) == "]" && token_at(tokens, i + 2) == ";")
                shared_pools_.insert(tokens[i - 1].text);
            if (token_at(tokens, i + 1) != "(" && !is_one_of(token_at(tokens, i + 1).text, ", ) > ;"))
                not_functions_.insert(tokens[i].text);
            if (tokens[i] == "typedef" || tokens[i] == "using")
                note_pointer_alias(TokenSpan(tokens).subspan(i));
        }
        for (const auto* declaration : selection.declarations) {
            const bool takes_vectors =
                mentions(declaration->parameters.in(unit.tokens), "float2 float3 float4");
            if (declaration->kind == Declaration::Kind::function && !takes_vectors)
                own_functions_.insert(declaration->name());
        }
    }

    Tokens rewrite(TokenSpan tokens) {
        out_.clear();
        for (std::size_t i = 0; i < tokens.size(); ++i) {
            if (!rewrite_cast(tokens, i)) rewrite_token(tokens[i]);
        }
        return out_;
    }

    std::string prelude() const {
        std::string text;
        for (const auto& definition : definitions_) text += definition;
        return text;
    }

private:
    void note_pointer_alias(TokenSpan rest) {
        const auto end = std::find(rest.begin(), rest.end(), ";");
        const TokenSpan alias(rest.begin(), end);
        if (alias.size() < 3 || !mentions(alias, "* &") || mentions(alias, "( {")) return;
        pointer_aliases_.insert(alias[0] == "using" ? alias[1].text : alias.back().text);
    }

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

    void rewrite_token(const Token& token) {
        if (is_f32_literal(token) || (token.text.starts_with("CUDART_") && token.text.ends_with("_F")))
            return put("static_cast<double>(" + token.text + ")", token);
        if (token == "numeric_limits") {
            definitions_.emplace(f32_limits);
            drop_std_qualifier();
            return put("__flagsweep_limits", token);
        }
        const auto counterpart = token.is_identifier() ? f64_counterpart(token.text) : std::nullopt;
        // A variable may be called `y0f` or `normf`, and `saturate` is often the user's own.
        const bool is_users = counterpart && !counterpart->definition.empty() &&
                              (not_functions_.contains(token.text) && token.text.size() <= 5 &&
                               !is_one_of(token.text.substr(0, token.text.size() - 1), unary_math_functions));
        if (!counterpart || is_users || (token == "saturate" && own_functions_.contains(token.text))) {
            if (token.is_identifier() && !own_functions_.contains(token.text))
                definitions_.insert(missing_overloads(token.text));
            return out_.push_back(token);
        }
        definitions_.insert(counterpart->definition);
        drop_std_qualifier();
        put(counterpart->name, token);
    }

    bool is_indirect(TokenSpan type) const {
        while (!type.empty() && is_one_of(type.back().text, "const volatile __restrict__ __restrict"))
            type = type.first(type.size() - 1);
        if (type.empty() || !type.front().is_identifier()) return false;
        const bool points_to_array = type.back() == "]" && spelling_of(type).find("(*)") != std::string::npos;
        return type.back() == "*" || type.back() == "&" || points_to_array ||
               (type.size() <= 2 && pointer_aliases_.contains(type.back().text));
    }

    /// The start of dynamic shared memory may be taken as any type, and so may a null pointer.
    bool is_untyped(TokenSpan operand) const {
        std::size_t at = 0;
        while (token_at(operand, at) == "(") ++at;
        const std::string& name = token_at(operand, at).text;
        if (name == "&" &&
            spelling_of(operand.subspan(at + 1).first(std::min<std::size_t>(4, operand.size() - at - 1)))
                .ends_with("[0]"))
            return shared_pools_.contains(operand[at + 1].text) &&
                   is_one_of(token_at(operand, at + 5).text, "; ) ,");
        return (shared_pools_.contains(name) || is_one_of(name, "0 NULL nullptr")) &&
               is_one_of(token_at(operand, at + 1).text, "; ) ,");
    }

    /// Leaves `i` on the last token that it has dealt with.
    bool rewrite_cast(TokenSpan tokens, std::size_t& i) {
        if (is_one_of(tokens[i].text, "reinterpret_cast static_cast") && token_at(tokens, i + 1) == "<") {
            const std::size_t after = after_angles(tokens, i + 1);
            const TokenSpan type = TokenRange{i + 2, after - 1}.in(tokens);
            const bool checks = tokens[i] == "reinterpret_cast"
                                    ? !mentions(type, "uintptr_t size_t intptr_t") || is_indirect(type)
                                    : is_indirect(type) && type.back() != "&";
            if (!checks || is_untyped(tokens.subspan(after))) return false;
            definitions_.emplace(cast_check);
            put("__flagsweep_cast", tokens[i]);
            return true;
        }
        const Token& before = token_at(tokens, i - 1);
        if (tokens[i] != "(" || (before.is_identifier() && !is_one_of(before.text, "return else")))
            return false;
        const std::size_t after = after_group(tokens, i);
        const TokenSpan type = TokenRange{i + 1, after - 1}.in(tokens);
        const Token& next = token_at(tokens, after);
        const bool has_operand =
            next.is_identifier() ? !is_one_of(next.text, "const noexcept") : is_one_of(next.text, "( & * ::");
        if (!has_operand || !is_indirect(type) || is_untyped(tokens.subspan(after))) return false;
        // A cast through the checking class binds as the cast did, so the operand's end need not be found.
        definitions_.emplace(cast_check);
        for (const char* opening : {"(", "(__flagsweep_operand<"}) {
            put(opening, tokens[i]);
            for (const auto& token : type) rewrite_token(token);
            put(opening[1] == '\0' ? ")" : ">)", tokens[after - 1]);
        }
        i = after - 1;
        return true;
    }

    Tokens out_;
    NameSet definitions_;
    NameSet shared_pools_;
    NameSet pointer_aliases_;
    NameSet not_functions_;
    NameSet own_functions_;
};

}  // namespace

std::string promote_to_double(const Unit& unit, Selection& selection, std::vector<Tokens>& expressions) {
    refuse_obstacles(unit, selection, expressions);
    Promoter promoter(unit, selection);
    selection.tokens = promoter.rewrite(selection.tokens);
    for (auto& expression : expressions) expression = promoter.rewrite(expression);
    return promoter.prelude();
}

VariantFailure promotion_failure(const Unit& unit, const Selection& selection, CompilerError error) {
    if (error.message.find(punning_mark) != std::string::npos)
        return cannot_promote(error.position, "a cast may read f32 data as another type, or count its bytes");
    for (const auto& [symptom, keyword] : {std::pair{"too much shared", "__shared__"},
                                           std::pair{"too much global constant", "__constant__"}}) {
        const auto place = std::find(selection.tokens.begin(), selection.tokens.end(), keyword);
        if (error.message.find(symptom) != std::string::npos && place != selection.tokens.end())
            return cannot_promote(unit.position(*place),
                                  fmt::format("at twice their size the {} arrays no longer fit", keyword));
    }
    if (error.position.file.empty()) error.position.file = unit.files[0];
    return cannot_promote(error.position, "with double in place of float, " +
                                              replace_all(error.message, "__flagsweep_f64_", ""));
}

}  // namespace flagsweep
