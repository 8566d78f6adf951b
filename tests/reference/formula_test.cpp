#include "reference/formula.hpp"

#include <rapidcheck.h>

#include <cmath>

#include "base/parallel.hpp"
#include "data/generator.hpp"
#include "expr/functions.hpp"
#include "reference/multiprecision.hpp"
#include "support/support.hpp"

namespace flagsweep {
namespace {

using testing::ElementsAre;

class FormulaReference : public testing::Test {
protected:
    const Array& define(const std::string& name, Shape shape, const std::string& init,
                        ElementType type = ElementType::f32) {
        Array& array = arrays[name] = Array(type, std::move(shape));
        generate(Expression::parse(init, {}), {}, 1, name, array);
        return array;
    }

    static Formula formula(const std::string& text, Shape shape, ElementType type) {
        return {
            Expression::parse(text, {"a.toml", 1, 1}), {{"n", 3.0L}, {"mode", "up"}}, type, std::move(shape)};
    }

    TrueValues truth(const std::string& text, Shape shape, ElementType type) const {
        std::map<std::string, const Array*> buffers;
        for (const auto& [name, array] : arrays) buffers[name] = &array;
        return formula_reference(formula(text, std::move(shape), type), buffers);
    }

    std::vector<double> values(const std::string& text, Shape shape,
                               ElementType type = ElementType::f32) const {
        const TrueValues result = truth(text, std::move(shape), type);
        return {result.high.as<double>().begin(), result.high.as<double>().end()};
    }

    /// The same from both passes: a term that doubles cannot bound forces the precise one.
    void expect_values(const std::string& text, const Shape& shape, const std::vector<double>& wanted) const {
        EXPECT_EQ(values(text, shape), wanted) << text;
        EXPECT_EQ(values("(" + text + ") + 1e400 * (0 * one)", shape), wanted) << text;
    }

    std::string refusal(const std::string& text, const Shape& shape) const {
        std::map<std::string, Shape> shapes;
        for (const auto& [name, array] : arrays) shapes[name] = array.shape();
        return test::input_error_of([&] { check_formula(formula(text, shape, ElementType::f32), shapes); });
    }

    void SetUp() override {
        define("one", {1}, "1");
        define("A", {2, 3}, "i + 1");
        define("x", {3}, "10 ** i");
        define("y", {2}, "-i - 1", ElementType::i32);
    }

