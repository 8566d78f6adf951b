#pragma once

#include <utility>

#include "backend/emulator/machine/lanes.hpp"
#include "ptx/types.hpp"

namespace flagsweep::emulator {

/// A function of one thread's values, lifted to a warp. `bool` stands for a predicate.
struct Operation {
    Handler run = nullptr;
    ptx::Type result = ptx::Type::b32;
    std::array<ptx::Type, 5> sources{};
    std::size_t arity = 0;
    bool is_pure = false;  // nothing but a thread's sources decides its result
};

namespace lifting {

template <typename T>
constexpr ptx::Type type_of() {
    if (std::is_same_v<T, bool>) return ptx::Type::pred;
    if (std::is_floating_point_v<T>) return sizeof(T) == 8 ? ptx::Type::f64 : ptx::Type::f32;
    const ptx::Type smallest = std::is_signed_v<T> ? ptx::Type::s8 : ptx::Type::u8;
    return static_cast<ptx::Type>(static_cast<int>(smallest) + std::countr_zero(sizeof(T)));
}

template <typename T>
struct Reader {
    Reader(const Context& context, Slot slot) : words(context.at<Word<T>>(slot)) {}
    T operator[](unsigned lane) const { return from_word<T>(words[lane]); }
    const Word<T>* words;
};

template <>
struct Reader<bool> {
    Reader(const Context& context, Slot slot) : mask(*context.at<Mask>(slot)) {}
    bool operator[](unsigned lane) const { return (mask & lane_bit<u32>[lane]) != 0; }
    Mask mask;
};

template <auto function, typename Result, typename... Readers>
void in_all_lanes(const Context& context, Slot result, Mask lanes, Readers... sources) {
    if constexpr (std::is_same_v<Result, bool>) {
        Mask value = 0;
#pragma GCC unroll 8
        for (unsigned lane = 0; lane < warp_size; ++lane)
            value |= lane_bit<u32>[lane] & (function(sources[lane]...) ? all_lanes : 0);
        commit_predicate(context, result, value, lanes);
    } else {
        Lanes<Word<Result>> values;
        Word<Result>* into = lanes == all_lanes ? context.at<Word<Result>>(result) : values.data();
        // Two slots are the same or apart, so no lane's result is another's source.
#pragma GCC ivdep
#pragma GCC unroll 8
        for (unsigned lane = 0; lane < warp_size; ++lane) into[lane] = to_word(function(sources[lane]...));
        if (lanes != all_lanes) commit(context, result, values, lanes);
    }
}

template <auto function, typename Signature = decltype(function)>
struct Lifted;

template <auto function, typename Result, typename... Sources>
struct Lifted<function, Result (*)(Sources...)> {
    using Indices = std::index_sequence_for<Sources...>;

    template <std::size_t... index>
    static void all(const Context& context, const Op& op, Mask lanes, std::index_sequence<index...>) {
        in_all_lanes<function, Result>(context, op.results[0], lanes,
                                       Reader<Sources>(context, op.sources[index])...);
    }

    template <std::size_t... index>
    static void active(const Context& context, const Op& op, Mask lanes, std::index_sequence<index...>) {
        auto* results = context.at<Word<Result>>(op.results[0]);
        for (const unsigned lane : LanesIn(lanes))
            results[lane] = to_word(function(Reader<Sources>(context, op.sources[index])[lane]...));
    }

    static constexpr Operation with(Handler run) {
        return {run, type_of<Result>(), {type_of<Sources>()...}, sizeof...(Sources), true};
    }
};

template <auto function>
FLAGSWEEP_LANE_LOOP void run_all(Context& context, const Op& op, Mask lanes) {
    Lifted<function>::all(context, op, lanes, typename Lifted<function>::Indices());
}

template <auto function>
void run_active(Context& context, const Op& op, Mask lanes) {
    Lifted<function>::active(context, op, lanes, typename Lifted<function>::Indices());
}

}  // namespace lifting

/// Computes all 32 lanes in SIMD and keeps the active ones, so `function` must accept any bits.
template <auto function>
inline constexpr Operation simd = lifting::Lifted<function>::with(lifting::run_all<function>);

/// Computes the active lanes one by one: for what would not vectorise, or is too rare to matter.
template <auto function>
inline constexpr Operation scalar = lifting::Lifted<function>::with(lifting::run_active<function>);

}  // namespace flagsweep::emulator
