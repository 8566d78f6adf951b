#include <rapidcheck.h>

#include <bit>
#include <cfloat>
#include <cmath>

#include "base/files.hpp"
#include "data/array_values.hpp"
#include "data/data_file.hpp"
#include "support/support.hpp"

namespace flagsweep {
namespace {

using test::bytes_of;
using testing::ElementsAre;
using testing::HasSubstr;

std::string npy(const std::string& type, const std::string& shape, const std::string& data,
                bool fortran = false, char version = 1) {
    const std::string header = "{'descr': '" + type + "', 'fortran_order': " + (fortran ? "True" : "False") +
                               ", 'shape': " + shape + ", }\n";
    return "\x93NUMPY" + std::string{version, 0, static_cast<char>(header.size())} +
           std::string(version == 1 ? 1 : 3, 0) + header + data;
}

class BinaryFile : public testing::Test {
protected:
    DataFile file(const std::string& content, ElementType type, std::optional<Shape> shape = {}) const {
        return {folder.write(name, content), {"a.toml", 2, 3}, type, std::move(shape)};
    }
    std::vector<double> read(const std::string& content, ElementType type,
                             std::optional<Shape> shape = {}) const {
        return test::values_of(read_data_file(file(content, type, std::move(shape)), Sharing::this_process));
    }
    std::string refusal(const std::string& content, ElementType type, std::optional<Shape> shape = {}) const {
        return test::input_error_of([&] { check_data_file(file(content, type, shape)); });
    }

