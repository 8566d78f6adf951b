// x . y with the same bits for every grid and flag. The terms go into one fixed-point number wide enough
// for every double, and integer addition does not care about order. That number is rounded once, so the
// result is the correctly rounded dot product, provided that no product overflows or lies below 2^-968.
#include "reduce.cuh"

// Digit d counts units of 2^(32 d + least_exponent). It holds 32 bits in 64, so carries can wait for 2^30
// products. The two lowest digits stay 0, which spares the rounding a special case.
constexpr int digit_count = 70;
constexpr int least_exponent = -1074 - 64;
constexpr long long digit_mask = 0xffffffff;

__device__ void add_exactly(long long* digits, double term) {
    const long long bits = __double_as_longlong(term);
    const int field = bits >> 52 & 0x7ff;
    const unsigned long long significand = (bits & (1LL << 52) - 1) | (field != 0 ? 1LL << 52 : 0);
    const unsigned place = max(field, 1) - 1075 - least_exponent;
    const long long low = significand << place % 32 & digit_mask;
    const long long upper = significand >> (32 - place % 32);
    const long long sign = bits < 0 ? -1 : 1;
    digits[place / 32] += sign * low;
    digits[place / 32 + 1] += sign * (upper & digit_mask);
    digits[place / 32 + 2] += sign * (upper >> 32);
}

// `digits` and `nonfinite` start at 0. Infinities and NaN add up alike in any order.
__global__ void reproducible_accumulate(int n, const double* x, const double* y, long long* digits,
                                        double* nonfinite) {
    long long own[digit_count] = {};
    for (long long i = thread_index(); i < n; i += thread_total()) {
        const double product = __dmul_rn(x[i], y[i]);
        if (isfinite(product)) {
            add_exactly(own, product);
            add_exactly(own, __fma_rn(x[i], y[i], -product));  // what the product's rounding dropped
        } else {
            atomicAdd(nonfinite, product);
        }
    }
    for (int d = 0; d < digit_count; ++d) {
        if (!__any_sync(0xffffffff, own[d] != 0)) continue;
        const long long sum = warp_sum(own[d]);
        if (threadIdx.x % warp_size == 0) atomicAdd(reinterpret_cast<unsigned long long*>(&digits[d]), sum);
    }
}

// Leaves 32 bits in each digit, and the sign in the last.
__device__ void carry(long long* digits) {
    for (int d = 0; d + 1 < digit_count; ++d) {
        digits[d + 1] += digits[d] >> 32;
        digits[d] &= digit_mask;
    }
}

__device__ double round_magnitude(const long long* digits) {
    int top = digit_count - 1;
    while (top >= 2 && digits[top] == 0) --top;
    if (top < 2) return 0;

    // The leading 64 bits, the last of them set if any bit below is: that decides ties as the whole would.
    const int zeros = __clz(static_cast<int>(digits[top]));
    const unsigned long long third = static_cast<unsigned long long>(digits[top - 2]) << zeros;
    unsigned long long leading = (static_cast<unsigned long long>(digits[top]) << 32 | digits[top - 1])
                                 << zeros;
    leading |= third >> 32 | ((third & digit_mask) != 0);
    for (int d = 0; d < top - 2; ++d) leading |= digits[d] != 0;
    return ldexp(__ull2double_rn(leading), 32 * (top - 1) - zeros + least_exponent);
}

// One thread.
__global__ void reproducible_round(long long* digits, const double* nonfinite, double* result) {
    carry(digits);
    const bool negative = digits[digit_count - 1] < 0;
    if (negative) {
        for (int d = 0; d < digit_count; ++d) digits[d] = -digits[d];
        carry(digits);
    }
    const double magnitude = round_magnitude(digits);
    *result = *nonfinite != 0 ? *nonfinite : negative ? -magnitude : magnitude;
}
