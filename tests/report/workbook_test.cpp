#include "results/report/workbook/workbook.hpp"

#include <fmt/core.h>

#include <cfloat>
#include <cmath>
#include <cstdlib>

#include "base/errors.hpp"
#include "base/files.hpp"
#include "support/support.hpp"

namespace flagsweep::test {
namespace {

class Workbook : public ::testing::Test {
protected:
    void SetUp() override {
        static const bool has_reader = std::system("/usr/bin/python3 -c 'import openpyxl'") == 0;
        if (!has_reader && std::getenv("FLAGSWEEP_REQUIRE_TOOLS") == nullptr)
            GTEST_SKIP() << "no python3-openpyxl";
    }

    /// The value of a Python expression in `tabs`: the rows of each tab, by its name, as openpyxl reads them.
    std::string read_back(const std::string& expression) const {
        const auto script = folder.write("read.py",
                                         "import openpyxl, sys\n"
                                         "tabs = {tab.title: list(tab.values) for tab in "
                                         "openpyxl.load_workbook(sys.argv[1], read_only=True)}\n"
                                         "print(ascii(" +
                                             expression + "), end='')\n");
        const auto printed = folder.path() / "printed";
        EXPECT_EQ(std::system(fmt::format("/usr/bin/python3 '{}' '{}' > '{}'", script.string(), path.string(),
                                          printed.string())
                                  .c_str()),
                  0);
        return read_file(printed);
    }

    /// Each cell is ten times its row, plus its column.
    static Sheet grid(std::size_t rows, std::size_t columns) {
        Sheet sheet{.name = "a_grid", .key_columns = 1, .rows = rows, .shading = Shading::lower_is_better};
        for (std::size_t column = 0; column < columns; ++column)
            sheet.columns.push_back({fmt::format("c{}", column), ColumnKind::count});
        sheet.cell = [](std::size_t row, std::size_t column) { return cell_of(10 * row + column); };
        return sheet;
    }

    ScratchFolder folder;
    std::filesystem::path path = folder.path() / "report.xlsx";
};

TEST_F(Workbook, HoldsAnyValue) {
    std::string long_text;
    while (long_text.size() < 100'000) long_text += "é";
    const std::vector<Cell> cells{
        NAN + 0.0, HUGE_VAL, -HUGE_VAL, DBL_MAX, 2.5e-7, true, "=1+1", "007", "<a&\xff\x01\uFFFF>",
        long_text};
    const Sheet sheet{.name = "cells",
                      .columns = {{long_text, ColumnKind::name}},
                      .rows = cells.size(),
                      .cell = [&](std::size_t row, std::size_t) { return cells[row]; }};
    write_workbook(path, {sheet});
    EXPECT_EQ(read_back("[len(c) if len(str(c)) > 99 else c for c, in tabs['Cells']]"),
              R"([16385, 'nan', 'inf', '-inf', '1.7976931348623157e+308', 2.5e-07, True, '=1+1', '007', )"
              R"('<a&\ufffd\ufffd\ufffd\ufffd\ufffd>', 16385])");
}

TEST_F(Workbook, GoesOnInFurtherTabsThatRepeatHeadingsAndKeys) {
    write_workbook(path, {grid(3, 4)}, {.rows = 3, .columns = 3});
    EXPECT_EQ(read_back("tabs"),
              "{'A grid': [('c0', 'c1', 'c2'), (0, 1, 2), (10, 11, 12)], 'A grid 2': [('c0', 'c1', 'c2'), "
              "(20, 21, 22)], "
              "'A grid 3': [('c0', 'c3'), (0, 3), (10, 13)], 'A grid 4': [('c0', 'c3'), (20, 23)]}");
}

TEST_F(Workbook, FillsATabToItsLastColumn) {
    write_workbook(path, {grid(1, 16'385)});
    EXPECT_EQ(read_back("[rows[1][-1] for rows in tabs.values()]"), "[16383, 16384]");
}

TEST_F(Workbook, SaysWhyItCannotBeWritten) {
    EXPECT_THROW(write_workbook(folder.path() / "absent" / "report.xlsx", {grid(1, 2)}), MachineError);
    std::filesystem::create_directories(path / "taken");
    EXPECT_THROW(write_workbook(path, {grid(1, 2)}), MachineError);
    EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder.path()), {}), 1);
}

}  // namespace
}  // namespace flagsweep::test
