#include "model/framework.hpp"

#include <fmt/format.h>

#include <span>

namespace flagsweep {
namespace {

struct Phrase {
    std::string_view usual;
    std::string_view instead;
};

constexpr Phrase python_phrases[] = {
    {R"(use role = "inout" with an init)", "pass flagsweep.inout(array)"},
    {R"(use role = "inout" with init = "0")", "pass flagsweep.inout(np.zeros(...))"},
    {"the buffer's shape in the config", "the array's shape"},
    {"flagsweep trace shows", "result.trace() shows"},
};

constexpr Phrase numba_phrases[] = {
    {"__syncthreads() or __syncwarp()", "cuda.syncthreads() or cuda.syncwarp()"},
    {"use an atomic", "use cuda.atomic"},
    {"Call __threadfence()", "Call cuda.threadfence()"},
    {"(long long)i * n", "numba.int64(i) * n"},
    {"a float variable or cast, or a function such as sqrtf", "a float32 array or cast"},
    {"use expm1 or log1p", "use math.expm1 or math.log1p"},
    {"Local variables and shared memory start", "cuda.local.array and cuda.shared.array start"},
};

constexpr Phrase triton_phrases[] = {
    {"__syncthreads() or __syncwarp()", "tl.debug_barrier()"},
    {"orders two blocks", "orders two programs"},
    {"use an atomic", "use tl.atomic_add or its like"},
    {"Call __threadfence() after writing the data and before announcing it, and again in the reader before "
     "it "
     "reads",
     R"(Announce the data with an atomic that has sem="release", and wait for it with sem="acquire")"},
    {"(long long)i * n", "i.to(tl.int64) * n"},
    {"a float variable or cast, or a function such as sqrtf",
     "a .to(tl.float16) or the like, or an accumulator of a narrow dtype"},
    {"use expm1 or log1p", "use libdevice.expm1 or libdevice.log1p"},
    {"the kernel's bounds test", "the mask of tl.store"},
    {"check the index against the size", "check the offsets and the mask of tl.load and tl.store"},
};

void replace_phrases(std::string& text, std::span<const Phrase> phrases) {
    for (const auto& [usual, instead] : phrases)
        if (const std::size_t at = text.find(usual); at != std::string::npos)
            text.replace(at, usual.size(), instead);
}

std::string numba_setting(const MathFlags& flags) {
    if (flags == MathFlags{}) return "@cuda.jit(fastmath=False)";
    // Link-time optimisation would drop ftz, and the decorator form ignores `lto`.
    if (flags == fast_math_flags) return "cuda.jit(function, fastmath=True, lto=False)";
    std::vector<std::string_view> edits;
    if (!flags.fmad) edits.emplace_back("libdevice.fmul_rn(a, b) for a * b (dmul_rn for float64)");
    if (flags.fast_intrinsics) edits.emplace_back("libdevice.fast_expf and its like for math.exp");
    return fmt::format("# @cuda.jit has no such setting, only fastmath=True{}{}",
                       edits.empty() ? "" : "; write numba.cuda.", fmt::join(edits, " and "));
}

std::string triton_setting(const Variant& variant) {
    std::string knob;
    std::string options = variant.flags.fmad ? "enable_fp_fusion=True" : "enable_fp_fusion=False";
    for (const auto& [name, value] : variant.other_flags) {
        if (name == "fp32_default")
            knob = fmt::format(R"(triton.knobs.language.fp32_default = "{}"; )", value);
        else if (name != "ptxas-options")
            options += fmt::format(", {}={}", name == "maxrregcount" ? "maxnreg" : name, value);
    }
    return fmt::format("{}kernel[grid](..., {})", knob, options);
}

}  // namespace

void translate_advice(Diagnosis& diagnosis, Framework framework) {
    if (framework != Framework::none) replace_phrases(diagnosis.advice, python_phrases);
    if (framework == Framework::numba) replace_phrases(diagnosis.advice, numba_phrases);
    if (framework == Framework::triton) replace_phrases(diagnosis.advice, triton_phrases);
}

std::string setting_in(Framework framework, const Variant& variant) {
    if (framework == Framework::numba) return numba_setting(variant.flags);
    if (framework == Framework::triton) return triton_setting(variant);
    if (framework != Framework::cupy) return "";
    std::string list;
    for (const std::string& option : variant.options)
        if (!option.starts_with("--ftz=")) list += fmt::format("\"{}\",", option);
    return fmt::format("cupy.RawKernel(code, name, options=({})){}", list,
                       variant.flags.ftz ? "" : "  # but CuPy always adds -ftz=true");
}

bool is_frameworks_setting(std::string_view compile_with) {
    return !compile_with.empty() && !compile_with.starts_with("nvcc") && !compile_with.starts_with("ptxas");
}

std::string_view options_of(Framework framework) {
    if (framework == Framework::numba)
        return "Numba's compiler has only -fmad, -prec-div, -prec-sqrt, -ftz, -use_fast_math, -maxrregcount "
               "and -Xptxas";
    if (framework == Framework::triton)
        return "Triton has no such option: of the math flags it has only -fmad (enable_fp_fusion), and "
               "enable_reflect_ftz for libdevice's functions";
    return "";
}

}  // namespace flagsweep
