#include "studies/search/formula_code.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "reference/formula_plan.hpp"
#include "toolchain/words.hpp"

namespace flagsweep::search {
namespace {

FormulaPlan plan_for(const Formula& formula, const Output& output) {
    std::map<std::string, Shape> shapes;
    for (const View& view : output.reference->reads) shapes[view.name] = view.shape;
    return plan_formula(formula, shapes);
}

std::string double_code(double value) {
    return fmt::format("bits_as<double>({:#x}ULL)", bits_as<u64>(value));
}

std::string format_code(const Format& format) {
    return fmt::format("Format{{{}, {}, {}, {}, {}, {}ULL, {}}}", format.bytes, format.precision,
                       format.min_exponent, format.is_signed, format.has_infinity, format.largest,
                       double_code(format.overflow));
}

std::string constant_code(const Real& constant) {
    const double near = constant.to_double();
    return fmt::format("Interval{{{}, {}}}",
                       double_code(Real(near) > constant ? std::nextafter(near, -HUGE_VAL) : near),
                       double_code(Real(near) < constant ? std::nextafter(near, HUGE_VAL) : near));
}

/// These give a pattern for the operands, or nothing.
std::string operator_pattern(Operator op) {
    switch (op) {
        case Operator::negate: return "negated({0})";
        case Operator::add: return "sum({0}, {1})";
        case Operator::subtract: return "sum({0}, negated({1}))";
        case Operator::multiply: return "product({0}, {1})";
        case Operator::divide: return "quotient({0}, {1})";
        case Operator::minimum: return "least_of({0}, {1})";
        case Operator::maximum: return "negated(least_of(negated({0}), negated({1})))";
        case Operator::less: return "is_less({0}, {1}, false)";
        case Operator::less_equal: return "is_less({0}, {1}, true)";
        case Operator::greater: return "is_less({1}, {0}, false)";
        case Operator::greater_equal: return "is_less({1}, {0}, true)";
        case Operator::equal: return "chosen(is_less({0}, {1}, true), is_less({1}, {0}, true), exactly(0))";
        case Operator::choose: return "chosen({0}, {1}, {2})";
        default: return "";
    }
}

std::string function_pattern(std::string_view name) {
    if (is_one_of(name, "abs fabs")) return "magnitude({0})";
    if (name == "pow") return "power({0}, {1})";
    if (name == "fma") return "sum(product({0}, {1}), {2})";
    if (is_one_of(name, "hypot atan2"))
        return fmt::format(
            "at_points({{0}}, {{1}}, [](double x, double y) {{{{ return around({}(x, y), false); }}}})",
            name);
    const bool is_exact = is_one_of(name, "floor ceil trunc round rint");
    const bool can_leave_range = is_one_of(name, "exp exp2 exp10 expm1 sinh cosh erfc normcdf");
    const std::string function =
        fmt::format(is_exact ? fmt::runtime("[](double x) {{{{ return exactly({}(x)); }}}}")
                             : fmt::runtime("[](double x) {{{{ return around({}(x), {}); }}}}"),
                    name, can_leave_range ? "is_finite(x) && x != 0" : "false");
    if (name == "cosh") return "monotonic(magnitude({0}), " + function + ")";
    if (is_exact || can_leave_range ||
        is_one_of(name, "sqrt rsqrt cbrt log log2 log10 log1p asin acos atan tanh asinh acosh atanh erf"))
        return "monotonic({0}, " + function + ")";
    if (is_one_of(name, "sin cos sinpi cospi"))
        return fmt::format("gentle({{0}}, {}, {})", name.ends_with("pi") ? 4 : 1, function);
    if (is_one_of(name, "tan rcbrt"))
        return fmt::format(
            "at_points({{0}}, exactly(0), [](double x, double) {{{{ return around({}(x), false); }}}})",
            name);
    return "";
}

}  // namespace

bool is_element_wise(const Formula& formula, const Output& output, const Case& planned) {
    const auto is_whole = [&](const View& view) {
        const Buffer& buffer = planned.buffers[view.buffer];
        return view.type == buffer.type && view.shape == buffer.shape && view.shape == output.shape &&
               is_plain(buffer.shape, buffer.layout) && planned.workload.buffers[view.buffer].symbol.empty();
    };
    const auto is_local = [](const FormulaTerm& term) {
        using Kind = FormulaTerm::Kind;
        return term.kind != Kind::index && term.kind != Kind::element && term.kind != Kind::reduction;
    };
    return is_whole(output) && std::ranges::all_of(output.reference->reads, is_whole) &&
           std::ranges::all_of(plan_for(formula, output).terms, is_local);
}

std::optional<std::string> formula_code(const Formula& formula, const Output& output, const Case& planned,
                                        const Tiling& tiling, Measure measure) {
    const std::vector<View>& reads = output.reference->reads;
    const auto is_exact_in_doubles = [](const View& view) {
        return traits(view.type).is_float || traits(view.type).bytes < 8;
    };
    if (traits(output.type).bytes == 8 || is_fp8(output.type) || !is_element_wise(formula, output, planned) ||
        !std::ranges::all_of(reads, is_exact_in_doubles))
        return std::nullopt;
    const auto offset_code = [&](const View& view) {
        return fmt::format("(tile * {}ULL + index * {})",
                           tiling.stride(planned.workload.buffers[view.buffer]), traits(view.type).bytes);
    };
    std::string code =
        "using namespace flagsweep::search;\nextern \"C\" __global__ void true_values(char* truth, u32* "
        "doubt";
    for (const View& view : reads) code += fmt::format(", const char* buffer{}", view.buffer);
    code += fmt::format(R"() {{
    const u64 thread = blockIdx.x * u64{{blockDim.x}} + threadIdx.x, tile = thread / {0}, index = thread % {0};
    if (tile >= {1}) return;
)",
                        element_count(output.shape), tiling.count);
    const FormulaPlan plan = plan_for(formula, output);
    for (const std::size_t id : plan.terms_under(plan.root)) {
        const FormulaTerm& term = plan.terms[id];
        std::string value;
        if (term.kind == FormulaTerm::Kind::constant) {
            value = constant_code(term.constant);
        } else if (term.kind == FormulaTerm::Kind::buffer) {
            const View& view = *std::ranges::find(reads, term.node->text, &View::name);
            value = fmt::format("exactly({}.value_of(load_bits(buffer{} + {}, {})))",
                                format_code(format_of(view.type)), view.buffer, offset_code(view),
                                traits(view.type).bytes);
        } else {
            const auto operand = [&](std::size_t at) {
                return fmt::format("term{}", term.operands[std::min(at, term.operands.size() - 1)]);
            };
            value = fmt::format(fmt::runtime(term.kind == FormulaTerm::Kind::function
                                                 ? function_pattern(term.node->function->name)
                                                 : operator_pattern(term.op)),
                                operand(0), operand(1), operand(2));
        }
        if (value.empty()) return std::nullopt;
        code += fmt::format("    const Interval term{} = {};\n", id, value);
    }
    Format format = format_of(output.type);
    // A relative error needs the digits of a value too small for the output.
    if (measure == Measure::relative || measure == Measure::relative_l2) format.min_exponent = -1022;
    return code +
           fmt::format("    store_as<u64>(truth + {} * {}, bits_as<u64>(settled(term{}, {}, doubt)));\n}}\n",
                       offset_code(output), 8 / format.bytes, plan.root, format_code(format));
}

}  // namespace flagsweep::search
