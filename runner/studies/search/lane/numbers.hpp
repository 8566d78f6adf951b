#pragma once

// This folder is compiled for the host and for a device, so it uses no library beyond C's math.
#ifdef __CUDACC__
#define HOST_OR_DEVICE __device__ inline
// Inlined at each use, these would take seconds to compile.
#define CALLED_ON_HOST_OR_DEVICE __device__ __noinline__
#else
#include <cmath>
#include <cstring>
#define HOST_OR_DEVICE inline
#define CALLED_ON_HOST_OR_DEVICE inline
#endif

namespace flagsweep::search {

using u32 = unsigned;
using u64 = unsigned long long;
using i64 = long long;

template <typename To, typename From>
HOST_OR_DEVICE To bits_as(From from) {
    To to;
    memcpy(&to, &from, sizeof to);
    return to;
}

template <typename T>
HOST_OR_DEVICE T lesser(T a, T b) {
    return b < a ? b : a;
}
template <typename T>
HOST_OR_DEVICE T greater(T a, T b) {
    return a < b ? b : a;
}

HOST_OR_DEVICE u64 distance(u64 a, u64 b) { return a < b ? b - a : a - b; }
HOST_OR_DEVICE double infinity() { return bits_as<double>(0x7ffULL << 52); }
HOST_OR_DEVICE double not_a_number() { return bits_as<double>(0xfffULL << 51); }
HOST_OR_DEVICE bool is_nan(double x) { return !(fabs(x) <= infinity()); }
HOST_OR_DEVICE bool is_finite(double x) { return fabs(x) < infinity(); }
HOST_OR_DEVICE int exponent_of(double x) { return static_cast<int>(bits_as<u64>(x) >> 52 & 0x7ff) - 1023; }
/// For the exponent of a normal double.
HOST_OR_DEVICE double power_of_two(int exponent) {
    return bits_as<double>(static_cast<u64>(exponent + 1023) << 52);
}

/// An element type. A value's *ordinal* is its place among the type's values in rising order, with -0 just
/// below 0. A search moves in ordinals, so a step is as fine near 1e-30 as near 1.
struct Format {
    u32 bytes;
    int precision;  // 0 for an integer
    int min_exponent;
    bool is_signed;
    bool has_infinity;
    u64 largest;      // the bits of the largest finite value
    double overflow;  // the least magnitude that rounds to infinity

    HOST_OR_DEVICE bool is_float() const { return precision > 0; }
    HOST_OR_DEVICE u64 sign() const { return 1ULL << (8 * bytes - 1); }
    HOST_OR_DEVICE u64 mask() const { return sign() | (sign() - 1); }

    HOST_OR_DEVICE u64 ordinal_of(u64 bits) const {
        if (!is_signed) return bits;
        return is_float() && (bits & sign()) != 0 ? ~bits & mask() : bits ^ sign();
    }

    HOST_OR_DEVICE u64 bits_at(u64 ordinal) const {
        if (!is_signed) return ordinal;
        return is_float() && (ordinal & sign()) == 0 ? ~ordinal & mask() : ordinal ^ sign();
    }

    /// Exact, but for integers beyond 2^53.
    HOST_OR_DEVICE double value_of(u64 bits) const {
        if (!is_float())
            return is_signed ? static_cast<double>(static_cast<i64>((bits ^ sign()) - sign()))
                             : static_cast<double>(bits);
        if (bytes == 4) return bits_as<float>(static_cast<u32>(bits));
        if (bytes == 8) return bits_as<double>(bits);
        const u64 magnitude = bits & ~sign();
        const int binade = greater(static_cast<int>(magnitude >> (precision - 1)), 1) - 1;
        double value = static_cast<double>(magnitude - (static_cast<u64>(binade) << (precision - 1))) *
                       power_of_two(binade + min_exponent - precision + 1);
        if (magnitude > largest)
            value = has_infinity && magnitude == largest + 1 ? infinity() : not_a_number();
        return (bits & sign()) != 0 ? -value : value;
    }