    test::ScratchFolder folder;
    std::string name = "x.npy";
    std::string six = bytes_of<float>({1, 2, 3, 4, 5, 6});
};

TEST_F(BinaryFile, ReadsEveryVersionAndOrder) {
    for (const char version : {1, 2, 3})
        EXPECT_THAT(read(npy("<f4", "(2, 3)", six, false, version), ElementType::f32),
                    ElementsAre(1, 2, 3, 4, 5, 6));
    EXPECT_THAT(read(npy("<f4", "(2, 3)", six, true), ElementType::f32), ElementsAre(1, 3, 5, 2, 4, 6));
    EXPECT_THAT(read(npy("|u1", "(2, 2, 2)", "\1\2\3\4\5\6\7\10", true), ElementType::f64),
                ElementsAre(1, 5, 3, 7, 2, 6, 4, 8));
    EXPECT_THAT(read(npy(">i2", "(2L,)", "\1\2\xff\xfe"), ElementType::i16), ElementsAre(258, -2));
    EXPECT_THAT(read(npy("<f8", "()", bytes_of<double>({0.1})), ElementType::f32), ElementsAre(0.1F));
    EXPECT_THAT(read(npy("<u2", "(1,)", "\xc0\x3f"), ElementType::bf16), ElementsAre(1.5));
    EXPECT_THAT(read(npy("<c8", "(2, 2)", six + bytes_of<float>({7, 8}), true), ElementType::f32),
                ElementsAre(1, 2, 5, 6, 3, 4, 7, 8));
}

TEST_F(BinaryFile, ReshapesButNeverTransposes) {
    EXPECT_EQ(check_data_file(file(npy("<f4", "(2, 3)", six), ElementType::f32)).shape, (Shape{2, 3}));
    EXPECT_EQ(check_data_file(file(npy("<f4", "(6,)", six), ElementType::f32, Shape{3, 2})).shape,
              (Shape{3, 2}));
    EXPECT_EQ(check_data_file(file(npy("<f4", "(2, 1, 3)", six), ElementType::f32, Shape{6})).shape,
              Shape{6});
    EXPECT_THAT(refusal(npy("<f4", "(2, 3)", six), ElementType::f32, Shape{3, 2}),
                HasSubstr("x.npy' has shape [2, 3], not [3, 2]; it looks transposed"));
    EXPECT_THAT(refusal(npy("<f4", "(6,)", six), ElementType::f32, Shape{7}),
                HasSubstr("holds 6 numbers in shape [6], but shape [7] needs 7"));
}

TEST_F(BinaryFile, NamesWhatIsWrong) {
    const std::string doubles = npy("<f8", "(1, 2)", bytes_of<double>({1, 1e300}));
    EXPECT_THAT(refusal(doubles, ElementType::f32),
                HasSubstr("holds 1e+300 at [0, 1], which is beyond the range of f32"));
    EXPECT_THAT(refusal(npy("<f4", "(1,)", bytes_of<float>({0.5})), ElementType::i32),
                HasSubstr("is not a whole number"));
    EXPECT_THAT(refusal(npy("<f4", "(7,)", six), ElementType::f32),
                HasSubstr("is cut short: shape [7] needs 28 bytes of data, and it has 24"));
    EXPECT_THAT(refusal(npy("<f4", "(4294967296, 4294967296)", ""), ElementType::f32),
                HasSubstr("impossible shape"));
    EXPECT_THAT(refusal(npy("<f4", "(0,)", ""), ElementType::f32), HasSubstr("holds no numbers"));
    EXPECT_THAT(refusal(npy("|O", "(3,)", six), ElementType::f32),
                HasSubstr("type '|O', which are not numbers"));
    EXPECT_THAT(refusal(npy("<f4", "(-6,)", six), ElementType::f32), HasSubstr("no valid 'shape'"));
    EXPECT_THAT(refusal(six, ElementType::f32), HasSubstr("does not begin as a .npy file does"));
    name = "x.mat";
    EXPECT_THAT(refusal(six, ElementType::f32),
                testing::AllOf(testing::StartsWith("a.toml:2:3: "), HasSubstr("end in .npy")));
}

TEST_F(BinaryFile, DamageIsReadOrRefused) {
    const std::string whole = npy("<f4", "(2, 3)", six);
    for (std::size_t size = 0; size < whole.size(); ++size)
        EXPECT_NE(refusal(whole.substr(0, size), ElementType::f32), "no error") << size;
    EXPECT_TRUE(rc::check([&](std::uint8_t at, char byte) {
        std::string damaged = whole;
        damaged[at % damaged.size()] = byte;
        if (refusal(damaged, ElementType::f64) == "no error")
            RC_ASSERT(read(damaged, ElementType::f64).size() == 6U);
    }));
}

TEST_F(BinaryFile, RawBytesAreTheBuffersType) {
    name = "x.BIN";
    EXPECT_THAT(read(six, ElementType::f32), ElementsAre(1, 2, 3, 4, 5, 6));
    EXPECT_THAT(refusal(six, ElementType::f32, Shape{3}),
                HasSubstr("has 24 bytes, but f32 in shape [3] needs 12; was it written as f64?"));
    EXPECT_THAT(refusal("abcde", ElementType::f32), HasSubstr("no whole number of f32 elements"));
    EXPECT_THAT(refusal(npy("<f4", "(6,)", six), ElementType::u8), HasSubstr("is a NumPy file"));
    EXPECT_EQ(
        read_true_values(file(bytes_of<double>({0.1}), ElementType::f32, Shape{1})).high.as<double>()[0],
        0.1);
}

TEST_F(BinaryFile, ReferencesKeepTheirPrecision) {
    const TrueValues plain =
        read_true_values(file(npy("<f8", "(1,)", bytes_of<double>({0.1})), ElementType::f32));
    EXPECT_EQ(plain.high.as<double>()[0], 0.1);
    EXPECT_EQ(plain.description, "file x.npy (f64)");
    const TrueValues wide =
        read_true_values(file(npy("<f16", "(1,)", bytes_of<long double>({1 + 0x1p-60L})), ElementType::f64));
    EXPECT_EQ(wide.high.as<double>()[0], 1);
    EXPECT_EQ(wide.low.as<double>()[0], 0x1p-60);
}

TEST_F(BinaryFile, WritesWhatNumPyWrote) {
    const auto original = test::project_path("tests/cases/data/unit_a.npy");
    write_npy(folder.path() / name, read_data_file({original}, Sharing::this_process));
    EXPECT_TRUE(read_file(folder.path() / name) == read_file(original));
    for (std::size_t number = 0; number < element_type_count; ++number) {
        Array array(static_cast<ElementType>(number), {2, 3});
        array.bytes()[2] = std::byte{1};
        write_npy(folder.path() / name, array);
        const Array again = read_data_file({folder.path() / name, {}, array.type()}, Sharing::with_workers);
        EXPECT_EQ(again.shape(), array.shape());
        EXPECT_EQ(test::values_of(again), test::values_of(array));
    }
}

TEST_F(BinaryFile, TheLongDoublesOfAnotherProcessorAreRefused) {
    if (LDBL_MANT_DIG != 64) GTEST_SKIP() << "the samples are for x86";
    const auto binary128 = [](double value) {
        const auto bits = std::bit_cast<std::uint64_t>(value);
        return bytes_of<std::uint64_t>({bits << 60, (bits >> 4) + (std::uint64_t{0x3fff - 1023} << 48)});
    };
    EXPECT_THAT(
        refusal(npy("<f16", "(3,)", binary128(1) + binary128(2.5) + std::string(16, 0)), ElementType::f64),
        HasSubstr("holds the long doubles of another kind of processor"));
    EXPECT_TRUE(rc::check([&](std::uint32_t whole, std::uint32_t padding) {
        const double value = (whole + 1.0) / 3;
        RC_ASSERT(refusal(npy("<f16", "(2,)", binary128(value) + binary128(1)), ElementType::f64) !=
                  "no error");
        std::string native = bytes_of<long double>({value, 0});
        for (const int at : {10, 26})
            native.replace(at, 6, bytes_of<std::uint32_t>({padding}) + std::string(2, 0));
        RC_ASSERT(read(npy("<f16", "(2,)", native), ElementType::f64) == (std::vector{value, 0.0}));
    }));
}

TEST_F(BinaryFile, SaysWhatRoundingLoses) {
    const std::string doubles = npy("<f8", "(3,)", bytes_of<double>({0.1, 0.5, NAN}));
    EXPECT_EQ(rounding_of(file(doubles, ElementType::f32)), "x.npy's f64 to f32 (1 of 3 values changed)");
    EXPECT_EQ(rounding_of(file(doubles, ElementType::f64)), "");
    EXPECT_EQ(rounding_of(file(npy("<f4", "(6,)", six), ElementType::bf16)), "");
    EXPECT_EQ(
        rounding_of(file(npy("<i8", "(2,)", bytes_of<std::int64_t>({7, (1LL << 53) + 1})), ElementType::f64)),
        "x.npy's i64 to f64 (1 of 2 values changed)");
}

}  // namespace
}  // namespace flagsweep
