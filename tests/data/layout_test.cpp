#include "data/layout.hpp"

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <algorithm>
#include <numeric>

namespace flagsweep {
namespace {

Array counting_array(const Shape& shape) {
    Array array(ElementType::i16, shape);
    std::iota(array.as<std::int16_t>().begin(), array.as<std::int16_t>().end(), 0);
    return array;
}

TEST(Layout, ColumnsArePaddedAndLanesStayTogether) {
    const MappedMemory stored =
        to_storage(counting_array({2, 2, 2}), {.column_major = true, .leading_dimension = 3, .lanes = 2});
    const auto* first = reinterpret_cast<const std::int16_t*>(stored.bytes().data());
    EXPECT_EQ(std::vector(first, first + stored.bytes().size() / 2),
              (std::vector<std::int16_t>{0, 1, 4, 5, -1, -1, 2, 3, 6, 7, -1, -1}));
}

TEST(Layout, StorageRoundTrips) {
    EXPECT_TRUE(rc::check([](bool column_major) {
        const auto shape = *rc::gen::container<Shape>(*rc::gen::inRange<std::size_t>(1, 5),
                                                      rc::gen::inRange<std::size_t>(1, 6));
        Layout layout{.column_major = column_major};
        layout.leading_dimension = line_length(shape, layout) + *rc::gen::inRange<std::size_t>(0, 3);
        const Array logical = counting_array(shape);
        const Array back = from_storage(to_storage(logical, layout), logical.type(), shape, layout);
        RC_ASSERT(std::ranges::equal(back.bytes(), logical.bytes()));
    }));
}

}  // namespace
}  // namespace flagsweep
