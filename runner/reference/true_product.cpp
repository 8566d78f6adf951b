#include "reference/true_product.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "base/parallel.hpp"
#include "reference/panel_product.hpp"

namespace flagsweep {
namespace {

constexpr std::size_t tile_side = 256;
constexpr std::size_t panel_depth = PanelProduct::max_depth;
/// With fewer tiles than this, the depth is cut into segments too, so that every thread has work.
constexpr std::size_t enough_tasks = 64;
/// Exact sums held at once; each takes 4 KiB.
constexpr std::size_t exact_batch = 1024;

std::size_t parts_in(std::size_t count, std::size_t part) { return (count + part - 1) / part; }

std::size_t tile_count(std::size_t rows, std::size_t columns) {
    return parts_in(rows, tile_side) * parts_in(columns, tile_side);
}

std::size_t segment_length(std::size_t rows, std::size_t columns, std::size_t depth) {
    const std::size_t segments = std::max<std::size_t>(1, enough_tasks / tile_count(rows, columns));
    const std::size_t worth_a_thread = (1 << 18) / (std::min(rows, tile_side) + std::min(columns, tile_side));
    return parts_in(std::max(parts_in(depth, segments), worth_a_thread), panel_depth) * panel_depth;
}

/// Calls add_segment(depths, sums) for each segment with `count` empty sums, and adds those up in order.
template <typename Sum, typename AddSegment>
std::vector<Sum> sum_segments(std::size_t depth, std::size_t segment, std::size_t count,
                              const AddSegment& add_segment) {
    std::vector<std::vector<Sum>> segments(parts_in(depth, segment));
    parallel_for(depth, segment, [&](std::size_t begin, std::size_t end) {
        std::vector<Sum> sums(count);
        add_segment(IndexRange{begin, end}, sums);
        segments[begin / segment] = std::move(sums);
    });
    for (std::size_t later = 1; later < segments.size(); ++later)
        for (std::size_t i = 0; i < count; ++i) segments[0][i].add(segments[later][i]);
    return std::move(segments[0]);
}

bool holds_doubles(const Factor& factor) {
    return factor.array != nullptr && factor.array->type() == ElementType::f64;
}

}  // namespace

TrueProduct::TrueProduct(const Factor& left, const Factor& right, Accuracy accuracy)
    : left_(left),
      right_(right),
      accuracy_(accuracy),
      sliced_(accuracy.two_parts() || holds_doubles(left) || holds_doubles(right)),
      has_remainders_(left.needs_remainders() || right.needs_remainders()),
      segment_(segment_length(left.rows, right.rows, left.depth)) {}

std::vector<Estimate> TrueProduct::blis_sums(const Tile& tile) const {
    return sum_segments<Estimate>(left_.depth, segment_, tile.size(), [&](IndexRange segment, auto& sums) {
        Panel left, right;
        PanelProduct product(sliced_);
        segment.for_each_part(panel_depth, [&](IndexRange depths) {
            left.load(left_, tile.rows, depths);
            right.load(right_, tile.columns, depths);
            product.add_to(sums, left, right);
        });
    });
}

std::vector<Estimate> TrueProduct::compensated_sums(const Tile& tile, Elements elements) const {
    if (elements.empty()) return {};
    const std::size_t width = tile.columns.size();
    return sum_segments<Estimate>(
        left_.depth, segment_, elements.size(), [&](IndexRange segment, auto& sums) {
            Panel left, right;
            segment.for_each_part(panel_depth, [&](IndexRange depths) {
                left.load(left_, tile.rows, depths);
                right.load(right_, tile.columns, depths);
                for (std::size_t i = 0; i < elements.size(); ++i)
                    sums[i].add(compensated_dot(left.row(elements[i] / width),
                                                right.row(elements[i] % width).data()));
            });
        });
}

std::vector<ExactSum> TrueProduct::exact_sums(const Tile& tile, Elements elements) const {
    using Part = Panel::Part;
    const std::size_t width = tile.columns.size();
    const auto add_parts = [&](IndexRange segment, std::vector<ExactSum>& sums, Part left_part,
                               Part right_part) {
        Panel left, right;
        segment.for_each_part(panel_depth, [&](IndexRange depths) {
            left.load(left_, tile.rows, depths, left_part);
            right.load(right_, tile.columns, depths, right_part);
            for (std::size_t i = 0; i < elements.size(); ++i) {
                const std::span<const double> a = left.row(elements[i] / width);
                const double* b = right.row(elements[i] % width).data();
                if (left_part == Part::nearest && right_part == Part::nearest)
                    sums[i].add_products(a, b);
                else
                    sums[i].add_finite_products(a, b);  // an infinity counts once, with the nearest part
            }
        });
    };
    return sum_segments<ExactSum>(left_.depth, segment_, elements.size(),
                                  [&](IndexRange segment, auto& sums) {
                                      add_parts(segment, sums, Part::nearest, Part::nearest);
                                      if (!has_remainders_) return;
                                      add_parts(segment, sums, Part::nearest, Part::remainder);
                                      add_parts(segment, sums, Part::remainder, Part::nearest);
                                      add_parts(segment, sums, Part::remainder, Part::remainder);
                                  });
}

void TrueProduct::compute_tile(const Tile& tile, const Scaling& scaling, TrueValues& into) const {
    const std::size_t width = tile.columns.size();
    const auto index_of = [&](std::size_t element) {
        return (tile.rows.begin + element / width) * right_.rows + tile.columns.begin + element % width;
    };
    const auto settle = [&](std::size_t element, const Estimate& sum) {
        const std::size_t index = index_of(element);
        const Estimate result = scaling.apply(sum, index);
        store_true_value(into, index, result);
        return accuracy_.is_met_by(result);
    };

    std::vector<std::size_t> need_compensation, need_exactness;
    if (has_remainders_) {
        need_exactness.resize(tile.size());
        std::iota(need_exactness.begin(), need_exactness.end(), 0);
    } else {
        const std::vector<Estimate> sums = blis_sums(tile);
        for (std::size_t element = 0; element < sums.size(); ++element)
            if (!settle(element, sums[element]))
                (std::isfinite(sums[element].high) ? need_compensation : need_exactness).push_back(element);
    }

    const std::vector<Estimate> compensated = compensated_sums(tile, need_compensation);
    for (std::size_t i = 0; i < compensated.size(); ++i)
        if (!settle(need_compensation[i], compensated[i])) need_exactness.push_back(need_compensation[i]);

    IndexRange{0, need_exactness.size()}.for_each_part(exact_batch, [&](IndexRange batch) {
        const Elements elements = Elements(need_exactness).subspan(batch.begin, batch.size());
        const std::vector<ExactSum> sums = exact_sums(tile, elements);
        Multiprecision sum(ExactSum::bits);
        for (std::size_t i = 0; i < sums.size(); ++i) {
            sums[i].write_to(sum);
            store_true_value(into, index_of(elements[i]), scaling.apply_exactly(sum, index_of(elements[i])));
        }
    });
}

void TrueProduct::compute(const Scaling& scaling, TrueValues& into) const {
    const std::size_t across = parts_in(right_.rows, tile_side);
    const auto side_at = [](std::size_t position, std::size_t count) {
        return IndexRange{position * tile_side, std::min(count, (position + 1) * tile_side)};
    };
    parallel_for(tile_count(left_.rows, right_.rows), 1, [&](std::size_t tile, std::size_t) {
        compute_tile({side_at(tile / across, left_.rows), side_at(tile % across, right_.rows)}, scaling,
                     into);
    });
}

ExactSum TrueProduct::first_element_exactly() const {
    return exact_sums({{0, 1}, {0, 1}}, std::array<std::size_t, 1>{0})[0];
}

std::uint64_t TrueProduct::scratch_bytes(std::size_t rows, std::size_t columns, std::size_t depth) {
    const std::size_t height = std::min(rows, tile_side);
    const std::size_t width = std::min(columns, tile_side);
    // Each operand's panel, its four parts and BLIS's packed copy; sums and lists of the tile's elements.
    const std::uint64_t per_task = 6 * (height + width) * std::min(depth, panel_depth) * sizeof(double) +
                                   4 * height * width * sizeof(Estimate) +
                                   std::min(height * width, exact_batch) * sizeof(ExactSum);
    const std::size_t tiles_at_once = std::min<std::size_t>(tile_count(rows, columns), thread_count());
    return per_task * tiles_at_once * parts_in(depth, segment_length(rows, columns, depth));
}

}  // namespace flagsweep
