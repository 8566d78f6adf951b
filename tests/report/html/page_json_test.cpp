#include "results/report/html/page_json.hpp"

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <limits>
#include <nlohmann/json.hpp>

#include "results/report/cell_text.hpp"
#include "results/report/html/small_sheet.hpp"

namespace flagsweep::html {
namespace {

std::string json_of(const std::vector<Cell>& cells) {
    Lines lines;
    for (const Cell& cell : cells) lines.push_back({cell});
    std::string json;
    append_json(json, {small_sheet("s", {"c"}, lines)});
    return json;
}

TEST(PageJson, SpellsValuesAndPlaces) {
    const double infinity = std::numeric_limits<double>::infinity();
    EXPECT_EQ(
        json_of({0.1, Cell{}, 0.1, std::string(), infinity, -infinity, infinity - infinity, true}),
        "{\"s\":{\"rows\":8,\"columns\":[\n"
        R"({"key":"c","meaning":"","values":[0.1,null,1e999,-1e999,"nan",true],"places":"01012345"}]}})");
}

TEST(PageJson, EveryCellComesBackHoweverManyValuesThereAre) {
    constexpr std::string_view digits = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz-_";
    for (const std::int64_t distinct : {1, 2, 64, 65, 4096, 4097}) {
        std::vector<Cell> cells;
        cells.reserve(2 * distinct);
        for (std::int64_t row = 0; row < 2 * distinct; ++row) cells.emplace_back(row * 7 % distinct);
        const nlohmann::json column = nlohmann::json::parse(json_of(cells))["s"]["columns"][0];
        const std::string places = column["places"];
        const std::size_t width = places.size() / cells.size();
        for (std::size_t row = 0; row < cells.size(); ++row) {
            std::size_t place = 0;
            for (const char digit : places.substr(row * width, width))
                place = place * 64 + digits.find(digit);
            ASSERT_EQ(column["values"].at(place), std::get<std::int64_t>(cells[row])) << distinct;
        }
    }
}

TEST(PageJson, AnyBytesComeBackAsTextAndNeverCloseTheScript) {
    EXPECT_TRUE(rc::check([](const std::string& bytes) {
        const std::string text = bytes + "</script>" + bytes;
        const std::string json = json_of({text});
        RC_ASSERT(json.find('<') == std::string::npos);
        RC_ASSERT(nlohmann::json::parse(json)["s"]["columns"][0]["values"][0].get<std::string>() ==
                  well_formed(text));
    }));
}

}  // namespace
}  // namespace flagsweep::html
