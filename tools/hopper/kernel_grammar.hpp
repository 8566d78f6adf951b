#pragma once

#include <span>
#include <string_view>

/// What random kernels are made of. In a pattern, $ is an expression, @ a value in scope, ~ a variable to
/// assign, # a literal, ' a library function, ^ the f of a float function's name, ` a condition and \ a
/// nested block of statements. T is the kernel's float type and t the thread's index.
namespace flagsweep::hopper::grammar {

using Patterns = std::span<const std::string_view>;

// clang-format off
constexpr std::string_view helpers =
    "__constant__ T weights[4] = {0.3, -1.1, 0.77, 1.9};\n"
    "__device__ __noinline__ T called(T x, T y) { return x * y - x / T(1.3); }\n";

constexpr std::string_view arithmetic[] = {
    "($ + $)", "($ - $)", "($ * $)", "($ * $)", "($ * $ + $)", "($ - $ * $)", "(@ * @)", "(@ * @ - @ * @)",
    "(@ * @ + @ * @)", "(# * $)", "($ + #)", "($ * # + #)", "(-$)", "($ / $)", "($ / #)", "(# / $)",
    "(` ? $ : $)", "((@ - @) * @ + @)"};

constexpr std::string_view function[] = {
    "sqrt^(fabs^($))", "sqrt^(fabs^(@ * @) + T(1))", "(T(1) / sqrt^(fabs^($) + T(0.5)))",
    "rsqrt^(fabs^($) + T(0.25))", "(T(1) / (T(1) + exp^(-$)))", "exp^(-fabs^($))", "exp^($)",
    "log^(fabs^($) + T(1))", "log2^(fabs^($))", "sin^($)", "cos^($)", "tanh^($)", "atan2^($, @)",
    "pow^(fabs^(@), #)", "pow^(fabs^(@), @)", "pow^(#, @)", "hypot^($, @)", "fmin^($, $)", "fmax^($, $)",
    "fabs^($)", "fma^($, @, @)", "copysign^($, @)", "fmod^($, T(1.5))", "'^($)", "'^($)", "'^(@)", "'^(@)",
    "'^(fabs^(@))", "'^(fabs^(@))", "'^(#)", "T(float($) * f)", "T(double($) * 0.3 + d)",
    "T(__fdividef($, @))", "T(__expf(-fabs^($)))", "T(__saturatef($))", "called($, @)", "(weights[1] * $)",
    "(weights[t & 3] * $)", "(T(t / (n - 7)) * $)", "($ / T(n))"};

constexpr std::string_view library_function[] = {
    "exp", "exp2", "exp10", "expm1", "log", "log10", "log1p", "sqrt", "cbrt", "rcbrt", "tan", "sinpi",
    "cospi", "asin", "acos", "atan", "sinh", "cosh", "asinh", "acosh", "atanh", "erf", "erfc", "erfinv",
    "erfcx", "normcdf", "lgamma", "tgamma", "j0", "floor", "round", "rint"};

/// Expressions for __half and __nv_bfloat16, which have their own few functions.
constexpr std::string_view half[] = {
    "($ + $)", "($ - $)", "($ * $)", "($ * $ + $)", "(@ * @ - @ * @)", "(# * $)", "($ / $)", "(-$)",
    "__habs($)", "__hfma($, @, @)", "__hmax($, $)", "hexp(-__habs($))", "hsqrt(__habs($))", "(` ? $ : $)",
    "T(float($) * f + g)"};

constexpr std::string_view condition[] = {"$ < $", "@ > #", "@ > T(0)", "(t & 1) != 0", "t < n", "n > 20"};

constexpr std::string_view assignment[] = {"~ = $;", "~ += $;", "~ -= $;", "~ += @ * @;", "~ *= @;"};

constexpr std::string_view control[] = {
    "if (`) {\\}", "if (`) {\\}", "if (`) {\\}", "if (`) {\\} else {\\}", "if (`) {\\} else {\\}",
    "switch (t % 3) { case 0: ~ = $; break; case 1: ~ += $; break; default: {\\} }",
    "for (int i = 0; i < n; ++i) { T e = in[(8 + i) * 64 + t]; ~ += e * $; }",
    "for (int i = 0; i < 24; ++i) { T e = in[(8 + i) * 64 + t]; ~ += (e - @) / $; }",
    "for (int i = 0; i < 256; ++i) { T e = in[8 * 64 + i + t]; ~ += (e - @) * (e - @); }",
    "for (int i = 0; i < n; ++i) { T e = in[(8 + i) * 64 + t]; T& s = ~; s = (s + e * @) * #; }",
    "for (int i = 0; i < n % 8; ++i) {\\}", "for (int i = 0; i < t % 5; ++i) {\\}",
    "for (int i = 0; i < 3; ++i) {\\}", "for (int i = 1; i <= 6; ++i) { ~ += $ / T(i); }",
    "for (int i = 0; i < 6 && `; ++i) {\\}", "{ T a[3] = {$, $, @}; ~ += a[t % 3] - a[1]; }"};

/// Statements that every thread must reach.
constexpr std::string_view top_level[] = {
    "~ += __shfl_xor_sync(0xffffffff, $, 1);",
    "{ T s = $; for (int i = 16; i > 0; i /= 2) s += __shfl_xor_sync(0xffffffff, s, i); ~ = s; }",
    "tile[t] = $; __syncthreads(); ~ += tile[63 - t] * @; __syncthreads();"};

constexpr std::string_view literal[] = {
    "T(0.5)", "T(2)", "T(3)", "T(0.1)", "T(1)", "T(-1.7)", "T(0.25)", "T(6.3)", "T(0.9)", "T(1.41421356)"};

constexpr std::string_view other_option[] = {
    "--generate-line-info", "--generate-line-info", "--maxrregcount=32", "--device-debug",
    "--ptxas-options=-O0", "--ptxas-options=--fmad=false"};
// clang-format on

}  // namespace flagsweep::hopper::grammar
