#include <fmt/format.h>

#include <algorithm>

#include "base/parallel.hpp"
#include "hopper/matrix_operands.hpp"
#include "hopper/results.hpp"
#include "toolchain/words.hpp"

namespace flagsweep::hopper {
namespace {

/// Of each warp, in words. Register r of lane l is at `32 * r + l`.
constexpr std::size_t input_words = std::size_t{32} * 24;
constexpr std::size_t output_words = std::size_t{32} * 16;

/// The number after a sparse form is its selector.
constexpr std::string_view matrix_forms[] = {
    "mma.sync.aligned.m8n8k4.(row|col).(row|col).(f16.f16.f16.f16|f32.f16.f16.f16|f32.f16.f16.f32)",
    "mma.sync.aligned.m16n8k(8|16).row.col.(f16.f16.f16.f16|f32.f16.f16.f32|f32.bf16.bf16.f32)",
    "mma.sync.aligned.m16n8k(4|8).row.col.f32.tf32.tf32.f32",
    "mma.sync.aligned.m16n8k(16|32).row.col.f32.(e4m3|e5m2).(e4m3|e5m2).f32",
    "mma.sync.aligned.m16n8k(16|32).row.col.f16.(e4m3|e5m2).(e4m3|e5m2).f16",
    "mma.sync.aligned.(m8n8k4|m16n8k4|m16n8k8|m16n8k16).row.col(|.rz|.rm|.rp).f64.f64.f64.f64",
    "mma.sync.aligned.(m8n8k16|m16n8k16|m16n8k32).row.col(|.satfinite).s32.(s8|u8).(s8|u8).s32",
    "mma.sync.aligned.(m8n8k32|m16n8k32|m16n8k64).row.col(|.satfinite).s32.(s4|u4).(s4|u4).s32",
    "mma.sync.aligned.(m8n8k128|m16n8k128|m16n8k256).row.col.s32.b1.b1.s32.(xor|and).popc",
    ("mma.sp.sync.aligned.m16n8k16.row.col."
     "(f16.f16.f16.f16 0|f32.f16.f16.f32 1|f32.bf16.bf16.f32 2|f32.f16.f16.f32 3)"),
    ("mma.sp(|::ordered_metadata).sync.aligned.m16n8k32.row.col."
     "(f16.f16.f16.f16|f32.f16.f16.f32|f32.bf16.bf16.f32) (0|1)"),
    "mma.sp.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32 (0|1|2|3)",
    "mma.sp.sync.aligned.m16n8k16.row.col.f32.tf32.tf32.f32 (0|1)",
    "mma.sp.sync.aligned.m16n8k64.row.col.f32.(e4m3|e5m2).(e4m3|e5m2).f32 0",
    "mma.sp.sync.aligned.m16n8k32.row.col(|.satfinite).s32.(s8.u8.s32 0|u8.s8.s32 1)",
    "mma.sp.sync.aligned.m16n8k64.row.col(|.satfinite).s32.(s8.s8.s32 0|u8.u8.s32 0|s4.u4.s32 0|u4.s4.s32 1)",
    "mma.sp.sync.aligned.m16n8k128.row.col(|.satfinite).s32.(s4.s4|u4.u4).s32 0",
    "wmma.mma.sync.aligned.(row|col).(row|col).(m16n16k16|m32n8k16|m8n32k16).(f16|f32).(f16|f32)",
    ("wmma.mma.sync.aligned.(row|col).(row|col).(m16n16k16|m32n8k16|m8n32k16)."
     "(f32.bf16.bf16.f32|s32.s8.s8.s32|s32.u8.u8.s32.satfinite)"),
    "wmma.mma.sync.aligned.(row|col).(row|col).(m16n16k8.f32.tf32.tf32.f32|m8n8k4.rz.f64.f64.f64.f64)",
    "wmma.mma.sync.aligned.row.col.m8n8k32.s32.(s4.s4.s32|u4.u4.s32.satfinite)",
    "wmma.mma.(xor|and).popc.sync.aligned.row.col.m8n8k128.s32.b1.b1.s32",
    "wmma.load.(a|b).sync.aligned.(row|col).(m16n16k16|m32n8k16|m8n32k16).(f16|bf16|s8)",
    "wmma.load.(a|b).sync.aligned.(row|col).(m16n16k8.tf32|m8n8k4.f64)",
    "wmma.load.(a.sync.aligned.row|b.sync.aligned.col).(m8n8k32.u4|m8n8k128.b1)",
    "wmma.(load.c|store.d).sync.aligned.(row|col).(m16n16k16|m32n8k16|m8n32k16).(f16|f32|s32)",
    "wmma.(load.c|store.d).sync.aligned.(row|col).(m16n16k8.f32|m8n8k4.f64|m8n8k32.s32|m8n8k128.s32)",
    "(ldmatrix|stmatrix).sync.aligned.m8n8.(x1|x2|x4)(|.trans).shared.b16",
    "movmatrix.sync.aligned.m8n8.trans.b16",
};

/// Writes the PTX of one trial. %0 and %1 are the lane's input and output, %2 and %3 the warp's, and %4 is 16
/// bytes of shared memory for each lane, in a shuffled order.
class Trial {
public:
    explicit Trial(const std::string& name) {
        const std::vector<std::string> words = split_at(name.substr(0, name.find(' ')), ".");
        const ptx::Instruction instruction{.opcode = words[0], .modifiers = {words.begin() + 1, words.end()}};
        if (instruction.has("f64")) type_ = "f64";
        if (words[0] == "mma" || instruction.has("mma"))
            multiply(name, instruction);
        else if (words[0] == "wmma")
            transfer(name, instruction);
        else
            move_tiles(name, instruction);
    }

