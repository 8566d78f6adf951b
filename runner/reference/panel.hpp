#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "data/array.hpp"
#include "reference/estimate.hpp"

namespace flagsweep {

struct IndexRange {
    std::size_t begin = 0;
    std::size_t end = 0;

    std::size_t size() const { return end - begin; }

    template <typename Body>
    void for_each_part(std::size_t length, const Body& body) const {
        for (std::size_t first = begin; first < end; first += length)
            body(IndexRange{first, std::min(end, first + length)});
    }
};

/// An operand as `rows` vectors of `depth` numbers; sums run along the depth.
struct Factor {
    const Array* array = nullptr;  // null: all ones
    std::size_t rows = 1;
    std::size_t depth = 1;
    bool transposed = false;  // stored as depth x rows
    bool magnitudes = false;  // without the signs
    bool mirrored = false;    // both indices count from the end

    /// Whether it holds a 64-bit integer that no double equals.
    bool needs_remainders() const;
};

/// A rectangle of a factor as row-major doubles. Operands are widened a panel at a time, never as a whole.
class Panel {
public:
    /// An element is its nearest double plus its remainder.
    enum class Part : std::uint8_t { nearest, remainder };

    void load(const Factor& factor, IndexRange rows, IndexRange depths, Part part = Part::nearest);
    void resize(std::size_t rows, std::size_t depth);

    std::size_t rows() const { return rows_; }
    std::size_t depth() const { return depth_; }
    const double* data() const { return values_.data(); }
    std::span<double> row(std::size_t index) { return {values_.data() + index * depth_, depth_}; }
    std::span<const double> row(std::size_t index) const { return {values_.data() + index * depth_, depth_}; }

private:
    void copy(const Factor& factor, IndexRange rows, IndexRange depths, Part part);

    std::size_t rows_ = 0;
    std::size_t depth_ = 0;
    std::vector<double> values_;
};

/// One element of any type, exactly.
Estimate exact_element(const Array& array, std::size_t index);

inline void store_true_value(TrueValues& into, std::size_t index, const Estimate& value) {
    into.high.as<double>()[index] = value.high;
    if (!into.low.bytes().empty()) into.low.as<double>()[index] = value.low;
}

}  // namespace flagsweep
