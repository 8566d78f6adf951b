#include "base/parallel.hpp"
#include "base/status.hpp"
#include "blas_cases.hpp"
#include "metrics/error.hpp"
#include "support/support.hpp"

namespace flagsweep::test {
namespace {

/// Every operation with every choice of transposes and triangle, and with sizes of 1.
std::vector<BlasCase> host_cases(ElementType type) {
    std::vector<BlasCase> cases;
    for (const BlasOp op : all_blas_ops) {
        for (unsigned choice = 0; choice < 16; ++choice) {
            const bool trans_a = (choice & 1) != 0;
            const bool other = (choice & 2) != 0;
            const BlasProblem problem{.op = op,
                                      .m = choice / 4 == 1 ? 1U : 9U,
                                      .n = choice / 4 == 2 ? 1U : 21U,
                                      .k = choice / 4 == 3 ? 1U : 33U,
                                      .alpha = 1.25,
                                      .beta = other ? 0 : -0.75,
                                      .trans_a = trans_a,
                                      .trans_b = other,
                                      .upper = other};
            cases.emplace_back(problem, type, type, spread(-2, 0, choice)).strengthen_diagonal();
        }
    }
    return cases;
}

template <typename T>
void expect_serial_is_the_plain_loop(ElementType type) {
    for (const BlasCase& given : host_cases(type)) {
        const HostResult result = run_host_library(HostLibrary::serial, given.problem, given.operands(), 3);
        const std::span<const T> found = result.output.as<T>();
        EXPECT_EQ(std::vector(found.begin(), found.end()), textbook_result<T>(given));
    }
}

double blis_error(const BlasCase& given, const HostResult& result) {
    return measure_error(result.output, blas_reference(given.problem, given.operands()), {})
        .rel_l2_err.value();
}

TEST(HostLibrary, SerialIsThePlainLoopBitForBit) {
    expect_serial_is_the_plain_loop<float>(ElementType::f32);
    expect_serial_is_the_plain_loop<double>(ElementType::f64);
}

TEST(HostLibrary, BlisStartsEveryRunFromTheInitialValues) {
    for (const ElementType type : {ElementType::f32, ElementType::f64}) {
        for (const BlasCase& given : host_cases(type)) {
            const HostResult result = run_host_library(HostLibrary::blis, given.problem, given.operands(), 3);
            EXPECT_LT(blis_error(given, result), std::ldexp(1.0, 8 - traits(type).precision));
            EXPECT_TRUE(result.deterministic);
            EXPECT_GE(result.times_us.size(), 2);
            EXPECT_THAT(result.times_us, testing::Each(testing::Gt(0)));
        }
    }
}

TEST(HostLibrary, BlisHasTheSameBitsForAnyThreadCount) {
    for (const BlasOp op : all_blas_ops) {
        const std::size_t n = op == BlasOp::gemm                         ? 220
                              : op == BlasOp::gemv || op == BlasOp::trsv ? 1100
                                                                         : 1'100'000;
        const Draw draw = [random = std::minstd_rand()]() mutable { return random() * 0x1p-31; };
        BlasCase given({.op = op, .m = op == BlasOp::gemm ? 220U : 1100U, .n = n, .k = 220, .upper = true},
                       ElementType::f64, ElementType::f64, draw);
        given.strengthen_diagonal();
        limit_threads(1);
        const HostResult one = run_host_library(HostLibrary::blis, given.problem, given.operands(), 1);
        limit_threads(2);
        const HostResult two = run_host_library(HostLibrary::blis, given.problem, given.operands(), 1);
        limit_threads(0);
        EXPECT_EQ(result_id(one.output), result_id(two.output));
        EXPECT_LT(blis_error(given, two), 1e-12);
    }
}

TEST(HostLibrary, RefusesMixedTypes) {
    const BlasCase given({}, ElementType::f16, ElementType::f32, spread(0, 0));
    EXPECT_THROW(run_host_library(HostLibrary::blis, given.problem, given.operands(), 1), VariantFailure);
}

TEST(HostLibrary, BlisUsesVectorKernelsWhereTheCpuHasThem) {
    EXPECT_THAT(blis_description(), testing::MatchesRegex(R"([0-9][^ ]* \([a-z0-9_]+, [A-Za-z ]+\))"));
#if defined(__x86_64__)
    if (__builtin_cpu_supports("avx2")) {
        EXPECT_THAT(blis_description(), testing::Not(testing::HasSubstr("generic")));
    }
#endif
}

}  // namespace
}  // namespace flagsweep::test
