#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "model/element_type.hpp"

// Random numbers from IEEE arithmetic alone: no C library function decides a bit of them.
namespace flagsweep {

/// Names one endless sequence of random words, one for each element.
struct RandomStream {
    std::uint64_t key = 0;
    std::uint32_t number = 0;
};

/// The words of elements `first` and on. Philox makes two at a time, so `first` and the size are even.
void draw_words(RandomStream stream, std::uint64_t first, std::span<std::uint64_t> into);

/// Each turns `words[k]` and the bounds `a[k]`, `b[k]` into `into[k]`.
void shape_uniform(const std::uint64_t* words, const double* a, const double* b, std::span<double> into);
/// NaN unless both bounds are positive.
void shape_log_uniform(const std::uint64_t* words, const double* a, const double* b, std::span<double> into);
/// Takes the words in pairs.
void shape_normal(const std::uint64_t* words, const double* mean, const double* sd, std::span<double> into);

/// What `special()` chooses from.
std::vector<long double> special_values(ElementType type);

}  // namespace flagsweep
