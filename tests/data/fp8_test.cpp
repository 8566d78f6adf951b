#include <rapidcheck.h>

#include <cmath>

#include "base/files.hpp"
#include "data/array_values.hpp"
#include "data/data_file.hpp"
#include "data/elements.hpp"
#include "support/support.hpp"

namespace flagsweep {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsNan;

double value_of_byte(ElementType type, int bits) {
    const auto byte = static_cast<std::byte>(bits);
    return static_cast<double>(load_element(type, &byte));
}

int narrowed(ElementType type, double value) {
    std::byte byte{};
    narrow_elements(type, {&value, 1}, &byte);
    return std::to_integer<int>(byte);
}

TEST(Fp8, HasItsFormatsValues) {
    EXPECT_EQ(value_of_byte(ElementType::e4m3, 0x01), 0x1p-9);
    EXPECT_EQ(value_of_byte(ElementType::e4m3, 0xb9), -1.125);
    EXPECT_EQ(value_of_byte(ElementType::e4m3, 0x7e), 448);
    EXPECT_THAT(value_of_byte(ElementType::e4m3, 0xff), IsNan());
    EXPECT_EQ(value_of_byte(ElementType::e5m2, 0x01), 0x1p-16);
    EXPECT_EQ(value_of_byte(ElementType::e5m2, 0xfc), -INFINITY);
    EXPECT_EQ(range_of(ElementType::e4m3).highest, 448);
    EXPECT_EQ(range_of(ElementType::e5m2).highest, 57344);
}

TEST(Fp8, RoundsToTheNearestAndTiesToEven) {
    for (const ElementType type : {ElementType::e4m3, ElementType::e5m2}) {
        for (int low = 0; std::isfinite(value_of_byte(type, low + 1)); ++low) {
            const double tie = (value_of_byte(type, low) + value_of_byte(type, low + 1)) / 2;
            for (const auto& [value, bits] : {std::pair(std::nextafter(tie, 0), low),
                                              {tie, low + low % 2},
                                              {-std::nextafter(tie, INFINITY), 0x81 + low}}) {
                std::byte stored{};
                ASSERT_TRUE(store_element(type, static_cast<long double>(value), &stored));
                ASSERT_EQ(std::to_integer<int>(stored), bits) << value;
                ASSERT_EQ(narrowed(type, value), bits) << value;
            }
        }
    }
    EXPECT_EQ(narrowed(ElementType::e4m3, 464), 0x7e);
    EXPECT_EQ(narrowed(ElementType::e4m3, 465), 0x7f);
    EXPECT_EQ(narrowed(ElementType::e5m2, 61440), 0x7c);
}

class SmallFiles : public testing::Test {
protected:
    static DataFile stored(const std::string& name, ElementType type, const std::string& buffer = "") {
        const auto [path, array] = split_array_name(name);
        return {.path = test::project_path("tests/cases/ml") / path,
                .type = type,
                .array = array,
                .buffer = buffer};
    }
    static std::vector<double> read(const DataFile& file) {
        return test::values_of(read_data_file(file, Sharing::this_process));
    }
    static std::string refusal(const DataFile& file) {
        return test::input_error_of([&] { check_data_file(file); });
    }

    test::ScratchFolder folder;
};

TEST_F(SmallFiles, Fp8IsReadAsMlDtypesSavesIt) {
    for (const ElementType type : {ElementType::e4m3, ElementType::f32})
        EXPECT_THAT(read(stored("stored.npz:x", type)), ElementsAre(0.5, -1.75, 448, 0x1p-9, 0, IsNan()));
    EXPECT_THAT(check_data_file(stored("stored.npz:x", ElementType::f32)).note,
                HasSubstr("were read as e4m3"));
    EXPECT_EQ(check_data_file(stored("stored.npz:x", ElementType::e4m3)).note, "");
    EXPECT_THAT(read(stored("stored.npz:wide", ElementType::e5m2)), ElementsAre(1.5, -57344, INFINITY));
    EXPECT_THAT(refusal(stored("stored.npz:x", ElementType::e5m2)), HasSubstr("other than float8_e5m2"));
    EXPECT_THAT(refusal(stored("stored.npz:wide", ElementType::e4m3)),
                HasSubstr("beyond the range of e4m3, which ends at 448"));
}

TEST_F(SmallFiles, TextIsRoundedOnceToFp8) {
    EXPECT_THAT(
        read({folder.write("x.csv", "1.0625\n1.06250000000000000000001\n0.3\n"), {}, ElementType::e4m3}),
        ElementsAre(1, 1.125, 0.3125));
    EXPECT_THAT(refusal({folder.write("y.csv", "1.5\nInf\n"), {}, ElementType::e4m3}),
                HasSubstr("beyond the range of e4m3"));
}

TEST_F(SmallFiles, AnArchivesArrayIsNamedOrIsTheOnlyOne) {
    EXPECT_EQ(read(stored("stored.npz", ElementType::f32, "y"))[2], 896);
    EXPECT_EQ(read_true_values(stored("stored.npz:y", ElementType::e4m3, "x")).high.as<double>()[2], 896);
    EXPECT_EQ(check_data_file(stored("compressed.npz", ElementType::f16, "any")).shape, (Shape{20, 30}));
    EXPECT_EQ(read(stored("compressed.npz", ElementType::f16))[31], 31);
    EXPECT_THAT(refusal(stored("stored.npz", ElementType::f32, "z")),
                HasSubstr("has no array 'z'; it has wide, x, y; choose one, as in \"stored.npz:wide\""));
    EXPECT_THAT(refusal(stored("compressed.npz:arr0", ElementType::f32)), HasSubstr("did you mean 'arr_0'?"));
}

TEST_F(SmallFiles, ADamagedArchiveIsRefusedOrReadRightly) {
    for (const std::string array : {"y", "arr_0"}) {
        DataFile file = stored((array == "y" ? "stored.npz:" : "compressed.npz:") + array, ElementType::f64);
        const std::string whole = read_file(file.path);
        const std::string right = test::bytes_of(read(file));
        file.path = folder.write("cut.npz", whole.substr(0, whole.size() - 30));
        EXPECT_THAT(refusal(file), HasSubstr("is not a whole ZIP archive"));
        EXPECT_TRUE(rc::check([&](std::uint16_t place, char byte) {
            std::string damaged = whole;
            damaged[place % whole.size()] = byte;
            file.path = folder.write("damaged.npz", damaged);
            if (refusal(file) == "no error") RC_ASSERT(test::bytes_of(read(file)) == right);
        }));
    }
}

}  // namespace
}  // namespace flagsweep
