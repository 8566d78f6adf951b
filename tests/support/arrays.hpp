#pragma once

#include <mpfr.h>

#include <cstdint>
#include <vector>

#include "data/array.hpp"
#include "model/small_floats.hpp"

namespace flagsweep::test {

/// Rounds `value` to the array's type.
inline void set_element(Array& array, std::size_t index, long double value) {
    const auto put = [&]<typename T>(T element) { array.as<T>()[index] = element; };
    switch (array.type()) {
        case ElementType::f16: return put(round_to_f16(value));
        case ElementType::bf16: return put(round_to_bf16(value));
        case ElementType::e4m3:
        case ElementType::e5m2:
            return put(static_cast<std::uint8_t>(round_to_small_float(value, array.type())));
        case ElementType::f32: return put(static_cast<float>(value));
        case ElementType::f64: return put(static_cast<double>(value));
        case ElementType::i8: return put(static_cast<std::int8_t>(value));
        case ElementType::i16: return put(static_cast<std::int16_t>(value));
        case ElementType::u16: return put(static_cast<std::uint16_t>(value));
        case ElementType::i32: return put(static_cast<std::int32_t>(value));
        case ElementType::u32: return put(static_cast<std::uint32_t>(value));
        case ElementType::i64: return put(static_cast<std::int64_t>(value));
        case ElementType::u64: return put(static_cast<std::uint64_t>(value));
        case ElementType::u8:
        case ElementType::boolean: return put(static_cast<std::uint8_t>(value));
    }
}

inline long double element_of(const Array& array, std::size_t index) {
    if (array.type() == ElementType::i64) return array.as<std::int64_t>()[index];
    if (array.type() == ElementType::u64) return array.as<std::uint64_t>()[index];
    double value = 0;
    array.widen(index, {&value, 1});
    return value;
}

inline Array array_of(ElementType type, const std::vector<long double>& values) {
    Array array(type, {values.size()});
    for (std::size_t i = 0; i < values.size(); ++i) set_element(array, i, values[i]);
    return array;
}

/// A number so wide that sums of products of doubles are exact: the tests' independent arithmetic.
class Exact {
public:
    Exact(long double value = 0) {
        mpfr_init2(number_, 6400);
        mpfr_set_ld(number_, value, MPFR_RNDN);
    }
    Exact(const Exact& other) : Exact() { *this = other; }
    Exact& operator=(const Exact& other) {
        if (this != &other) mpfr_set(number_, other.number_, MPFR_RNDN);
        return *this;
    }
    ~Exact() { mpfr_clear(number_); }

    friend Exact operator+(const Exact& a, const Exact& b) { return apply(mpfr_add, a, b); }
    friend Exact operator-(const Exact& a, const Exact& b) { return apply(mpfr_sub, a, b); }
    friend Exact operator*(const Exact& a, const Exact& b) { return apply(mpfr_mul, a, b); }
    friend Exact operator/(const Exact& a, const Exact& b) { return apply(mpfr_div, a, b); }
    friend bool operator<(const Exact& a, const Exact& b) { return mpfr_less_p(a.number_, b.number_) != 0; }

    friend Exact abs(const Exact& a) { return a < 0 ? 0 - a : a; }
    friend Exact sqrt(const Exact& a) {
        Exact root;
        mpfr_sqrt(root.number_, a.number_, MPFR_RNDN);
        return root;
    }
    bool is_zero() const { return mpfr_zero_p(number_); }
    /// floor(log2 |x|)
    long exponent() const { return mpfr_get_exp(number_) - 1; }
    double rounded() const { return mpfr_get_d(number_, MPFR_RNDN); }

private:
    static Exact apply(decltype(&mpfr_add) operation, const Exact& a, const Exact& b) {
        Exact result;
        operation(result.number_, a.number_, b.number_, MPFR_RNDN);
        return result;
    }

    mpfr_t number_;
};

}  // namespace flagsweep::test