    std::string ptx() const { return fmt::format("{{ .reg .{} r<40>; {}}}", type_, text_); }
    const std::optional<MatrixProduct>& product() const { return product_; }

private:
    std::string fresh(unsigned count) {
        std::vector<std::string> names;
        while (names.size() < count) names.push_back(fmt::format("r{}", registers_++));
        return fmt::format("{{{}}}", fmt::join(names, ", "));
    }

    std::string load(unsigned count) {
        for (unsigned index = registers_; index < registers_ + count; ++index)
            text_ += fmt::format("ld.{} r{}, [%0+{}]; ", type_, index, 256 * index);
        return fresh(count);
    }

    /// The latest registers.
    void store(unsigned count) {
        for (unsigned index = 0; index < count; ++index)
            text_ += fmt::format("st.{} [%1+{}], r{}; ", type_, 256 * index, registers_ - count + index);
    }

    void multiply(const std::string& name, const ptx::Instruction& instruction) {
        const MatrixProduct& product = product_.emplace(matrix_product_of(instruction).value());
        std::vector<std::string> sources{load(product.a.registers()), load(product.b.registers()),
                                         load(product.c.registers())};
        const std::vector<std::string> words = split_at(name, " ");
        if (product.is_sparse) {
            load(1);
            sources.push_back(fmt::format("r{}, {}", registers_ - 1, words.at(1)));
        }
        text_ += fmt::format("{} {}, {}; ", words[0], fresh(product.d.registers()), fmt::join(sources, ", "));
        store(product.d.registers());
    }

    void transfer(const std::string& name, const ptx::Instruction& instruction) {
        const MatrixTransfer transfer = matrix_transfer_of(instruction).value();
        const Fragment& fragment = transfer.fragment;
        const unsigned stride =
            (fragment.columns + 16 / cell_bytes(fragment.element)) * transfer.elements_per_cell;
        if (instruction.has("store")) {
            const std::string values = load(fragment.registers());
            text_ += fmt::format("{} [%3], {}, {}; ", name, values, stride);
        } else {
            text_ += fmt::format("{} {}, [%2], {}; ", name, fresh(fragment.registers()), stride);
            store(fragment.registers());
        }
    }

