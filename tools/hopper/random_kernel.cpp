#include "hopper/random_kernel.hpp"

#include <fmt/core.h>

#include <array>
#include <cmath>
#include <random>
#include <string_view>

#include "hopper/kernel_grammar.hpp"

namespace flagsweep::hopper {
namespace {

struct Precision {
    std::string_view type;
    std::string_view suffix;
    std::string_view header;  // only the 16-bit types need one
    unsigned percent;
};

constexpr std::array<Precision, 4> precisions = {{{"float", "f", "", 70},
                                                  {"double", "", "", 24},
                                                  {"__half", "", "#include <cuda_fp16.h>\n", 4},
                                                  {"__nv_bfloat16", "", "#include <cuda_bf16.h>\n", 2}}};

class KernelWriter {
public:
    explicit KernelWriter(std::uint64_t seed) : random_(seed) {
        unsigned draw = below(100);
        while (draw >= precision_->percent) draw -= precision_++->percent;
    }

    std::string source() {
        std::string text = fmt::format(
            "{}typedef {} T;\n{}"
            "extern \"C\" __global__ void probe(const double* in, double* out, float f, float g, double d, "
            "int n) {{\n"
            "    __shared__ T tile[64];\n"
            "    const int t = threadIdx.x;\n"
            "    const T p = {}, q = g;\n",
            precision_->header, precision_->type, is_half() ? "" : grammar::helpers,
            precision_->type == "double" ? "d" : "f");
        for (unsigned row = 0; row < 5; ++row) text += declare(fmt::format("in[{} * 64 + t]", row));
        for (unsigned count = 2 + below(6); count > 0; --count) text += statement();
        for (unsigned row = 0; row < RandomKernel::output_rows; ++row) {
            const std::string value = output(row);
            text +=
                fmt::format("    out[{} * 64 + t] = {};\n", row, is_half() ? "float(" + value + ")" : value);
        }
        return text + "}\n";
    }

    std::vector<std::string> options() {
        const auto flag = [&](std::string_view name, unsigned percent_true) {
            return fmt::format("--{}={}", name, below(100) < percent_true);
        };
        // Braced lists are evaluated in order. Fusing is on more often, since it is what can go wrong.
        std::vector<std::string> chosen = {flag("fmad", 75), flag("prec-div", 50), flag("prec-sqrt", 50),
                                           flag("ftz", 50)};
        if (below(2) == 0) chosen.emplace_back("--use_fast_math");
        if (below(10) == 0) chosen.emplace_back(pick(grammar::other_option));
        return chosen;
    }

    /// Within (-2, 2), but for the last threads, which also get the ends of f32's range.
    std::vector<double> inputs() {
        constexpr unsigned ordinary_threads = 56;
        constexpr std::array<int, 8> extreme_exponents = {-140, -127, -100, -64, -63, 63, 64, 126};
        std::vector<double> values(RandomKernel::input_rows * RandomKernel::threads);
        for (std::size_t index = 0; index < values.size(); ++index) {
            values[index] = static_cast<double>(random_() >> 11) * 0x1p-51 - 2;
            if (index % RandomKernel::threads >= ordinary_threads && below(2) == 0) {
                const unsigned kind = below(extreme_exponents.size() + 1);
                values[index] *=
                    kind < extreme_exponents.size() ? std::ldexp(1.0, extreme_exponents[kind]) : 0.0;
            }
        }
        return values;
    }

    unsigned below(std::size_t limit) { return static_cast<unsigned>(random_() % limit); }

private:
    bool is_half() const { return !precision_->header.empty(); }

    std::string_view pick(grammar::Patterns patterns) { return patterns[below(patterns.size())]; }

    std::string indented(const std::string& line) const {
        return std::string(4 * (nesting_ + 1), ' ') + line;
    }

    std::string declare(const std::string& value) {
        return indented(fmt::format("T v{} = {};\n", variables_++, value));
    }

    /// The variables written last, and then new expressions: no output is a mere copy of an input.
    std::string output(unsigned row) {
        if (row + 1 == RandomKernel::output_rows || written_.empty()) return expand("$", 2);
        const unsigned latest = written_.back();
        std::erase(written_, latest);
        return fmt::format("v{}", latest);
    }

    std::string assigned_variable() {
        written_.push_back(variable(variables_to_assign_ != 0 ? variables_to_assign_ : variables_));
        return fmt::format("v{}", written_.back());
    }

    std::string statement() {
        const unsigned kind = below(100);
        if (kind < 45) {
            const std::string value = expand("$", 2);
            written_.push_back(variables_);
            return declare(value);
        }
        grammar::Patterns patterns = grammar::assignment;
        if (kind >= 70 && nesting_ < 2) patterns = grammar::control;
        if (kind >= 95 && nesting_ == 0) patterns = grammar::top_level;
        return indented(expand(pick(patterns), 2)) + "\n";
    }

    std::string block() {
        const unsigned outer_variables = variables_;
        ++nesting_;
        std::string text = "\n";
        for (unsigned count = below(3); count > 0; --count) text += statement();
        variables_to_assign_ = outer_variables;
        text += indented(expand(pick(grammar::assignment), 2)) + "\n";
        variables_to_assign_ = 0;
        --nesting_;
        variables_ = outer_variables;
        std::erase_if(written_, [&](unsigned index) { return index >= variables_; });
        return text + indented("");
    }

    /// Recent variables are likelier, so that results are shared and little is dead.
    unsigned variable(unsigned count) { return below(2) == 0 ? below(count) : count - 1 - below(3); }

    std::string value() {
        if (below(8) == 0) return below(2) == 0 ? "p" : "q";
        return fmt::format("v{}", variable(variables_));
    }

    std::string expression(int depth) {
        if (depth == 0 || (depth == 1 && below(3) == 0)) return value();
        if (is_half()) return expand(pick(grammar::half), depth - 1);
        return expand(below(4) == 0 ? pick(grammar::function) : pick(grammar::arithmetic), depth - 1);
    }

    std::string expand(std::string_view pattern, int depth) {
        std::string text;
        for (const char symbol : pattern) {
            switch (symbol) {
                case '$': text += expression(depth); break;
                case '@': text += value(); break;
                case '~': text += assigned_variable(); break;
                case '#': text += pick(grammar::literal); break;
                case '\'': text += pick(grammar::library_function); break;
                case '^': text += precision_->suffix; break;
                case '`': text += expand(pick(grammar::condition), depth / 2); break;
                case '\\': text += block(); break;
                default: text += symbol;
            }
        }
        return text;
    }

    std::mt19937_64 random_;
    const Precision* precision_ = precisions.data();
    unsigned variables_ = 0;
    /// Where not 0, assignments go to the variables that outlive the current block.
    unsigned variables_to_assign_ = 0;
    std::vector<unsigned> written_;
    unsigned nesting_ = 0;
};

}  // namespace

RandomKernel make_random_kernel(std::uint64_t seed) {
    KernelWriter writer(seed);
    return {.source = writer.source(),
            .options = writer.options(),
            .n = 9 + static_cast<int>(writer.below(RandomKernel::largest_n - 8)),
            .inputs = writer.inputs()};
}

}  // namespace flagsweep::hopper
