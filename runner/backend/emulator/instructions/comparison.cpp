#include "backend/emulator/instructions/basic.hpp"
#include "backend/emulator/instructions/relations.hpp"
#include "backend/emulator/instructions/small_float.hpp"
#include "backend/emulator/instructions/table.hpp"

namespace flagsweep::emulator {
namespace {
namespace comparison {

/// A test is the set of outcomes that pass it.
struct Test {
    std::string_view name;
    u32 outcomes;
};

u32 outcomes_of(const Emitter& out, std::span<const Test> tests) {
    for (const Test& test : tests)
        if (out.has(test.name)) return test.outcomes;
    throw Refusal();
}

using relation::less, relation::equal, relation::greater, relation::unordered;

constexpr Test relations[] = {
    {"eq", equal},
    {"ne", less | greater},
    {"lt", less},
    {"le", less | equal},
    {"gt", greater},
    {"ge", greater | equal},
    {"lo", less},
    {"ls", less | equal},
    {"hi", greater},
    {"hs", greater | equal},
    {"equ", unordered | equal},
    {"neu", unordered | less | greater},
    {"ltu", unordered | less},
    {"leu", unordered | less | equal},
    {"gtu", unordered | greater},
    {"geu", unordered | greater | equal},
    {"num", less | equal | greater},
    {"nan", unordered},
};

template <typename T>
bool compare(T a, T b, u32 outcomes) {
    u32 outcome = (a < b ? less : 0) | (a == b ? equal : 0) | (a > b ? greater : 0);
    if constexpr (std::is_floating_point_v<T>) outcome = outcome == 0 ? unordered : outcome;
    return (outcome & outcomes) != 0;
}

template <typename T>
bool is_less(T a, T b) {
    return a < b;
}
template <typename T>
bool is_at_most(T a, T b) {
    return a <= b;
}

constexpr u32 zero = 1, subnormal = 2, normal = 4, infinite = 8, not_a_number = 16;

// PTX counts zero as normal.
constexpr Test classes[] = {
    {"finite", zero | subnormal | normal},
    {"infinite", infinite},
    {"number", zero | subnormal | normal | infinite},
    {"notanumber", not_a_number},
    {"normal", zero | normal},
    {"subnormal", subnormal},
};

template <typename T>
bool is_of_class(T a, u32 outcomes) {
    const u32 finite = a == 0 ? zero : std::isnormal(a) ? normal : subnormal;
    return ((std::isnan(a) ? not_a_number : std::isinf(a) ? infinite : finite) & outcomes) != 0;
}

void decode_class_test(Emitter& out, const Operation& operation) {
    out.assign(out.apply(operation, {out.source(1, out.type()), out.constant(outcomes_of(out, classes))}));
}

bool is_pair(Type type) { return type == Type::f16x2 || type == Type::bf16x2; }

/// Flushed, and with small floats as f32.
Slot comparand(Emitter& out, std::size_t index, bool high) {
    const Type type = out.type();
    Slot value = out.source(index, type);
    if (high) value = out.apply(simd<high_half>, {value});
    if (type == Type::bf16 || type == Type::bf16x2) return out.apply(simd<BrainFloat::widen>, {value});
    if (type == Type::f16 || type == Type::f16x2)
        return out.apply(simd<Half::widen>,
                         {out.has("ftz") ? out.apply(scalar<Half::flush>, {value}) : value});
    return type == Type::f32 && out.has("ftz") ? out.apply(simd<flush_subnormal>, {value}) : value;
}

Slot relate(Emitter& out, const Operation& operation, u32 outcomes, bool high) {
    Slots sources{comparand(out, 1, high), comparand(out, 2, high)};
    // Bounds and loops are most of all comparisons, and need only one of the three tests.
    const u32 order = outcomes & (less | greater);
    if (out.type() == Type::s32 && (order == less || order == greater)) {
        if (order == greater) std::swap(sources[0], sources[1]);
        return out.apply((outcomes & equal) != 0 ? simd<is_at_most<s32>> : simd<is_less<s32>>, sources);
    }
    sources.push_back(out.constant(outcomes));
    return out.apply(operation, sources);
}

Slot evaluate(Emitter& out, const Operation& operation, u32 outcomes, bool high) {
    const Slot holds = relate(out, operation, outcomes, high);
    if (!out.has("and") && !out.has("or") && !out.has("xor")) return holds;
    const Operation& logic = out.has("and") ? predicate_and : out.has("or") ? predicate_or : predicate_xor;
    return out.apply(logic, {holds, out.source(3, Type::pred)});
}

/// A second destination gets the high halves' result, or else that of the opposite test.
void decode_predicate(Emitter& out, const Operation& operation) {
    const u32 outcomes = outcomes_of(out, relations);
    const Slot first = evaluate(out, operation, outcomes, false);
    const ptx::Operand& destination = out.operand(0);
    if (destination.kind != ptx::Operand::Kind::pair) return out.assign(first);
    const bool paired = is_pair(out.type());
    out.write(destination.elements[1], evaluate(out, operation, paired ? outcomes : ~outcomes, paired));
    out.write(destination.elements[0], first);
}

u32 true_value(Type type) {
    if (type == Type::f16 || type == Type::f16x2) return Half::one;
    if (type == Type::bf16 || type == Type::bf16x2) return BrainFloat::one;
    return type == Type::f32 ? to_word(1.0F) : ~0U;
}

void decode_value(Emitter& out, const Operation& operation) {
    const auto value = [&](bool high) {
        const Slot holds = evaluate(out, operation, outcomes_of(out, relations), high);
        return out.apply(simd<choose<u32>>,
                         {out.constant(true_value(out.result_type())), out.constant(0), holds});
    };
    out.assign(is_pair(out.type()) ? out.apply(simd<pack_halves>, {value(false), value(true)})
                                   : value(false));
}

void decode_selection(Emitter& out, const Operation& operation) {
    out.assign(out.apply(operation,
                         {out.source(1, out.type()), out.source(2, out.type()), out.source(3, Type::pred)}));
}

void decode_selection_by_sign(Emitter& out, const Operation& operation) {
    const Slot holds =
        out.apply(operation, {comparand(out, 3, false), out.constant(0), out.constant(greater | equal)});
    const Type type = out.result_type();
    out.assign(out.apply(width_of(type) == Width::wide ? simd<choose<u64>> : simd<choose<u32>>,
                         {out.source(1, type), out.source(2, type), holds}));
}

#define RELATION " eq|ne|lt|le|gt|ge|lo|ls|hi|hs|equ|neu|ltu|leu|gtu|geu|num|nan and|or|xor? ftz?"
#define SET_RESULT " u16|s16|u32|s32|f16|bf16|f16x2|bf16x2|f32"
#define FLOAT_CLASS " finite|infinite|number|notanumber|normal|subnormal"
#define SELECTED " b16|u16|s16|b32|u32|s32|f32|b64|u64|s64|f64"

constexpr Row rows[] = {
    {"setp" RELATION " b32|u32", simd<compare<u32>>, decode_predicate},
    {"setp" RELATION " s32", simd<compare<s32>>, decode_predicate},
    {"setp" RELATION " b16|u16", simd<compare<u16>>, decode_predicate},
    {"setp" RELATION " s16", simd<compare<s16>>, decode_predicate},
    {"setp" RELATION " b64|u64", simd<compare<u64>>, decode_predicate},
    {"setp" RELATION " s64", simd<compare<s64>>, decode_predicate},
    {"setp" RELATION " f32|f16|bf16|f16x2|bf16x2", simd<compare<float>>, decode_predicate},
    {"setp" RELATION " f64", simd<compare<double>>, decode_predicate},

    {"set" RELATION SET_RESULT " b32|u32", simd<compare<u32>>, decode_value},
    {"set" RELATION SET_RESULT " s32", simd<compare<s32>>, decode_value},
    {"set" RELATION SET_RESULT " b16|u16", simd<compare<u16>>, decode_value},
    {"set" RELATION SET_RESULT " s16", simd<compare<s16>>, decode_value},
    {"set" RELATION SET_RESULT " b64|u64", simd<compare<u64>>, decode_value},
    {"set" RELATION SET_RESULT " s64", simd<compare<s64>>, decode_value},
    {"set" RELATION SET_RESULT " f32|f16|bf16|f16x2|bf16x2", simd<compare<float>>, decode_value},
    {"set" RELATION SET_RESULT " f64", simd<compare<double>>, decode_value},

    {"testp" FLOAT_CLASS " f32", simd<is_of_class<float>>, decode_class_test},
    {"testp" FLOAT_CLASS " f64", simd<is_of_class<double>>, decode_class_test},

    {"selp b16|u16|s16|b32|u32|s32|f32", simd<choose<u32>>, decode_selection},
    {"selp b64|u64|s64|f64", simd<choose<u64>>, decode_selection},
    {"slct" SELECTED " s32", simd<compare<s32>>, decode_selection_by_sign},
    {"slct ftz?" SELECTED " f32", simd<compare<float>>, decode_selection_by_sign},
};

#undef RELATION
#undef SET_RESULT
#undef FLOAT_CLASS
#undef SELECTED

}  // namespace comparison
}  // namespace

u32 passing_relations(const Emitter& out) { return comparison::outcomes_of(out, comparison::relations); }

std::span<const Row> comparison_rows() { return comparison::rows; }

}  // namespace flagsweep::emulator
