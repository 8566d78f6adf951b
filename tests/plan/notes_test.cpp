#include "plan/planning.hpp"

namespace flagsweep::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

class PlanNotes : public Planning {
protected:
    PlanNotes() { files.write("y.csv", "1.5\n2\n3\n4\n"); }
    const std::string reference = "reference = { output = 'y', file = 'y.csv' }";
};

TEST_F(PlanNotes, SayOnceWhatEachFileLeftOut) {
    files.write("x.csv", "a,b\n1.5,2\n3,4\n");
    files.write("y.csv", "# of run 3\n1.5\n2\n3\n4\n");
    EXPECT_THAT(
        plan_of("", reference + "\nparams = { n = [1, 2] }", "{ name = 'x', type = 'f32', file = 'x.csv' }")
            .notes,
        ElementsAre(HasSubstr("x.csv: read 2 x 2; skipped the heading in row 1"),
                    HasSubstr("y.csv: read 4 x 1; skipped the comment in row 1")));
}

TEST_F(PlanNotes, NameAnInputThatLostBitsOnlyBesideAReferenceFile) {
    files.write("x.csv", "1.2345678\n2\n");
    const std::pair<std::string, std::string> inputs[] = {{"file = 'x.csv'", "x.csv's text"},
                                                          {"values = [1.2345678, 2]", "its listed values"}};
    for (const auto& [input, origin] : inputs) {
        const std::string half = "{ name = 'x', type = 'f16', " + input + " }";
        const Plan plan = plan_of("", reference, half);
        const std::string rounding = "'x' was rounded from " + origin + " to f16 (1 of 2 values changed)";
        EXPECT_EQ(plan.cases.at(0).buffers.at(1).rounding, rounding);
        EXPECT_THAT(plan.notes, ElementsAre(HasSubstr("k.toml:9:10: " + rounding)));
        EXPECT_THAT(plan_of("", "", half).notes, ElementsAre());
        EXPECT_THAT(plan_of("", reference, "{ name = 'x', type = 'f32', " + input + " }").notes,
                    ElementsAre());
    }
}

TEST_F(PlanNotes, AValueThatOverflowsIsNotInfinity) {
    const auto scalar = [](const std::string& value) {
        return "{ name = 'a', type = 'f32', value = '" + value + "' }";
    };
    for (const char* value : {"9**9**9**9", "-exp(1e30)", "exp(1e30) - exp(1e30)"})
        EXPECT_THAT(error_of("", "", scalar(value)), HasSubstr("beyond the range of every type")) << value;
    EXPECT_THAT(error_of("", "params = { p = '10**400' }", scalar("p")),
                HasSubstr("beyond the range of every type"));
    for (const char* value : {"inf", "log(0)", "1 / exp(1e30)"})
        EXPECT_EQ(error_of("", "", scalar(value)), "no error");
}

}  // namespace
}  // namespace flagsweep::test
