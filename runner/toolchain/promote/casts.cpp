#include "toolchain/promote/casts.hpp"

#include <algorithm>
#include <map>
#include <optional>

#include "toolchain/promote/obstacles.hpp"
#include "toolchain/source/declarations.hpp"

namespace flagsweep {
namespace {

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
    enum { value = __flagsweep_same<typename _A::bare, typename _B::bare>::value || __a == 2 ||
        (__a == __b && __a != 3) || (__b == 2 && __a == 0) ||
        __is_base_of(typename _A::bare, typename _B::bare) || __is_base_of(typename _B::bare, typename _A::bare) };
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

struct PointerCast {
    TokenSpan type;
    std::size_t after;    // the index after its brackets
    std::size_t operand;  // of the operand's first token that is no parenthesis
    bool is_named;
};

class CastChecker {
public:
    CastChecker(const Unit& unit, TokenSpan tokens) : unit_(unit), tokens_(tokens) {
        for (std::size_t i = 0; i < tokens.size(); ++i)
            if (tokens[i] == "typedef" || tokens[i] == "using") note_pointer_alias(tokens.subspan(i));
        for (std::size_t i = 0; i < tokens.size(); ++i)
            if (const auto cast = cast_at(i)) casts_.emplace(i, *cast);
    }

    Tokens rewrite() const {
        Tokens result;
        const auto put = [&](TokenSpan tokens) { result.insert(result.end(), tokens.begin(), tokens.end()); };
        for (std::size_t i = 0; i < tokens_.size(); ++i) {
            const auto found = casts_.find(i);
            if (found == casts_.end() || is_untyped(found->second)) {
                result.push_back(tokens_[i]);
                continue;
            }
            const PointerCast& cast = found->second;
            if (mentions(cast.type, "double double2 double4"))
                throw cannot_promote(unit_.position(tokens_[i]), "a cast to double may read f32 data as f64");
            if (cast.is_named) {
                put(tokens_at("__flagsweep_cast", tokens_[i]));
                continue;
            }
            // A second cast binds as the first does, so the operand's end need not be found.
            put(tokens_.subspan(i, cast.after - i));
            i = cast.after - 1;
            put(tokens_at("(__flagsweep_operand<" + spelling_of(cast.type) + ">)", tokens_[i]));
        }
        return result;
    }

    bool found_casts() const { return !casts_.empty(); }

private:
    const Token& at(std::size_t index) const { return token_at(tokens_, index); }

    void note_pointer_alias(TokenSpan rest) {
        const TokenSpan alias(rest.begin(), std::find(rest.begin(), rest.end(), ";"));
        if (alias.size() < 3 || !mentions(alias, "* &") || mentions(alias, "( {")) return;
        pointer_aliases_.insert(alias[0] == "using" ? alias[1].text : alias.back().text);
    }

    bool is_indirect(TokenSpan type) const {
        while (!type.empty() && is_one_of(type.back().text, "const volatile __restrict__ __restrict"))
            type = type.first(type.size() - 1);
        if (type.empty() || (!type.front().is_identifier() && type.front() != "::")) return false;
        const bool points_to_array =
            type.back() == "]" && replace_all(spelling_of(type), " ", "").find("(*)") != std::string::npos;
        return type.back() == "*" || type.back() == "&" || points_to_array ||
               (type.size() <= 2 && pointer_aliases_.contains(type.back().text));
    }

    std::optional<PointerCast> cast_at(std::size_t i) const {
        PointerCast cast{.is_named =
                             is_one_of(at(i).text, "reinterpret_cast static_cast") && at(i + 1) == "<"};
        if (!cast.is_named &&
            (at(i) != "(" || (at(i - 1).is_identifier() && !is_one_of(at(i - 1).text, "return else"))))
            return std::nullopt;
        cast.after = cast.is_named ? after_angles(tokens_, i + 1) : after_group(tokens_, i);
        cast.type = TokenRange{i + (cast.is_named ? 2 : 1), cast.after - 1}.in(tokens_);
        for (cast.operand = cast.after; at(cast.operand) == "(";) ++cast.operand;
        const Token& next = at(cast.after);
        const bool has_operand = next.is_identifier() ? !is_one_of(next.text, "const noexcept")
                                                      : is_one_of(next.text, "( & * :: ++ --");
        const bool may_be_pointer =
            at(i) == "reinterpret_cast" && !mentions(cast.type, "uintptr_t intptr_t size_t uint64_t long");
        const bool only_moves = at(i) == "static_cast" && !cast.type.empty() && cast.type.back() == "&";
        return has_operand && !only_moves && (may_be_pointer || is_indirect(cast.type)) ? std::optional(cast)
                                                                                        : std::nullopt;
    }

    /// The index of the name, if the operand is only a name or the address of its first element.
    std::optional<std::size_t> whole_operand(const PointerCast& cast) const {
        const std::size_t i = cast.operand;
        const bool is_first = at(i) == "&" && at(i + 2) == "[" && at(i + 3) == "0" && at(i + 4) == "]";
        const std::size_t after = i + (is_first ? 5 : 1);
        const bool ends = i == cast.after ? !is_one_of(at(after).text, "[ ( . ->") : at(after) == ")";
        return ends ? std::optional(is_first ? i + 1 : i) : std::nullopt;
    }

    /// A null pointer has no type to lose. Nor has dynamic shared memory that is only ever cast, from its
    /// start, to one type: any other use could divide it up by a count of bytes.
    bool is_untyped(const PointerCast& cast) const {
        const auto name = whole_operand(cast);
        if (!name) return false;
        if (is_one_of(at(*name).text, "0 NULL nullptr")) return true;
        std::size_t declarations = 0;
        std::size_t uses = 0;
        for (std::size_t i = 0; i < tokens_.size(); ++i)
            if (at(i) == at(*name).text)
                ++(at(i + 1) == "[" && at(i + 2) == "]" && at(i + 3) == ";" ? declarations : uses);
        for (const auto& [index, other] : casts_) {
            const auto other_name = whole_operand(other);
            if (other_name && at(*other_name) == at(*name).text &&
                element_of(other.type) == element_of(cast.type))
                --uses;
        }
        return declarations > 0 && uses == 0;
    }

    static std::string element_of(TokenSpan type) {
        if (mentions(type, "float float2 float3 float4")) return "float";
        return replace_all(replace_all(spelling_of(type), "const", ""), " ", "");
    }

    const Unit& unit_;
    TokenSpan tokens_;
    NameSet pointer_aliases_;
    std::map<std::size_t, PointerCast> casts_;  // by their first tokens
};

}  // namespace

std::string check_casts(const Unit& unit, Tokens& tokens) {
    const CastChecker checker(unit, tokens);
    if (!checker.found_casts()) return "";
    tokens = checker.rewrite();
    return std::string(cast_check);
}

}  // namespace flagsweep
