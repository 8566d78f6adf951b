#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "reference/exact_sum.hpp"
#include "reference/panel.hpp"
#include "reference/scaling.hpp"

namespace flagsweep {

/// The dot product of each row of one factor with each row of another, to a proven accuracy.
///
/// BLIS computes every element, with an error bound. Those that cancel too much for their bound are summed
/// again with compensation, and those that are still in doubt exactly. The work is cut up by the shape
/// alone, so the bits do not depend on the thread count.
class TrueProduct {
public:
    TrueProduct(const Factor& left, const Factor& right, Accuracy accuracy);

    bool is_sliced() const { return sliced_; }

    /// Fills `into`, which is left.rows x right.rows.
    void compute(const Scaling& scaling, TrueValues& into) const;

    /// For a sum beyond the range of a double.
    ExactSum first_element_exactly() const;

    static std::uint64_t scratch_bytes(std::size_t rows, std::size_t columns, std::size_t depth);

private:
    /// Its elements are numbered row by row from 0.
    struct Tile {
        IndexRange rows;
        IndexRange columns;

        std::size_t size() const { return rows.size() * columns.size(); }
    };
    using Elements = std::span<const std::size_t>;

    void compute_tile(const Tile& tile, const Scaling& scaling, TrueValues& into) const;
    std::vector<Estimate> blis_sums(const Tile& tile) const;
    std::vector<Estimate> compensated_sums(const Tile& tile, Elements elements) const;
    std::vector<ExactSum> exact_sums(const Tile& tile, Elements elements) const;

    Factor left_;
    Factor right_;
    Accuracy accuracy_;
    bool sliced_;
    bool has_remainders_;
    std::size_t segment_;
};

}  // namespace flagsweep
