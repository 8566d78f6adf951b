#include "reference/panel.hpp"

#include <array>
#include <cmath>

#include "metrics/remainders.hpp"

namespace flagsweep {
namespace {

void widen_part(const Array& array, std::size_t first, std::span<double> into, Panel::Part part) {
    if (part == Panel::Part::nearest)
        array.widen(first, into);
    else
        widen_remainders(array, first, into);
}

/// A panel's runs are too short and too far apart for the hardware's prefetcher.
void prefetch_run(const Array& array, std::size_t first, std::size_t count) {
    constexpr std::size_t cache_line = 64;
    const std::size_t width = traits(array.type()).bytes;
    const std::size_t end = std::min(array.bytes().size(), (first + count) * width);
    for (std::size_t offset = first * width; offset < end; offset += cache_line)
        __builtin_prefetch(&array.bytes()[offset]);
}

IndexRange from_the_end(IndexRange range, std::size_t count) {
    return {count - range.end, count - range.begin};
}

}  // namespace

bool Factor::needs_remainders() const {
    if (array == nullptr || !has_remainders(array->type())) return false;
    std::array<double, 1024> remainders{};
    bool found = false;
    IndexRange{0, array->size()}.for_each_part(remainders.size(), [&](IndexRange part) {
        if (found) return;
        widen_remainders(*array, part.begin, std::span(remainders).first(part.size()));
        found = std::any_of(remainders.begin(), remainders.end(), [](double value) { return value != 0; });
    });
    return found;
}

void Panel::resize(std::size_t rows, std::size_t depth) {
    rows_ = rows;
    depth_ = depth;
    values_.resize(rows * depth);
}

void Panel::copy(const Factor& factor, IndexRange rows, IndexRange depths, Part part) {
    const auto read_run = [&](std::size_t first, std::size_t stride, std::span<double> into) {
        if (factor.rows > 1) prefetch_run(*factor.array, first + 2 * stride, into.size());
        widen_part(*factor.array, first, into, part);
    };
    if (!factor.transposed || factor.rows == 1) {
        for (std::size_t i = 0; i < rows_; ++i)
            read_run((rows.begin + i) * factor.depth + depths.begin, factor.depth, row(i));
        return;
    }
    // Eight stored rows at a time, so that each of the panel's cache lines is written at once.
    constexpr std::size_t strip_depth = 8;
    std::vector<double> strip(strip_depth * rows_);
    depths.for_each_part(strip_depth, [&](IndexRange stored) {
        for (std::size_t j = 0; j < stored.size(); ++j)
            read_run((stored.begin + j) * factor.rows + rows.begin, factor.rows, {&strip[j * rows_], rows_});
        for (std::size_t i = 0; i < rows_; ++i) {
            double* into = &row(i)[stored.begin - depths.begin];
            for (std::size_t j = 0; j < stored.size(); ++j) into[j] = strip[j * rows_ + i];
        }
    });
}

void Panel::load(const Factor& factor, IndexRange rows, IndexRange depths, Part part) {
    resize(rows.size(), depths.size());
    if (factor.array == nullptr) {
        std::fill(values_.begin(), values_.end(), part == Part::nearest ? 1.0 : 0.0);
    } else if (factor.mirrored) {
        copy(factor, from_the_end(rows, factor.rows), from_the_end(depths, factor.depth), part);
        std::reverse(values_.begin(), values_.end());
    } else {
        copy(factor, rows, depths, part);
    }
    if (!factor.magnitudes) return;
    if (part == Part::nearest) {
        for (double& value : values_) value = std::fabs(value);
        return;
    }
    Factor with_signs = factor;
    with_signs.magnitudes = false;
    Panel nearest;
    nearest.load(with_signs, rows, depths);
    for (std::size_t i = 0; i < values_.size(); ++i) values_[i] *= std::copysign(1.0, nearest.values_[i]);
}

Estimate exact_element(const Array& array, std::size_t index) {
    if (array.type() == ElementType::f64) return {.high = array.as<double>()[index]};
    Estimate element;
    array.widen(index, {&element.high, 1});
    if (has_remainders(array.type())) widen_remainders(array, index, {&element.low, 1});
    return element;
}

}  // namespace flagsweep
