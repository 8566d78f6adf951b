#include <rapidcheck.h>

#include <cfloat>

#include "base/parallel.hpp"
#include "blas_cases.hpp"
#include "metrics/error.hpp"
#include "support/support.hpp"

namespace flagsweep::test {
namespace {

using testing::HasSubstr;
constexpr ElementType f32 = ElementType::f32;
constexpr ElementType f64 = ElementType::f64;

/// The first element that misses the promised accuracy against MPFR, in words; empty if none does.
std::string first_untrue_element(const BlasCase& given) {
    const TrueValues found = blas_reference(given.problem, given.operands());
    const std::vector<Exact> expected = textbook_result<Exact>(given);
    const bool two_parts = !traits(given.output_type).is_float || given.output_type == f64;
    for (std::size_t i = 0; i < expected.size(); ++i) {
        const double high = found.high.as<double>()[i];
        const double rounded = expected[i].rounded();
        const Exact error = abs(Exact(high) + (two_parts ? found.low.as<double>()[i] : 0) - expected[i]);
        const bool is_true = std::isnan(rounded) ? std::isnan(high)
                             : std::isinf(rounded)
                                 ? high == rounded
                                 : error < abs(expected[i]) * (two_parts ? 0x1p-70 : 0x1p-34) + 0x1p-1074;
        if (!is_true)
            return (testing::Message() << found.description << ": element " << i << " is " << high << ", not "
                                       << rounded << "; off by " << error.rounded())
                .GetString();
    }
    return "";
}

BlasProblem small_problem(BlasOp op) {
    return {.op = op,
            .m = 5,
            .n = op == BlasOp::gemm   ? 7U
                 : op == BlasOp::trsv ? 24U
                                      : 300U,
            .k = 300,
            .alpha = 1.5,
            .beta = -0.3};
}

TEST(BlasReference, MatchesMpfrForAnyShapeScalingAndRange) {
    EXPECT_TRUE(rc::check([] {
        const auto size = [](std::size_t most) {
            return *rc::gen::resize(100, rc::gen::inRange<std::size_t>(1, most));
        };
        const auto coin = [] { return *rc::gen::arbitrary<bool>(); };
        for (const BlasOp op : all_blas_ops) {
            const BlasProblem problem{.op = op,
                                      .m = size(6),
                                      .n = size(op == BlasOp::gemm   ? 6
                                                : op == BlasOp::trsv ? 12
                                                                     : 300),
                                      .k = size(300),
                                      .alpha = *rc::gen::element(1.0, 0.0, -0.1, 1e-300, 2.5),
                                      .beta = *rc::gen::element(0.0, 1.0, 0.7),
                                      .trans_a = coin(),
                                      .trans_b = coin(),
                                      .upper = coin()};
            const ElementType input = coin() ? f32 : f64;
            const int reach =
                input == f32 ? *rc::gen::element(1, 20, 120) : *rc::gen::element(1, 30, 200, 500, 1020);
            const BlasCase given(problem, input, coin() ? f32 : f64, spread(-reach, reach, size(1 << 30)));
            RC_ASSERT(first_untrue_element(given) == "");
        }
    }));
}

TEST(BlasReference, HoldsAtBothEndsOfTheRange) {
    for (const BlasOp op : all_blas_ops)
        for (const int exponent : {-1070, -1000, -530, -482, -470, 470, 482, 508, 1020})
            EXPECT_EQ(first_untrue_element({small_problem(op), f64, f64, spread(exponent, exponent + 3)}), "")
                << exponent;
}

TEST(BlasReference, TakesEveryInputType) {
    using Type = ElementType;
    const std::vector<std::tuple<Type, Type, int>> types{
        {Type::f16, Type::f16, 3},  {Type::bf16, f32, 30},      {Type::i8, Type::i32, 6},
        {Type::i32, Type::i64, 30}, {Type::i64, Type::i64, 62}, {Type::i64, f32, 62}};
    for (const BlasOp op : all_blas_ops)
        for (const auto& [input, output, exponent] : types)
            EXPECT_EQ(
                first_untrue_element({small_problem(op), input, output, spread(exponent - 2, exponent)}), "")
                << traits(input).name;
}

TEST(BlasReference, CrossesTilesAndBlocks) {
    for (const ElementType type : {f32, f64}) {
        const bool flip = type == f64;
        EXPECT_EQ(first_untrue_element(
                      {{.m = 259, .n = 258, .k = 1, .beta = 1, .trans_a = flip}, type, type, spread(-1, 0)}),
                  "");
        EXPECT_EQ(first_untrue_element(
                      {{.op = BlasOp::gemv, .m = 257, .n = 260, .trans_a = flip}, type, type, spread(-1, 0)}),
                  "");
        BlasCase system({.op = BlasOp::trsv, .n = 270, .trans_a = flip}, type, type, spread(-1, 0));
        system.strengthen_diagonal();
        EXPECT_EQ(first_untrue_element(system), "");
        EXPECT_THAT(blas_reference(system.problem, system.operands()).description, HasSubstr("BLIS"));
    }
}

TEST(BlasReference, SurvivesCancellationInDotProducts) {
    // The second half undoes the first, but for one small term. 300,001 terms are three segments.
    for (const ElementType type : {f32, f64}) {
        for (const int reach : {2, 12, 60}) {
            const std::size_t half = reach == 60 ? 150'000 : 500;
            BlasCase given({.op = BlasOp::dot, .n = 2 * half + 1}, type, type, spread(-reach, reach));
            for (std::size_t i = 0; i < half; ++i) {
                set_element(given.first, 2 * half - i, -element_of(given.first, i));
                set_element(given.second, 2 * half - i, element_of(given.second, i));
            }
            set_element(given.first, half, 3);
            set_element(given.second, half, std::ldexp(1.0, -2 * reach));
            const double found = blas_reference(given.problem, given.operands()).high.as<double>()[0];
            EXPECT_NEAR(std::ldexp(found, 2 * reach), 3, type == f32 ? 0x3p-34 : 0);
        }
    }
}

TEST(BlasReference, SurvivesCancellationAgainstTheAddend) {
    for (const ElementType type : {f32, f64}) {
        BlasCase residual({.m = 9, .n = 8, .k = 300, .alpha = 0.1, .beta = 1}, type, f64, spread(-1, 0));
        residual.problem.beta = 0;
        const std::vector<Exact> product = textbook_result<Exact>(residual);
        for (std::size_t i = 0; i < product.size(); ++i)
            set_element(residual.initial, i, product[i].rounded());
        residual.problem.beta = -1;
        EXPECT_EQ(first_untrue_element(residual), "");
    }
}

TEST(BlasReference, SurvivesCancellationInAxpy) {
    for (const ElementType type : {f32, f64}) {
        BlasCase given({.op = BlasOp::axpy, .n = 600, .alpha = 0.1}, type, type, spread(-100, 100));
        for (std::size_t i = 0; i < 600; ++i)
            set_element(given.initial, i, -0.1 * element_of(given.first, i) * (1 + i % 4 * 0x1p-52));
        EXPECT_EQ(first_untrue_element(given), "");
    }
}

TEST(BlasReference, SolvesIllConditionedTriangles) {
    // b = A x rounded, for a tame x: a random triangle amplifies that rounding by about 2^n.
    for (const ElementType type : {f32, f64}) {
        BlasCase system({.op = BlasOp::trsv, .n = 150}, type, type, spread(-4, 0));
        for (std::size_t i = 0; i < 150; ++i) {
            long double sum = 0;
            for (std::size_t j = 0; j <= i; ++j) sum += element_of(system.first, i * 150 + j);
            set_element(system.initial, i, sum);
        }
        EXPECT_EQ(first_untrue_element(system), "");
    }
}

TEST(BlasReference, FindsAnUnknownThatRefinementWouldTakeForZero) {
    // x1 = 1/3 and x2 = 1/3 + 2^-300 agree in every double of their expansions but the sixth; x3 = x2 - x1.
    BlasCase system({.op = BlasOp::trsv, .n = 4}, f64, f64, spread(0, 0));
    system.first = array_of(f64, {1, 0, 0, 0, 0, 3, 0, 0, -3, 0, 3, 0, 0, 1, -1, 1});
    system.initial = array_of(f64, {0x1p-300, 1, 1, 0});
    EXPECT_EQ(blas_reference(system.problem, system.operands()).high.as<double>()[3], 0x1p-300);
    set_element(system.initial, 0, 0);
    EXPECT_EQ(blas_reference(system.problem, system.operands()).high.as<double>()[3], 0);
}

TEST(BlasReference, GivesIeeeAnswersForNonFiniteInputs) {
    const std::vector<long double> specials{INFINITY, -INFINITY, NAN,      0,           0,
                                            0,        FLT_MAX,   -FLT_MAX, FLT_TRUE_MIN};
    for (std::uint64_t seed = 0; seed < 40; ++seed) {
        const Draw draw = [&, ordinary = spread(-1, 1, seed), random = std::mt19937_64(seed)]() mutable {
            return random() % 4 == 0 ? specials[random() % specials.size()] : ordinary();
        };
        const ElementType type = seed % 2 == 0 ? f32 : f64;
        for (const BlasOp op : all_blas_ops) {
            const BlasProblem problem{
                .op = op, .m = 4, .n = 5, .k = 3, .alpha = seed % 5 * -1.0, .beta = seed % 3 * 1.0};
            EXPECT_EQ(first_untrue_element({problem, type, type, draw}), "") << seed;
        }
    }
    BlasCase norm({.op = BlasOp::nrm2, .n = 3}, f32, f32, spread(0, 0));
    norm.first = array_of(f32, {INFINITY, INFINITY, 1});
    EXPECT_EQ(blas_reference(norm.problem, norm.operands()).high.as<double>()[0], INFINITY);
}

TEST(BlasReference, ReadsNeitherTheOtherTriangleNorAnOutputScaledByZero) {
    BlasCase system({.op = BlasOp::trsv, .n = 2, .upper = true}, f32, f32, spread(0, 0));
    system.first = array_of(f32, {2, 1, NAN, 4});
    system.initial = array_of(f32, {4, 8});
    const TrueValues solution = blas_reference(system.problem, system.operands());
    EXPECT_THAT(std::vector(solution.high.as<double>().begin(), solution.high.as<double>().end()),
                testing::ElementsAre(1, 2));

    BlasCase product({}, f32, f32, [] { return 2; });
    product.initial = array_of(f32, {NAN});
    EXPECT_EQ(blas_reference(product.problem, product.operands()).high.as<double>()[0], 4);
}

TEST(BlasReference, HasTheSameBitsForAnyThreadCount) {
    for (const BlasProblem& problem :
         {BlasProblem{.m = 260, .n = 40, .k = 1100}, BlasProblem{.op = BlasOp::dot, .n = 300'000}}) {
        const BlasCase given(problem, f64, f64, spread(-3, 3));
        limit_threads(1);
        const TrueValues one = blas_reference(problem, given.operands());
        limit_threads(3);
        const TrueValues three = blas_reference(problem, given.operands());
        limit_threads(0);
        EXPECT_EQ(result_id(one.high), result_id(three.high));
        EXPECT_EQ(result_id(one.low), result_id(three.low));
    }
}

TEST(BlasReference, NeedsLittleMemoryBeyondItsResult) {
    constexpr std::uint64_t mebibyte = 1 << 20;
    EXPECT_LT(blas_reference_bytes({.op = BlasOp::dot, .n = 1 << 28}, f32), 4 * mebibyte);
    EXPECT_EQ(blas_reference_bytes({.op = BlasOp::axpy, .n = 1 << 27}, f64), 2048 * mebibyte);
    limit_threads(16);
    EXPECT_LT(blas_reference_bytes({.m = 8192, .n = 8192, .k = 8192}, f32), (512 + 300) * mebibyte);
    limit_threads(0);
}

}  // namespace
}  // namespace flagsweep::test
