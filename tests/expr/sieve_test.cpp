#include "expr/sieve.hpp"

#include <fmt/core.h>

#include <random>

#include "support/support.hpp"

namespace flagsweep {
namespace {

class RandomConditions {
public:
    std::string condition() {
        return fmt::format("{} {} {}", term(2), one_of({"<", "<=", "==", "!=", ">"}), term(2));
    }

private:
    std::string one_of(const std::vector<std::string>& choices) {
        return choices[random_() % choices.size()];
    }

    std::string term(int depth) {
        if (depth == 0 || random_() % 5 == 0)
            return one_of({"a", "b", "a", "b", "c", "f", "0", "1", "3", "0.1", "0.3", "1e-320", "1e300", "pi",
                           "inf", "sizeof(T)", "(T == 'float')"});
        const std::string left = term(depth - 1);
        const std::string right = term(depth - 1);
        switch (random_() % 8) {
            case 0:
                return fmt::format("{}({}, {})", one_of({"min", "max", "ceil_div", "copysign"}), left, right);
            case 1:
                return fmt::format("{}({})", one_of({"sqrt", "abs", "floor", "ceil", "-", "!", "~"}), left);
            case 2: return fmt::format("({} ? {} : {})", term(depth - 1), left, right);
            default:
                return fmt::format("({} {} {})", left,
                                   one_of({"+", "-", "*", "/", "+", "-", "*", "/", "//", "%", "<<", ">>", "&",
                                           "|", "&&", "||", "<"}),
                                   right);
        }
    }

    std::mt19937 random_{19};  // NOLINT(cert-msc51-cpp)
};

TEST(Sieve, AnswersOnlyAsTheExpressionDoes) {
    const std::vector<long double> numbers{0, 1, 3, -7, 10, 0.1, 0.2, 0x1p52L - 1, 0x1p63L + 1};
    RandomConditions random;
    std::size_t answers = 0;
    std::size_t values = 0;
    for (int trial = 0; trial < 600; ++trial) {
        const std::vector conditions{Expression::parse(random.condition(), {})};
        std::vector<std::size_t> digits(4);
        const Expression formula = Expression::parse(trial % 4 == 1 ? "a / 3 - b" : "a * b", {});
        const auto scope = [&] {
            Scope values{{"a", numbers[digits[0]]},
                         {"b", numbers[digits[1]]},
                         {"c", numbers[digits[2] + 2]},
                         {"T", digits[3] == 0 ? "float" : "double"}};
            values["f"] = formula.evaluate(values);
            return values;
        };
        // With long axes, no table can hold a term of two names.
        const std::size_t base = trial % 2 == 0 ? numbers.size() : 400;
        Sieve sieve(conditions, {{base, base, base, 2},
                                 {{"a", {0}}, {"b", {1}}, {"c", {2}}, {"T", {3}}, {"f", {0, 1}}},
                                 {{"f", &formula}},
                                 scope});
        for (std::size_t point = 0; point < numbers.size() * numbers.size(); ++point) {
            digits = {point / numbers.size(), point % numbers.size(), point % 4, point % 2};
            const Sieve::Verdict verdict = sieve.judge(digits);
            // The later places must not matter.
            if (verdict.holds)
                for (std::size_t place = verdict.places_read; place < digits.size(); ++place)
                    digits[place] = digits[place] == 0 ? 1 : 0;
            std::optional<bool> truth;
            try {
                truth = conditions[0].evaluate(scope()) != Value(0.0L);
                ++values;
            } catch (const InputError&) {
                truth.reset();
            }
            if (!verdict.holds) continue;
            ++answers;
            ASSERT_EQ(verdict.holds, truth)
                << conditions[0].text() << " at " << testing::PrintToString(digits);
        }
    }
    EXPECT_GT(answers, values * 2 / 3);
}

}  // namespace
}  // namespace flagsweep
