#include "data/layout.hpp"

#include <algorithm>
#include <cstring>

#include "base/parallel.hpp"

namespace flagsweep {
namespace {

Shape without_lanes(Shape shape, const Layout& layout) {
    if (layout.lanes > 1) shape.pop_back();
    if (shape.empty()) shape.push_back(1);
    return shape;
}

/// Calls copy(logical offset, stored offset, length), in bytes, until the whole array is covered.
template <typename Copy>
void for_each_stored_run(ElementType type, const Shape& shape, const Layout& layout, Copy copy) {
    const Shape axes = without_lanes(shape, layout);
    Shape strides(axes.size());
    std::size_t stride = 1;
    for (std::size_t step = 0; step < axes.size(); ++step) {
        const std::size_t axis = layout.column_major ? step : axes.size() - 1 - step;
        strides[axis] = stride;
        stride *= step == 0 ? std::max(axes[axis], layout.leading_dimension) : axes[axis];
    }
    const std::size_t item = traits(type).bytes * layout.lanes;
    const std::size_t columns = axes.back();
    constexpr std::size_t items_in_a_piece = 1 << 18;
    parallel_for(element_count(axes) / columns, items_in_a_piece / columns + 1,
                 [&](std::size_t begin, std::size_t end) {
                     for (std::size_t row = begin; row < end; ++row) {
                         std::size_t start = 0;
                         for (std::size_t axis = axes.size() - 1, rest = row; axis-- > 0; rest /= axes[axis])
                             start += rest % axes[axis] * strides[axis];
                         const std::size_t run = strides.back() == 1 ? columns : 1;
                         for (std::size_t column = 0; column < columns; column += run)
                             copy((row * columns + column) * item, (start + column * strides.back()) * item,
                                  run * item);
                     }
                 });
}

}  // namespace

std::size_t line_length(const Shape& shape, const Layout& layout) {
    const Shape axes = without_lanes(shape, layout);
    return layout.column_major ? axes.front() : axes.back();
}

std::size_t stored_elements(const Shape& shape, const Layout& layout) {
    const std::size_t line = line_length(shape, layout);
    return element_count(shape) / line * std::max(line, layout.leading_dimension);
}

bool is_plain(const Shape& shape, const Layout& layout) {
    return stored_elements(shape, layout) == element_count(shape) &&
           (!layout.column_major || without_lanes(shape, layout).size() == 1);
}

MappedMemory to_storage(const Array& logical, const Layout& layout) {
    MappedMemory stored(stored_elements(logical.shape(), layout) * traits(logical.type()).bytes,
                        Sharing::with_workers);
    if (stored.bytes().size() > logical.bytes().size()) std::ranges::fill(stored.bytes(), std::byte{0xff});
    for_each_stored_run(logical.type(), logical.shape(), layout,
                        [&](std::size_t from, std::size_t to, std::size_t length) {
                            std::memcpy(&stored.bytes()[to], &logical.bytes()[from], length);
                        });
    return stored;
}

Array from_storage(MappedMemory stored, ElementType type, const Shape& shape, const Layout& layout) {
    if (is_plain(shape, layout)) return {type, shape, std::move(stored)};
    Array logical(type, shape);
    for_each_stored_run(type, shape, layout, [&](std::size_t to, std::size_t from, std::size_t length) {
        std::memcpy(&logical.bytes()[to], &stored.bytes()[from], length);
    });
    return logical;
}

}  // namespace flagsweep
