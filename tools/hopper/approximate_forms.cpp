#include "hopper/approximate_forms.hpp"

#include <fmt/core.h>

#include <atomic>
#include <bit>
#include <random>

#include "backend/emulator/hopper/approximate.hpp"
#include "base/parallel.hpp"
#include "hopper/harness.hpp"

namespace flagsweep::hopper {
namespace {

using Word = std::uint64_t;

float word_as_f32(Word bits) { return std::bit_cast<float>(static_cast<std::uint32_t>(bits)); }
Word f32_as_word(float value) { return std::bit_cast<std::uint32_t>(value); }

template <auto function, bool... ftz>
Word unary_f32(Word a, Word /*b*/) {
    return f32_as_word(function(word_as_f32(a), ftz...));
}

template <auto function, bool ftz>
Word binary_f32(Word a, Word b) {
    return f32_as_word(function(word_as_f32(a), word_as_f32(b), ftz));
}

template <auto function, bool... ftz>
Word unary_f64(Word a, Word /*b*/) {
    return std::bit_cast<Word>(function(std::bit_cast<double>(a), ftz...));
}

template <auto function>
Word unary_half(Word a, Word /*b*/) {
    return function(static_cast<std::uint16_t>(a));
}

constexpr ApproximateForm all_approximate_forms[] = {
    {"rcp.approx.f32", 32, 1, unary_f32<rcp_approx, false>},
    {"rcp.approx.ftz.f32", 32, 1, unary_f32<rcp_approx, true>},
    {"rsqrt.approx.f32", 32, 1, unary_f32<rsqrt_approx, false>},
    {"rsqrt.approx.ftz.f32", 32, 1, unary_f32<rsqrt_approx, true>},
    {"sqrt.approx.f32", 32, 1, unary_f32<sqrt_approx, false>},
    {"sqrt.approx.ftz.f32", 32, 1, unary_f32<sqrt_approx, true>},
    {"ex2.approx.f32", 32, 1, unary_f32<ex2_approx, false>},
    {"ex2.approx.ftz.f32", 32, 1, unary_f32<ex2_approx, true>},
    {"lg2.approx.f32", 32, 1, unary_f32<lg2_approx, false>},
    {"lg2.approx.ftz.f32", 32, 1, unary_f32<lg2_approx, true>},
    {"sin.approx.f32", 32, 1, unary_f32<sin_approx, false>},
    {"sin.approx.ftz.f32", 32, 1, unary_f32<sin_approx, true>},
    {"cos.approx.f32", 32, 1, unary_f32<cos_approx, false>},
    {"cos.approx.ftz.f32", 32, 1, unary_f32<cos_approx, true>},
    {"tanh.approx.f32", 32, 1, unary_f32<tanh_approx>},
    {"div.approx.f32", 32, 2, binary_f32<div_approx, false>},
    {"div.approx.ftz.f32", 32, 2, binary_f32<div_approx, true>},
    {"div.full.f32", 32, 2, binary_f32<div_full, false>},
    {"div.full.ftz.f32", 32, 2, binary_f32<div_full, true>},
    {"rcp.approx.ftz.f64", 64, 1, unary_f64<rcp_approx_ftz_f64>},
    {"rsqrt.approx.f64", 64, 1, unary_f64<rsqrt_approx_f64, false>},
    {"rsqrt.approx.ftz.f64", 64, 1, unary_f64<rsqrt_approx_f64, true>},
    {"ex2.approx.f16", 16, 1, unary_half<ex2_approx_f16>},
    {"ex2.approx.ftz.bf16", 16, 1, unary_half<ex2_approx_ftz_bf16>},
    {"tanh.approx.f16", 16, 1, unary_half<tanh_approx_f16>},
    {"tanh.approx.bf16", 16, 1, unary_half<tanh_approx_bf16>},
};

}  // namespace

std::span<const ApproximateForm> approximate_forms() { return all_approximate_forms; }

std::size_t count_differing_runs(Backend& backend, const ApproximateForm& form) {
    constexpr Word run_length = 65536;
    // Odd, so that no single wrong result can cancel.
    constexpr Word multiplier = 0x9e3779b97f4a7c15;
    const Module module = compile_probe(fmt::format(R"(
        extern "C" __global__ void probe(const u64* in, u64* out) {{
            const u32 run = blockIdx.x * blockDim.x + threadIdx.x;
            u64 sum = 0;
            for (u32 i = 0; i < 65536; ++i) {{
                u32 result;
                asm("{} %0, %1;" : "=r"(result) : "r"(run << 16 | i));
                sum = sum * in[0] + result;
            }}
            out[run] = sum;
        }})",
                                                    form.opcode));
    const Words sums =
        run_probe(backend, module,
                  {.input = {&multiplier, 1}, .output_words = run_length, .threads = run_length})
            .output;
    std::atomic<std::size_t> differing = 0;
    parallel_for(sums.size(), 1, [&](std::size_t run, std::size_t /*end*/) {
        Word sum = 0;
        for (Word index = 0; index < run_length; ++index)
            sum = sum * multiplier + form.model(run * run_length + index, 0);
        if (sum != sums[run]) ++differing;
    });
    return differing;
}

std::size_t count_differing_samples(Backend& backend, const ApproximateForm& form, std::size_t count) {
    std::mt19937_64 random(3);
    Words operands(form.sources * count);
    for (std::size_t index = 0; index < operands.size(); ++index)
        operands[index] = form.bits == 16 ? index : random();
    const Snippet snippet = Snippet::of(std::string(form.opcode), form.sources, form.bits, form.bits);
    const Words results = run_snippets(backend, {&snippet, 1}, operands, count);
    std::size_t differing = 0;
    for (std::size_t row = 0; row < count; ++row) {
        if (form.model(operands[row], operands[(form.sources - 1) * count + row]) != results[row])
            ++differing;
    }
    return differing;
}

}  // namespace flagsweep::hopper
