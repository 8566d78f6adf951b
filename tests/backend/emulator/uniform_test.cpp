// The decoder computes a launch's uniform values once, and joins a scaling with the sum that uses it.

#include <fmt/core.h>

#include <random>

#include "harness.hpp"

namespace flagsweep::test {
namespace {

constexpr std::uint32_t threads = 40;

/// Random 64-bit arithmetic on a parameter and on indices, beside what each thread makes of it.
class RandomSums {
public:
    RandomSums(unsigned seed, std::int64_t parameter) : random_(seed) {
        assign(new_register(), "ld.param.u64 {}, [value]", [&](unsigned) { return parameter; });
        assign(new_register(), "cvt.u64.u32 {}, %size", [](unsigned) { return threads; });
        assign(new_register(), "cvt.u64.u32 {}, %thread", [](unsigned thread) { return thread; });
        while (values_.size() < 30) add_scaled_sum();
    }

    /// Each thread stores the last register and two others.
    std::string ptx() const {
        std::string stores;
        for (std::size_t place = 0; place < stored_.size(); ++place)
            stores += fmt::format("st.global.u64 [%out+{}], %x{};\n", 8 * place, stored_[place]);
        return fmt::format(R"(.version 8.0 .target sm_90 .address_size 64
            .visible .entry sums(.param .u64 value, .param .u64 out) {{
                .reg .b64 %x<40>, %out; .reg .b32 %n<99>, %size, %thread; .reg .pred %odd;
                mov.u32 %size, %ntid.x; mov.u32 %thread, %tid.x;
                and.b32 %n0, %thread, 1; setp.ne.u32 %odd, %n0, 0;
                ld.param.u64 %out, [out]; mad.wide.u32 %out, %thread, 24, %out;
                {}{}ret; }})",
                           text_, stores);
    }

    std::vector<std::uint64_t> results() const {
        std::vector<std::uint64_t> all;
        for (unsigned thread = 0; thread < threads; ++thread)
            for (const std::size_t reg : stored_) all.push_back(values_[reg][thread]);
        return all;
    }

private:
    std::size_t new_register() {
        values_.emplace_back();
        return values_.size() - 1;
    }

    /// A register that has a value may get the new one in the odd threads alone, by a guard or a branch.
    void assign(std::size_t reg, const std::string& form,
                const std::function<std::uint64_t(unsigned)>& value) {
        const unsigned way = std::exchange(defined_, values_.size()) > reg ? random_() % 3 : 0;
        const std::string line = fmt::format(fmt::runtime(form), fmt::format("%x{}", reg));
        text_ += way == 0   ? line + ";\n"
                 : way == 1 ? "@%odd " + line + ";\n"
                            : fmt::format("@!%odd bra L{0}; {1}; L{0}:\n", text_.size(), line);
        for (unsigned thread = 0; thread < threads; ++thread)
            if (way == 0 || thread % 2 != 0) values_[reg][thread] = value(thread);
    }

    void add_scaled_sum() {
        const std::size_t count = values_.size();
        const std::size_t index = random_() % count;
        const std::size_t base = random_() % count;
        const auto target = [&] { return random_() % 4 == 0 ? 3 + random_() % (count - 2) : values_.size(); };
        const auto made = [&](std::size_t reg) { return reg < values_.size() ? reg : new_register(); };
        const std::size_t scaled = made(target());
        const unsigned by = random_() % 70;
        const unsigned kind = random_() % 3;
        const std::size_t narrow = ++narrowed_;
        text_ += fmt::format("cvt.u32.u64 %n{}, %x{};\n", narrow, index);
        assign(scaled,
               kind == 0 ? fmt::format("shl.b64 {{}}, %x{}, {}", index, by)
                         : fmt::format("mul.wide.{}32 {{}}, %n{}, {}", kind == 1 ? 'u' : 's', narrow, by),
               [&](unsigned thread) -> std::uint64_t {
                   const std::uint64_t x = values_[index][thread];
                   if (kind == 0) return by < 64 ? x << by : 0;
                   return kind == 1 ? (x & 0xffffffffU) * by
                                    : std::int64_t{static_cast<std::int32_t>(x)} * by;
               });
        const std::size_t sum = made(target());
        assign(sum, fmt::format("add.s64 {{}}, %x{}, %x{}", base, scaled),
               [&](unsigned thread) { return values_[base][thread] + values_[scaled][thread]; });
        stored_ = {sum, base, index};
    }

    std::mt19937 random_;
    std::string text_;
    std::vector<std::array<std::uint64_t, threads>> values_;
    std::size_t defined_ = 0;
    std::size_t narrowed_ = 0;
    std::array<std::size_t, 3> stored_{};
};

TEST(Uniform, RandomSumsGiveEachThreadItsOwnResult) {
    for (unsigned seed = 0; seed < 500; ++seed) {
        const std::int64_t parameter = (std::int64_t{seed} - 250) * 0x123456789;
        const RandomSums sums(seed, parameter);
        Bench bench(Module{.ptx = sums.ptx(), .lowered_names = {{"sums", "sums"}}});
        const Parameter out = bench.output<std::uint64_t>("out", std::size_t{3} * threads);
        bench.launch("sums", {1}, {threads}, {Bench::scalar(parameter), out});
        bench.run();
        ASSERT_EQ(bench.read<std::uint64_t>(out), sums.results()) << sums.ptx();
    }
}

TEST(Uniform, EachLaunchOfAKernelHasItsOwnValues) {
    Bench bench(compiled("KERNEL shape(int n, int* out) { *out = n * 100 + blockDim.x * 10 + gridDim.x; }"));
    const Parameter first = bench.output<int>("first", 1);
    const Parameter second = bench.output<int>("second", 1);
    bench.launch("shape", {3}, {2}, {Bench::scalar(1), first});
    bench.launch("shape", {6}, {5}, {Bench::scalar(4), second});
    bench.run();
    EXPECT_THAT(bench.read<int>(first), ::testing::ElementsAre(123));
    EXPECT_THAT(bench.read<int>(second), ::testing::ElementsAre(456));
}

}  // namespace
}  // namespace flagsweep::test