    void move_tiles(const std::string& name, const ptx::Instruction& instruction) {
        unsigned count = instruction.has("x4") ? 4 : instruction.has("x2") ? 2 : 1;
        const std::string row = load(4);
        text_ += fmt::format("st.shared.v4.b32 [%4], {}; bar.warp.sync -1; ", row);
        if (instruction.opcode == "movmatrix") {
            text_ += fmt::format("{} r{}, r0; ", name, registers_++);
        } else if (instruction.opcode == "ldmatrix") {
            text_ += fmt::format("{} {}, [%4]; ", name, fresh(count));
        } else {
            const std::string values = load(count);
            count = 4;
            text_ += fmt::format("{} [%4], {}; bar.warp.sync -1; ld.shared.v4.b32 {}, [%4]; ", name, values,
                                 fresh(count));
        }
        store(count);
    }

    std::string type_ = "b32";
    std::string text_;
    unsigned registers_ = 0;
    std::optional<MatrixProduct> product_;
};

struct Probe {
    std::vector<std::string> names;
    std::vector<Trial> trials;
    Module module;
};

Probe make_probe() {
    Probe probe;
    std::string cases;
    for (const std::string_view pattern : matrix_forms) {
        for (const std::string& name : each_alternative(std::string(pattern))) {
            cases += fmt::format("case {}: TRIAL(\"{}\"); break;\n", probe.names.size(),
                                 probe.trials.emplace_back(name).ptx());
            probe.names.push_back(name);
        }
    }
    probe.module = compile_probe(fmt::format(R"(
        #define TRIAL(text) asm volatile(text :: "l"(in + lane), "l"(out + lane), "l"(in), "l"(out), "r"(row) : "memory")
        extern "C" __global__ void probe(const u64* in, u64* out, u32 trials) {{
            __shared__ uint4 rows[256];
            const u32 warp = (blockIdx.x * blockDim.x + threadIdx.x) / 32, lane = threadIdx.x % 32;
            const u32 row = __cvta_generic_to_shared(&rows[threadIdx.x - lane + (lane * 5 + 3) % 32]);
            in += warp * {}ull;
            out += warp * {}ull;
            switch (warp / trials) {{ {} }}
        }})",
                                             input_words, output_words, cases));
    return probe;
}

}  // namespace

std::vector<std::vector<NamedResult>> matrix_results(const std::vector<Backend*>& backends,
                                                     std::uint64_t seed, std::size_t trials) {
    static const Probe probe = make_probe();
    const std::size_t warps = probe.names.size() * trials;
    Words input(warps * input_words);
    parallel_for(warps, 16, [&](std::size_t begin, std::size_t end) {
        for (std::size_t warp = begin; warp < end; ++warp) {
            const std::string label =
                fmt::format("{} {} {}", probe.names[warp / trials], seed, warp % trials);
            std::uint64_t own_seed = digest_of(std::as_bytes(std::span(label))).low;
            const auto words = std::span(input).subspan(warp * input_words, input_words);
            if (const auto& product = probe.trials[warp / trials].product())
                draw_matrix_operands(*product, own_seed, words);
            else
                std::ranges::generate(words, [&] { return scrambled(++own_seed); });
        }
    });
    const ProbeRun run = {
        .input = input,
        .output_words = warps * output_words,
        .threads = 32 * warps,
        .scalars = {scalar_parameter(static_cast<std::uint32_t>(trials), ElementType::u32)}};
    std::vector<std::vector<NamedResult>> results;
    for (Backend* backend : backends) {
        const Words output = run_probe(*backend, probe.module, run).output;
        const auto share = static_cast<std::ptrdiff_t>(trials * output_words);
        auto& own = results.emplace_back();
        for (auto first = output.begin(); first != output.end(); first += share)
            own.push_back({probe.names[own.size()], Words(first, first + share)});
    }
    return results;
}

}  // namespace flagsweep::hopper
