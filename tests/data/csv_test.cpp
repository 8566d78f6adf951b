#include <fmt/core.h>
#include <rapidcheck.h>

#include <bit>
#include <cmath>

#include "data/array_values.hpp"
#include "data/data_file.hpp"
#include "support/support.hpp"

namespace flagsweep {
namespace {

class Csv : public testing::Test {
protected:
    DataFile file(const std::string& text, std::optional<Shape> shape, ElementType type) const {
        return {folder.write("x.csv", text), {}, type, std::move(shape)};
    }

    /// The shape and the numbers, or the message without the folder's name.
    std::string read(const std::string& text, std::optional<Shape> shape = {},
                     ElementType type = ElementType::f64) const {
        try {
            const Array array = read_data_file(file(text, std::move(shape), type), Sharing::this_process);
            std::string shown = to_string(array.shape());
            for (const double value : test::values_of(array)) shown += fmt::format(" {}", value);
            return shown;
        } catch (const InputError& error) {
            const std::string message = error.what();
            return message.substr(message.find("x.csv"));
        }
    }

    test::ScratchFolder folder;
};

TEST_F(Csv, EveryWritersTableIsTheSame) {
    std::string utf16 = "\xff\xfe";
    for (const char c : std::string("a\tb\r\n1.5\t-2\r\n0.25\t4000\r\n7\t8\r\n")) utf16 += {c, 0};
    for (const std::string& text : std::vector<std::string>{
             "1.5,-2\n0.25,4000\n7,8\n",
             "1.5,-2\r0.25,4000\r7,8",
             "\357\273\2771.5, -2\r\n0.25, 4E+03\r\n+7., 8\r\n\x1a",
             "1,5;-2\n0,25;4.000,00\n7;8\n",
             "sep=;\n1,5;-2\n,25;4 000\n7;8\n",
             "\"1,5\",-2\n\"0,25\",4000\n7,8\n",
             "\"1.5\",\"−2\"\n\"0.25\",\"4,000.0\"\n\"7\",\"8\"\n",
             "   1.5000000e+00  -2.0000000e+00\n   2.5000000e-01\t4.0000000D+03 \n 7 0x1p3\n",
             "1,5 -2\n0,25 4000\n7 8\n",
             "1.5\t-2\t\n0.25\t4000\t\n7\t8\t\n",
             "1.5|-2\n0.25|4000\n7|8\n",
             "# x, \"y\n1.5,-2 # first, of three\n\n% more\n0.25,4000\n,\n7,8\n\n\n",
             "Run 3, of 2024, final\nDate:,2024\n\n\"x\n(mm)\",y\n1.5,-2\n0.25,4000\n7,8\n",
             "2024 results;\n;\nGr\366\337e;y\n1,5;-2\n0,25;4000\n7;8\n",
             "Title,,,\n,,,\n,x,y,\n,1.5,-2,\n,0.25,4000,\n,7,8,\n",
             ",0,1\n0,1.5,-2.0\n1,0.25,4000.0\n2,7.0,8.0\n",
             ",a,b\n5,1.5,-2.0\n9,0.25,4000.0\n2,7.0,8.0\n",
             ",2019,2020\nfirst,1.5,-2\nsecond,0.25,4000\nthird,7,8\n",
             "\"\",\"V1\",\"V2\"\n\"1\",1.5,-2\n\"2\",0.25,4000\n\"3\",7,8\n",
             "id,x,y\n1,1.5,-2\n2,0.25,4000\n3,7,8\n",
             "day,x,y\n2024-01-01,1.5,-2\n2024-01-02,0.25,4000\n2024-01-03,7,8\n",
             "x,y\n-,-\n1.5,-2\n0.25,4000\n7,8\n",
             " 0 1\na 1,5 -2\nb 0,25 4000\nc 7 8\n",
             utf16,
         }) {
        EXPECT_EQ(read(text), "[3, 2] 1.5 -2 0.25 4000 7 8") << text;
        EXPECT_EQ(read(text, Shape{6}), "[6] 1.5 -2 0.25 4000 7 8") << text;
    }
}

TEST_F(Csv, TheShapeSettlesWhatTheFileCannot) {
    const std::tuple<const char*, const char*, Shape, const char*> cases[] = {
        {"0,1\n1.5,2.5\n", "header or data", {2}, "[2] 1.5 2.5"},
        {"0,1\n1.5,2.5\n", "header or data", {2, 2}, "[2, 2] 0 1 1.5 2.5"},
        {"0\n1.5\n2.0\n", "header or data", {2}, "[2] 1.5 2"},
        {"0,1.5\n1,2.5\n2,3.5\n", "index or data", {3}, "[3] 1.5 2.5 3.5"},
        {"t,x\n1,1.5\n2,2.5\n", "index or data", {4}, "[4] 1 1.5 2 2.5"},
        {"1,2,3\n1.5,2.5,3.5\n", "header or data", {3}, "[3] 1.5 2.5 3.5"},
        {"2019;2020\n1,5;2,5\n", "header or data", {2, 2}, "[2, 2] 2019 2020 1.5 2.5"},
        {"5 234,5\n2 345,5\n", "blanks between its thousands", {2}, "[2] 5234.5 2345.5"},
        {"5 234.5\n2 345.5\n", "blanks between its thousands", {2, 2}, "[2, 2] 5 234.5 2 345.5"},
        {"weight\nabout 1.5\n2.5\n", "a spoiled number", {1}, "[1] 2.5"},
        {"a,b\nERR,ERR\n2.5,3.5\n", "a spoiled number", {2}, "[2] 2.5 3.5"},
        {"3,5\n7,25\n", "decimal comma", {2}, "[2] 3.5 7.25"},
        {"3,5\n7,25\n", "decimal comma", {2, 2}, "[2, 2] 3 5 7 25"},
        {"x\n3,5\n4\n7,25\n", "decimal comma", {3}, "[3] 3.5 4 7.25"},
    };
    for (const auto& [text, doubt, shape, values] : cases) {
        EXPECT_THAT(read(text), testing::AllOf(testing::HasSubstr(doubt),
                                               testing::HasSubstr("give the buffer a 'shape'")));
        EXPECT_EQ(read(text, shape), values);
    }
    EXPECT_THAT(read("1,5\n2,5\n3,5\n", Shape{3}),
                testing::HasSubstr("an index and a number, or one number"));
    EXPECT_EQ(read("sep=;\n1,5\n2,5\n3,5\n", Shape{3}), "[3] 1.5 2.5 3.5");
    EXPECT_EQ(read("sep=,\n1,5\n2,5\n3,5\n", Shape{3}), "[3] 5 5 5");
    EXPECT_THAT(read("1,234\t5\n6\t7\n"), testing::HasSubstr("'1,234', which could be 1234 or 1.234"));
}

TEST_F(Csv, ClearFilesNeedNoShape) {
    EXPECT_EQ(read("3,5\n7,05\n"), "[2] 3.5 7.05");
    EXPECT_EQ(read("3,5\n7,25\n", {}, ElementType::i32), "[2, 2] 3 5 7 25");
    EXPECT_EQ(read("x,y\n3,5\n7,25\n"), "[2, 2] 3 5 7 25");
    EXPECT_EQ(read("0,1,2\n3,4,5\n"), "[2, 3] 0 1 2 3 4 5");
    EXPECT_EQ(read("Run 3\n0\n0.5\n1\n"), "[3] 0 0.5 1");
    EXPECT_EQ(read("10 200\n30 400\n"), "[2, 2] 10 200 30 400");
    EXPECT_EQ(read("4"), "[1] 4");
    EXPECT_EQ(read("NaN,-Inf,+infinity,-nan(ind),1.#INF00,-1.#IND,∞,-0,TRUE"),
              "[9] nan -inf inf nan inf nan inf -0 1");
}

TEST_F(Csv, NamesRowAndColumn) {
    const std::pair<const char*, const char*> cases[] = {
        {"1.5,2,3\n4,,6\n", "2:2: error: row 2, column 2 is empty"},
        {"1.5,2,\n4,5,6\n", "1:3: error: row 1, column 3 is empty"},
        {",2.5,3\n4,5,6\n", "1:1: error: row 1, column 1 is empty"},
        {"a,b\n1.5,\n2.5,\n", "2:2: error: row 2, column 2 is empty"},
        {"1.5\n\"\"\n2\n", "2:1: error: row 2, column 1 is empty"},
        {"# c\r\n1.5,2,3\r\n4,five,6\r\n", "3:2: error: row 3, column 2 holds 'five', which is not a number"},
        {"one,2,3\n4,5,6\n", "1:1: error: row 1, column 1 holds 'one'"},
        {"1,two,3\n4,5,6\n", "1:2: error: row 1, column 2 holds 'two'"},
        {"one,2,3\n", "1:1: error: row 1, column 1 holds 'one'"},
        {"1.2.3\n4\n5\n", "1:1: error: row 1, column 1 holds '1.2.3'"},
        {"$1.50,2\n$2.50,3\n", "1:1: error: row 1, column 1 holds '$1.50'"},
        {"5;x\n7;y\n", "1:2: error: row 1, column 2 holds 'x'"},
        {"1.5\n#N/A\n2\n", "2:1: error: row 2, column 1 holds '#N/A', which marks a missing value"},
        {"1.5,2.5\n#####,3.5\n", "2:1: error: row 2, column 1 holds '#####', which a spreadsheet shows"},
        {"#####,3.5\n1.5,2.5\n", "1:1: error: row 1, column 1 holds '#####'"},
        {"1.5,###\n2.5,###\n", "1:2: error: row 1, column 2 holds '###'"},
        {"1.5\n####\n2\n", "2:1: error: row 2, column 1 holds '####'"},
        {"1,5;2\n#NENÍ_K_DISPOZICI;3\n", "2:1: error: row 2, column 1 holds '#NENÍ_K_DISPOZICI'"},
        {"1,5;2\n#Н/Д;#Н/Д\n2,5;4\n", "2:1: error: row 2, column 1 holds '#Н/Д'"},
        {"O.5\n2.5\n", "1:1: error: row 1, column 1 holds 'O.5'"},
        {"x\nl.25\n2.5\n", "2:1: error: row 2, column 1 holds 'l.25'"},
        {"NA\n1\n2\n", "1:1: error: row 1, column 1 holds 'NA', which marks a missing value"},
        {"1.5,2,3\n4,5\n7,8,9\n", "2:3: error: row 2, column 3 is missing: the table has 3 columns"},
        {"1.5,2\n4,5,6\n7,8\n", "2:3: error: row 2, column 3 is one too many: the table has 2 columns"},
        {"1,5;2\n4.5;5\n",
         "2:1: error: row 2, column 1 holds '4.5', but the file's other numbers have a decimal comma"},
        {"1.5,2\n4,\"5\n6,7\n", "2:2: error: row 2, column 2 opens a quote that is never closed"},
        {"１．５\n2\n", "1:1: error: row 1, column 1 holds '１．５'"},
        {"1e999\n", "1:1: error: row 1, column 1 holds '1e999', which is beyond the range of f64"},
    };
    for (const auto& [text, message] : cases)
        EXPECT_THAT(read(text), testing::StartsWith(std::string("x.csv:") + message)) << text;
    EXPECT_EQ(read("x\n1.5\n2\n", Shape{3}),
              "x.csv' holds 2 numbers in shape [2], but shape [3] needs 3 (read from row 2, column 1 on)");
    for (const char* one_too_many : {"0\n1\n2\n3\n", "0\n0.5\n1\n1.5\n", "0,1,2,3\n", "0,1,2\n3,4,5\n"})
        EXPECT_THAT(read(one_too_many, Shape{3}), testing::HasSubstr("but shape [3] needs 3"))
            << one_too_many;
    EXPECT_EQ(read("# nothing\n"), "x.csv' holds no numbers");
}

TEST_F(Csv, RoundsOnceToTheTargetType) {
    EXPECT_EQ(read("1.000000059604644775390625000000001\n1e-60\n", {}, ElementType::f32),
              "[2] 1.0000001192092896 0");
    EXPECT_EQ(read("1.00048828125000000000001\n1.00048828125\n65519\n", {}, ElementType::f16),
              "[3] 1.0009765625 1 65504");
    EXPECT_THAT(read("65520", {}, ElementType::f16), testing::HasSubstr("beyond the range of f16"));
    EXPECT_EQ(read("3.000000000000000000e+00\n-4.0\n", {}, ElementType::i8), "[2] 3 -4");
    EXPECT_THAT(read("3.00000000000000000001", {}, ElementType::i32),
                testing::HasSubstr("not a whole number"));
    const Array large =
        read_data_file(file("18446744073709551615", {}, ElementType::u64), Sharing::this_process);
    EXPECT_EQ(large.as<std::uint64_t>()[0], UINT64_MAX);
}

TEST_F(Csv, AReferenceKeepsDigitsBeyondADouble) {
    const TrueValues truth = read_true_values(file("0.1\n1.0000000000000000000001\n", {}, ElementType::f64));
    EXPECT_THAT(test::values_of(truth.high), testing::ElementsAre(0.1, 1));
    EXPECT_THAT(test::values_of(truth.low), testing::ElementsAre(0, 1e-22));
}

TEST_F(Csv, LongRowsAndLongFilesCrossChunks) {
    for (const std::size_t columns : {1, 40, 60'000}) {
        const std::size_t rows = 120'000 / columns;
        std::string text;
        for (std::size_t column = 0; column < columns; ++column) text += fmt::format(";{}", column);
        std::vector<double> wanted;
        for (std::size_t row = 0; row < rows; ++row) {
            text += fmt::format("\r\n{}", row);
            for (std::size_t column = 0; column < columns; ++column) {
                // The first decimal mark comes long after the lines that decide the layout.
                const bool has_fraction = wanted.size() > 100'000;
                text += fmt::format(";{}{}", wanted.size(), has_fraction ? ",5" : "");
                wanted.push_back(static_cast<double>(wanted.size()) + (has_fraction ? 0.5 : 0));
            }
        }
        EXPECT_TRUE(test::values_of(
                        read_data_file(file(text, {}, ElementType::f32), Sharing::this_process)) == wanted);
        EXPECT_THAT(read(text + "x"),
                    testing::HasSubstr(fmt::format("row {}, column {} ", rows + 1, columns + 1)));
    }
}

TEST_F(Csv, AnyTableInAnyDialectReadsBack) {
    EXPECT_TRUE(rc::check([&] {
        const auto rows = *rc::gen::inRange<std::size_t>(2, 6);
        const auto columns = *rc::gen::inRange<std::size_t>(1, 5);
        const char separator = *rc::gen::element(',', ';', '\t', ' ');
        const bool has_commas = separator != ',' && *rc::gen::arbitrary<bool>();
        std::string text = *rc::gen::element<std::string>("", "A title\n\n", "# a remark\n");
        std::vector<double> wanted;
        while (wanted.size() < rows * columns) {
            wanted.push_back(std::ldexp(*rc::gen::arbitrary<int>() + 0.3, *rc::gen::inRange(-60, 60)));
            std::string cell = fmt::format("{:.17e}", wanted.back());
            if (has_commas) cell[cell.find('.')] = ',';
            text += cell + (wanted.size() % columns == 0 ? '\n' : separator);
        }
        const DataFile written = file(text, Shape{rows, columns}, ElementType::f64);
        RC_ASSERT(test::values_of(read_data_file(written, Sharing::this_process)) == wanted);
    }));
}

TEST_F(Csv, AnyTextIsReadOrRefused) {
    const std::vector<std::string> pieces{"0",  "1",  "25", ".",  ",",  ",", ";", "\n",
                                          "\n", "\r", " ",  "\t", "\"", "#", "x", "-"};
    for (unsigned seed = 1, round = 0; round < 600; ++round) {
        std::string text;
        for (unsigned k = 0; k <= round % 14; ++k) text += pieces[(seed = seed * 1664525 + 1013904223) >> 28];
        ASSERT_THAT(read(text), testing::AnyOf(testing::StartsWith("["), testing::StartsWith("x.csv")))
            << text;
    }
}

TEST_F(Csv, WhateverIsSkippedIsNotedAlsoFromTheCache) {
    const std::pair<const char*, const char*> cases[] = {
        {"1.5,2\n3,4\n", ""},
        {"x\n1.5\n\n3.5\n", "read 2 x 1; skipped the heading in row 1 ('x'); the empty row 3"},
        {"1.5,2.5\n,\n3.5,4.5\n", "read 2 x 2; skipped the empty row 2"},
        {"id,x\n1,1.5\n2,2.5\n", "read 2 x 1; skipped the heading in row 1 ('id'); the index in column 1"},
        {"#####\n#X,Y\n1.5,2 # one\n#2.5,3\n",
         "read 1 x 2; skipped the comment in rows 1 ('#####'), 2 ('#X,Y'), 4 ('#2.5,3'); the remark after "
         "the numbers in row 3"},
        {",1.5\n,2.5\n", "read 2 x 1; skipped 1 empty column on the left"},
        {"12 345\n13 001\n", "read 2 x 2; took the blanks to separate numbers, not thousands"},
        {"1.5\n\n\n\n\n\n\n\n2\n", "read 2 x 1; skipped the empty rows 2, 3, 4, 5, 6 and 2 more"},
    };
    for (const auto& [text, note] : cases) {
        const DataFile written = file(text, {}, ElementType::f64);
        const std::string wanted = *note == 0 ? "" : written.path.string() + ": " + note;
        for (int round = 0; round < 2; ++round) EXPECT_EQ(check_data_file(written).note, wanted);
        EXPECT_EQ(check_true_values(written).note, wanted);
    }
}

TEST_F(Csv, NoRowIsLostInSilence) {
    EXPECT_TRUE(rc::check([&] {
        std::vector<std::string> rows(4, "1.5,2.5\n");
        rows[*rc::gen::inRange(0, 4)] =
            *rc::gen::element<std::string>("", "#", "%", "x", "NA", "#VALUE!", "O.5", "-") +
            *rc::gen::element<std::string>("", ",", ",7.5", ",y", " 2.5") + "\n";
        try {
            const FileReading reading =
                check_data_file(file(rows[0] + rows[1] + rows[2] + rows[3], {}, ElementType::f64));
            RC_ASSERT(element_count(reading.shape) == 8U ||
                      reading.note.find("skipped") != std::string::npos);
        } catch (const InputError& error) {
            RC_ASSERT(error.position().line > 0);
        }
    }));
}

TEST_F(Csv, APrintOfTheTypesValuesIsNotRounded) {
    EXPECT_EQ(rounding_of(file("0.1\n65500\n3.14\n", {}, ElementType::f16)), "");
    EXPECT_EQ(rounding_of(file("2049\n0.5\n", {}, ElementType::f16)),
              "x.csv's text to f16 (1 of 2 values changed)");
    EXPECT_EQ(rounding_of(file("0.123456789012\n", {}, ElementType::f32)),
              "x.csv's text to f32 (1 of 1 values changed)");
    EXPECT_TRUE(rc::check([&](std::uint32_t bits, bool is_power_of_two) {
        const auto value = std::bit_cast<float>(bits * 0x9e3779b9 & (is_power_of_two ? 0xff800000 : ~0U));
        const std::string text = fmt::format("{0}\n{0:.9g}\n{0:.18e}\n{1}\n", value, double{value});
        RC_ASSERT(rounding_of(file(text, Shape{4}, ElementType::f32)).empty());
    }));
}

}  // namespace
}  // namespace flagsweep