    std::map<std::string, Array> arrays;
};

TEST_F(FormulaReference, BroadcastsAsNumPyDoes) {
    define("column", {2, 1}, "i + 1", ElementType::f16);
    expect_values("A * x + n", {2, 3}, {4, 23, 303, 7, 53, 603});
    expect_values("column * x + i", {2, 3}, {1, 11, 102, 5, 24, 205});
    expect_values("x", {2, 3}, {1, 10, 100, 1, 10, 100});
    expect_values("mode == 'up' ? A ** 2 : y", {6}, {1, 4, 9, 16, 25, 36});
    expect_values("n", {2}, {3, 3});
}

TEST_F(FormulaReference, ReducesTheLastAxis) {
    define("S", {2, 2}, "i + 1");
    expect_values("A - max(A)", {2, 3}, {-2, -1, 0, -2, -1, 0});
    expect_values("sum(A)", {2}, {6, 15});
    expect_values("sum(A * x) + y", {2}, {320, 652});
    expect_values("sum(S * y) + y", {2}, {-6, -13});
    expect_values("sum((A - mean(A)) ** 2) * y + min(A)", {2}, {-1, 0});
    expect_values("sum(x * x)", {1}, {10101});
    expect_values("sum(one * sum(A))", {1}, {21});
    expect_values("A - max(max(A))", {2, 3}, {-5, -4, -3, -2, -1, 0});
}

TEST_F(FormulaReference, IndexesBuffers) {
    expect_values("x[i + 1] - x[i]", {2}, {9, 90});
    expect_values("A[i % 2, i // 2]", {3, 2}, {1, 4, 2, 5, 3, 6});
    expect_values("A[1][2] + A[i]", {2}, {7, 8});
    expect_values("i > 0 and x[i - 1] > 1 ? x[i - 2] : -1", {3}, {-1, -1, 1});
    expect_values("x[-y]", {2}, {10, 100});
    EXPECT_EQ(test::input_error_of([&] { values("x[y]", {2}); }),
              "a.toml:1:1: error: an index of 'x' comes to -1, but must be a whole number from 0 to 2");
}

TEST_F(FormulaReference, RefusesBeforeAnythingRuns) {
    const std::pair<const char*, const char*> cases[] = {
        {"A + y", "3: error: '+' joins shapes [2, 3] and [2], which do not broadcast"},
        {"A", "1: error: the formula gives shape [2, 3], but the output has shape [3]"},
        {"x * onee", "5: error: unknown name 'onee'; did you mean 'one'?"},
        {"x[i + 1]", "1: error: an index of 'x' comes to 3, but must be a whole number from 0 to 2"},
        {"x[0, 0]", "1: error: 'x' has shape [3]: give an index for each axis, or one flat index"},
        {"x + sum(n)", "5: error: 'sum' of one argument runs over an axis, but this is a single number"},
        {"x + normal(0, 1)", "5: error: 'normal' draws random numbers, which only a buffer's 'init' can"},
    };
    for (const auto& [text, message] : cases)
        EXPECT_EQ(refusal(text, {3}), std::string("a.toml:1:") + message);
}

TEST_F(FormulaReference, SurvivesWhatDoublesDoNot) {
    define("tiny", {1}, "2**-70");
    define("large", {2}, "1000 + i");
    define("terms", {3}, "i == 1 ? 1 : (1 - i) * 2**120");
    EXPECT_THAT(values("(1 - cos(tiny)) / tiny**2", {1}), ElementsAre(0.5));
    EXPECT_THAT(values("(exp(tiny) - 1) / tiny", {1}), ElementsAre(1));
    EXPECT_THAT(values("log(exp(-large)) + log(exp(large) * exp(large))", {2}), ElementsAre(1000, 1001));
    EXPECT_NEAR(values("exp(large) / sum(exp(large))", {2})[0], 1 / (1 + M_E), 1e-15);
    EXPECT_THAT(values("sum(terms)", {1}), ElementsAre(1));
    EXPECT_THAT(values("floor(one - tiny) + (one + tiny > 1)", {1}), ElementsAre(1));
}

TEST_F(FormulaReference, GivesIeeeAnswersForNonFiniteInputs) {
    define("masked", {3}, "i == 1 ? -inf : 0");
    EXPECT_THAT(values("exp(masked - max(masked)) / sum(exp(masked - max(masked)))", {3}),
                ElementsAre(0.5, 0, 0.5));
    EXPECT_THAT(values("sum(masked)", {1}), ElementsAre(-HUGE_VAL));
    EXPECT_THAT(values("1 / masked - masked * 0", {3}), ElementsAre(HUGE_VAL, testing::IsNan(), HUGE_VAL));
}

TEST_F(FormulaReference, KeepsLargeIntegersExact) {
    define("big", {1}, "2**62 + 1", ElementType::i64);
    const TrueValues result = truth("big + 2", {1}, ElementType::i64);
    EXPECT_EQ(result.high.as<double>()[0], 0x1p62);
    EXPECT_EQ(result.low.as<double>()[0], 3);
}

TEST_F(FormulaReference, SoftmaxAgreesWithMpfr) {
    constexpr std::size_t rows = 2;
    constexpr std::size_t length = 17'000;  // more than one segment in either pass
    const auto inputs = define("z", {rows, length}, "normal(0, 20)").as<float>();
    for (const auto& [type, allowed] :
         {std::pair(ElementType::f32, 0x1p-34), std::pair(ElementType::f64, 0x1p-100)}) {
        const TrueValues result = truth("exp(z - max(z)) / sum(exp(z - max(z)))", {rows, length}, type);
        Multiprecision total(400);
        Multiprecision term(400);
        const auto set_term = [&](std::size_t k) {
            term.set(inputs[k], 0);
            mpfr_exp(term.get(), term.get(), MPFR_RNDN);
        };
        for (std::size_t k = length; k < 2 * length; ++k) {
            set_term(k);
            mpfr_add(total.get(), total.get(), term.get(), MPFR_RNDN);
        }
        for (std::size_t k = length; k < 2 * length; k += 37) {
            const double high = result.high.as<double>()[k];
            set_term(k);
            mpfr_div(term.get(), term.get(), total.get(), MPFR_RNDN);
            mpfr_sub_d(term.get(), term.get(), high, MPFR_RNDN);
            if (type == ElementType::f64)
                mpfr_sub_d(term.get(), term.get(), result.low.as<double>()[k], MPFR_RNDN);
            ASSERT_LE(std::fabs(mpfr_get_d(term.get(), MPFR_RNDN)), allowed * high) << k;
        }
    }
}

TEST_F(FormulaReference, DoesNotDependOnTheThreadCount) {
    define("z", {100'000}, "normal(0, 1)");
    limit_threads(1);
    const auto alone = values("(z - mean(z)) / sqrt(sum(z * z / 3))", {100'000});
    limit_threads(5);
    EXPECT_TRUE(values("(z - mean(z)) / sqrt(sum(z * z / 3))", {100'000}) == alone);
    limit_threads(0);
}

std::string random_formula(int depth) {
    if (depth == 0) return *rc::gen::element<std::string>("u", "u", "v", "w", "s", "1", "0.1", "3");
    const int choice = *rc::gen::resize(100, rc::gen::inRange(0, 10));
    const std::string a = random_formula(depth - 1);
    if (choice < 3) {
        const auto functions =
            math_functions().first(math_functions().size() - 4);  // Bessel's have no fast form
        const MathFunction& function =
            functions[*rc::gen::resize(100, rc::gen::inRange<std::size_t>(0, functions.size()))];
        std::string call = std::string(function.name) + "(" + a;
        for (std::size_t k = 1; k < function.arity; ++k) call += ", " + random_formula(depth - 1);
        return call + ")";
    }
    if (choice == 3) return *rc::gen::element<std::string>("sum", "max", "mean", "min") + "(u + " + a + ")";
    const auto op =
        *rc::gen::element<std::string>("+", "-", "-", "*", "*", "/", "/", "<", "%", "//", "and", "? v :");
    return "(" + a + " " + op + " " + random_formula(depth - 1) + ")";
}

TEST_F(FormulaReference, DoublesAreTrustedOnlyWhereTheyAreRight) {
    const Shape shape{8, 5};
    define("u", shape, "normal(0, 3)");
    define("v", shape, "log_uniform(1e-12, 1e4) * (i % 2 ? 1 : -1)");
    define("w", {5}, "1 + log_uniform(1e-7, 1)");
    define("s", shape, "i % 3 ? uniform(-2, 2) // 1 : special()");
    EXPECT_TRUE(rc::check([&] {
        for (int round = 0; round < 10; ++round) {
            const std::string text = random_formula(1 + round % 4);
            if (refusal(text, shape) != "no error") continue;  // such as a constant 1 // 0
            const auto quick = values(text, shape);
            const auto precise = values("(" + text + ") * (1e400 * one / 1e400)", shape);
            for (std::size_t k = 0; k < quick.size(); ++k) {
                const bool agree =
                    quick[k] == precise[k] || (std::isnan(quick[k]) && std::isnan(precise[k])) ||
                    std::fabs(quick[k] - precise[k]) <= 0x1p-34 * std::fabs(quick[k]) + 0x1p-900;
                if (!agree)
                    RC_FAIL(text + " at " + std::to_string(k) + ": " + rc::toString(quick[k]) + " against " +
                            rc::toString(precise[k]));
            }
        }
    }));
}

}  // namespace
}  // namespace flagsweep