    HOST_OR_DEVICE double value_at(u64 ordinal) const { return value_of(bits_at(ordinal)); }

    /// For a value between the type's finite ends.
    HOST_OR_DEVICE u64 bits_near(double value) const {
        if (!is_float())
            return is_signed ? static_cast<u64>(static_cast<i64>(rint(value))) & mask()
                             : static_cast<u64>(rint(value));
        if (bytes == 4) return bits_as<u32>(static_cast<float>(value));
        if (bytes == 8) return bits_as<u64>(value);
        const int exponent = greater(exponent_of(value), min_exponent);
        const auto units = static_cast<u64>(rint(fabs(value) * power_of_two(precision - 1 - exponent)));
        return ((static_cast<u64>(exponent - min_exponent) << (precision - 1)) + units) |
               (bits_as<i64>(value) < 0 ? sign() : 0);
    }

    /// In the last place of `size`, as the `max_ulp` column counts.
    HOST_OR_DEVICE double in_ulps(double error, double size) const {
        if (!is_float()) return error;
        return error / power_of_two(lesser(greater(exponent_of(size), min_exponent), 1023)) *
               power_of_two(precision - 1);
    }
};

template <typename T>
HOST_OR_DEVICE T load_as(const char* from) {
#ifdef __CUDACC__
    return *reinterpret_cast<const T*>(from);
#else
    T value;
    memcpy(&value, from, sizeof value);
    return value;
#endif
}

template <typename T>
HOST_OR_DEVICE void store_as(char* to, u64 bits) {
    const auto value = static_cast<T>(bits);
#ifdef __CUDACC__
    *reinterpret_cast<T*>(to) = value;
#else
    memcpy(to, &value, sizeof value);
#endif
}

HOST_OR_DEVICE u64 load_bits(const char* from, u32 bytes) {
    if (bytes == 4) return load_as<u32>(from);
    if (bytes == 8) return load_as<u64>(from);
    return bytes == 2 ? load_as<unsigned short>(from) : load_as<unsigned char>(from);
}

HOST_OR_DEVICE void store_bits(char* to, u32 bytes, u64 bits) {
    if (bytes == 4) return store_as<u32>(to, bits);
    if (bytes == 8) return store_as<u64>(to, bits);
    return bytes == 2 ? store_as<unsigned short>(to, bits) : store_as<unsigned char>(to, bits);
}

/// The values that an input may take.
struct Domain {
    Format format;
    u64 low;  // ordinals, both included
    u64 high;
    double least;  // the finite ends
    double greatest;
    bool is_logarithmic;  // random draws and plots are even over the ordinals, and not over the values

    HOST_OR_DEVICE bool holds(double value) const { return value >= least && value <= greatest; }
    HOST_OR_DEVICE u64 clamped(u64 ordinal) const { return lesser(greater(ordinal, low), high); }

    HOST_OR_DEVICE u64 nearest(double value) const {
        if (!(value > least)) return low;
        return value >= greatest ? high : clamped(format.ordinal_of(format.bits_near(value)));
    }

    /// From 0 at one end to 1 at the other. Halves keep the width of f64's whole range finite.
    HOST_OR_DEVICE double fraction_at(u64 ordinal) const {
        if (is_logarithmic) return static_cast<double>(ordinal - low) / static_cast<double>(high - low);
        return (format.value_at(ordinal) / 2 - least / 2) / (greatest / 2 - least / 2);
    }

    HOST_OR_DEVICE u64 at_fraction(double fraction) const {
        if (!is_logarithmic) return nearest(least * (1 - fraction) + greatest * fraction);
        return fraction >= 1 ? high
                             : clamped(low + static_cast<u64>(fraction * static_cast<double>(high - low)));
    }
};

}  // namespace flagsweep::search
