#include <fmt/core.h>

#include "backend/emulator/instructions/matrix.hpp"
#include "backend/emulator/trace/judgement.hpp"
#include "backend/emulator/trace/numbers.hpp"

// The rule for products on tensor cores. Each element of the result is one step, with one rounding.
namespace flagsweep::emulator::trace {
namespace {
namespace matrix_products {

using hopper::MatrixElement;
using hopper::MatrixProduct;
using hopper::most_cells;

struct TracedProduct {
    Op real;
    Site site;
    std::optional<Site> tf32_inputs;

    const HeldProduct& held() const { return *static_cast<const HeldProduct*>(real.detail); }
};

/// Unlike the operators, these let an infinity through.
DoubleDouble plus(DoubleDouble a, DoubleDouble b) {
    return std::isfinite(a.high + b.high) ? a + b : DoubleDouble{a.high + b.high};
}
DoubleDouble times(DoubleDouble a, DoubleDouble b) {
    return std::isfinite(a.high * b.high) ? a * b : DoubleDouble{a.high * b.high};
}

/// What a result inherits even if it is close to its true value.
Taint unless_healed(Taint taint) {
    return mishap_of(taint) < Mishap::narrowed || is_degraded(mishap_of(taint)) ? 0 : taint;
}

/// Only a matrix of f64 has low parts.
struct Plane {
    std::array<double, most_cells> high, low;

    DoubleDouble at(unsigned cell, bool is_wide) const { return {high[cell], is_wide ? low[cell] : 0}; }
    void set(unsigned cell, DoubleDouble value) {
        high[cell] = value.high;
        low[cell] = value.low;
    }
};

struct Matrix {
    Plane real, truth;
    std::array<Taint, most_cells> taints;
};

/// The register that holds an item.
Traced register_of(const HeldMatrix& matrix, unsigned item) {
    const MatrixElement element = matrix.fragment.element;
    const Slot slot = matrix.slots[item / matrix.fragment.items_per_register()];
    return {slot, slot,
            element == MatrixElement::f16    ? Type::f16x2
            : element == MatrixElement::bf16 ? Type::bf16x2
            : element == MatrixElement::f64  ? Type::f64
                                             : Type::f32};
}

/// The tensor cores ignore the low bits of an f32 that nothing has rounded to tf32.
void cut_inputs(const Context& context, const Site& site, Numbers& numbers) {
    static const Formula& conversion = *find_formula("cvt");
    const Tracer& tracer = tracer_of(context);
    const Lanes<double> given = numbers.real;
    Mask changed = 0;
    for (unsigned lane = 0; lane < warp_size; ++lane) {
        numbers.real[lane] = hopper::cut_to_tf32(static_cast<float>(given[lane]));
        if (std::isfinite(given[lane]) && numbers.real[lane] != given[lane]) changed |= Mask{1} << lane;
    }
    if (tracer.rounding_line == site.line)
        for (const unsigned lane : LanesIn(changed)) numbers.high[lane] += numbers.real[lane] - given[lane];
    if (!tracer.gauges_steps() || changed == 0) return;
    for (const unsigned lane : LanesIn(lanes_to_gauge(context, changed))) {
        const Number after = number_at(numbers, lane, false);
        const Number before{given[lane], after.truth};
        gauge_step(context, lane, {conversion, site, Type::tf32, {&before, 1}}, after, 1,
                   precision_of(Type::f32));
    }
}

void gather_byte_taints(const Context& context, const Site& site, const HeldMatrix& held, Matrix& matrix) {
    std::fill_n(matrix.taints.begin(), held.fragment.size(), 0);
    for (unsigned item = 0; item < held.fragment.size() / warp_size; ++item) {
        const ShadowWord& word = shadow_of(context, held.slots[item / 4]);
        for (const unsigned lane : LanesIn(word.marked))
            matrix.taints[held.fragment.cells[item * warp_size + lane]] =
                taint_of_byte(context, site, lane, word.get(lane).piece(item / 2 % 2));
    }
}

void gather_floats(const Context& context, const TracedProduct& traced, const HeldMatrix& held,
                   Matrix& matrix) {
    const hopper::Fragment& fragment = held.fragment;
    if (hopper::cell_bytes(fragment.element) == 1) {
        hopper::Cells cells;
        gather_cells(context, held, cells);
        hopper::values_of(fragment.element, std::span(cells).first(fragment.size()), matrix.real.high.data());
        std::copy_n(matrix.real.high.begin(), fragment.size(), matrix.truth.high.begin());
        return gather_byte_taints(context, traced.site, held, matrix);
    }
    for (unsigned item = 0; item < fragment.size() / warp_size; ++item) {
        Numbers numbers;
        load_numbers(context, traced.site, register_of(held, item), item % fragment.items_per_register(),
                     all_lanes, numbers);
        if (traced.tf32_inputs && fragment.element == MatrixElement::tf32)
            cut_inputs(context, *traced.tf32_inputs, numbers);
        const u16* cells = &fragment.cells[std::size_t{item} * warp_size];
        for (unsigned lane = 0; lane < warp_size; ++lane) {
            matrix.real.high[cells[lane]] = numbers.real[lane];
            matrix.truth.high[cells[lane]] = numbers.high[lane];
            matrix.taints[cells[lane]] = numbers.taints[lane];
        }
        for (unsigned lane = 0; fragment.element == MatrixElement::f64 && lane < warp_size; ++lane) {
            matrix.real.low[cells[lane]] = 0;
            matrix.truth.low[cells[lane]] = numbers.low[lane];
        }
    }
}

/// What each element of the result inherits from its row of a and its column of b.
class Heritage {
public:
    Heritage(const MatrixProduct& product, const Matrix& a, const Matrix& b) : product_(product) {
        for (unsigned cell = 0; cell < product.a.size(); ++cell)
            if (a.taints[cell] != 0) raise(rows_[cell / product.a.columns], a.taints[cell]);
        for (unsigned cell = 0; cell < product.b.size(); ++cell)
            if (b.taints[cell] != 0) raise(columns_[cell % product.b.columns], b.taints[cell]);
    }

    Taint of(unsigned cell) const {
        if (worst_ == 0) return 0;
        const unsigned row = cell / product_.d.columns;
        return std::max(rows_[row], columns_[product_.column_of_b(row, cell % product_.d.columns)]);
    }

private:
    void raise(Taint& kept, Taint taint) {
        kept = std::max(kept, unless_healed(taint));
        worst_ = std::max(worst_, kept);
    }

    const MatrixProduct& product_;
    Lanes<Taint> rows_{}, columns_{};
    Taint worst_ = 0;
};

/// Some terms of one element. Of the taints that can heal, it has that of the term with the largest error.
class PartialSum {
public:
    void add(const Number& term) {
        total_.real += term.real;
        total_.truth = plus(total_.truth, term.truth);
        total_.taint = std::max(total_.taint, unless_healed(term.taint));
        if (!(std::fabs(term.error()) > worst_error_)) return;
        worst_error_ = std::fabs(term.error());
        worst_taint_ = term.taint;
    }
    Number number() const { return {total_.real, total_.truth, std::max(total_.taint, worst_taint_)}; }

private:
    Number total_;
    double worst_error_ = 0;
    Taint worst_taint_ = 0;
};

/// An element's many terms, as one operation on two or three numbers.
struct Summary {
    const Formula* formula = nullptr;
    std::array<Number, 3> operands;
};

FLAGSWEEP_LANE_LOOP void add_multiple(double factor, const double* __restrict row, double* __restrict sums,
                                      unsigned count) {
    constexpr unsigned group = 8;
    for (unsigned first = 0; first < count; first += group)
        for (unsigned column = 0; column < group; ++column)
            sums[first + column] += factor * row[first + column];
}

/// The numbers that go into one product of floats.
struct Inputs {
    const MatrixProduct& product;
    hopper::Partners partners;
    bool is_wide;
    Matrix a, b, c;

    Inputs(const Context& context, const TracedProduct& traced)
        : product(traced.held().product),
          partners(traced.held().partners_in(context, traced.real)),
          is_wide(product.d.element == MatrixElement::f64) {
        gather_floats(context, traced, traced.held().a, a);
        gather_floats(context, traced, traced.held().b, b);
        gather_floats(context, traced, traced.held().c, c);
    }

    Number number(const Matrix& matrix, unsigned cell) const {
        return {matrix.real.high[cell], matrix.truth.at(cell, is_wide), matrix.taints[cell]};
    }

    /// a * b + c of the real or of the true values, without the machine's rounding.
    void multiply(Plane Matrix::*plane, Plane& sums) const {
        const unsigned width = product.d.columns;
        std::copy_n((c.*plane).high.begin(), product.d.size(), sums.high.begin());
        if (is_wide) std::copy_n((c.*plane).low.begin(), product.d.size(), sums.low.begin());
        for (unsigned row = 0, in_a = 0; row < product.d.rows; ++row) {
            const unsigned first_column = product.column_of_b(row, 0);
            const unsigned in_d = row * width;
            for (unsigned k = 0; k < product.a.columns; ++k, ++in_a) {
                const unsigned in_b = partners[in_a] * product.b.columns + first_column;
                if (!is_wide)
                    add_multiple((a.*plane).high[in_a], &(b.*plane).high[in_b], &sums.high[in_d], width);
                for (unsigned column = 0; is_wide && column < width; ++column)
                    sums.set(in_d + column,
                             plus(sums.at(in_d + column, true),
                                  times((a.*plane).at(in_a, true), (b.*plane).at(in_b + column, true))));
            }
        }
    }

    /// The accumulator and the sum of the products. If those cancel among themselves, the terms of either
    /// sign instead; and if one is NaN, that one and the accumulator.
    Summary summary_of(unsigned cell) const {
        static constexpr Formula sum{
            .name = "mma", .arity = 2, .kind = Formula::Kind::sum, .pattern = "{} + {} on tensor cores"};
        const unsigned row = cell / product.d.columns;
        const unsigned column = product.column_of_b(row, cell % product.d.columns);
        const Number start = number(c, cell);
        PartialSum products;
        std::array<PartialSum, 2> by_sign;
        double magnitude = 0;
        for (unsigned in_a = row * product.a.columns; in_a < (row + 1) * product.a.columns; ++in_a) {
            const Number x = number(a, in_a);
            const Number y = number(b, partners[in_a] * product.b.columns + column);
            if (std::isnan(x.real * y.real)) return {find_formula("fma"), {x, y, start}};
            const Taint worse =
                std::fabs(x.error() * y.real) > std::fabs(y.error() * x.real) ? x.taint : y.taint;
            const Number term{x.real * y.real,
                              is_wide ? times(x.truth, y.truth) : DoubleDouble{x.truth.high * y.truth.high},
                              std::max({worse, unless_healed(x.taint), unless_healed(y.taint)})};
            products.add(term);
            by_sign[term.real < 0 ? 1 : 0].add(term);
            magnitude += std::fabs(term.real);
        }
        if (magnitude <=
                std::max(std::fabs(start.real), cancelling_ratio * std::fabs(products.number().real)) &&
            !std::isnan(products.number().real))
            return {&sum, {start, products.number()}};
        by_sign[start.real < 0 ? 1 : 0].add(start);
        return {&sum, {by_sign[0].number(), by_sign[1].number()}};
    }
};

void run_floats(Context& context, const TracedProduct& traced, Mask lanes) {
    require_whole_warp(context, traced.real, lanes);
    const Tracer& tracer = tracer_of(context);
    const Inputs in(context, traced);
    traced.real.run(context, traced.real, lanes);

    Plane truth, unrounded;
    in.multiply(&Matrix::truth, truth);
    const bool commits_rounding = tracer.rounding_line == traced.site.line;
    if (commits_rounding) in.multiply(&Matrix::real, unrounded);
    const Heritage heritage(in.product, in.a, in.b);
    const hopper::Fragment& fragment = in.product.d;
    for (unsigned item = 0; item < fragment.items(); ++item) {
        const Traced target = register_of(traced.held().d, item);
        const unsigned half = item % fragment.items_per_register();
        const Mask gauged = tracer.gauges_steps() ? lanes_to_gauge(context, lanes) : 0;
        Numbers out;
        load_reals(context, target, half, out.real);
        for (unsigned lane = 0; lane < warp_size; ++lane) {
            const unsigned cell = fragment.cells[item * warp_size + lane];
            Number result{out.real[lane], truth.at(cell, in.is_wide),
                          std::max(heritage.of(cell), unless_healed(in.c.taints[cell]))};
            const double own =
                commits_rounding ? Number{result.real, unrounded.at(cell, in.is_wide)}.error() : 0;
            if (own != 0 && std::isfinite(own)) result.truth = plus(result.truth, {own});
            const bool is_doubtful = mishap_of(result.taint) > Mishap::lost ||
                                     !std::isfinite(result.error()) || !result.is_within(tracer.limit());
            if (is_doubtful || has_lane(gauged, lane)) {
                const Summary summary = in.summary_of(cell);
                const Step step{*summary.formula, traced.site, target.type,
                                std::span(summary.operands).first(summary.formula->arity)};
                if (is_doubtful) judge_step(context, lane, step, result);
                if (has_lane(gauged, lane)) gauge_step(context, lane, step, result, 2, 0);
            }
            set_number(out, lane, result);
        }
        store_numbers(context, target, half, lanes, out);
    }
}

/// One instruction's products always fit an int, but the accumulator may wrap.
void run_integers(Context& context, const TracedProduct& traced, Mask lanes) {
    require_whole_warp(context, traced.real, lanes);
    const HeldProduct& held = traced.held();
    Matrix a, b;
    gather_byte_taints(context, traced.site, held.a, a);
    gather_byte_taints(context, traced.site, held.b, b);
    const Heritage heritage(held.product, a, b);
    constexpr std::size_t most_registers = 8;
    std::array<Lanes<u32>, most_registers> before;
    std::array<ShadowWord, most_registers> shadows;
    for (std::size_t item = 0; item < held.c.slots.size(); ++item) {
        before.at(item) = *context.at<Lanes<u32>>(held.c.slots[item]);
        shadows[item] = shadow_of(context, held.c.slots[item]);
    }
    traced.real.run(context, traced.real, lanes);

    const bool may_wrap = tracer_of(context).diagnoses() && !held.product.saturates;
    for (unsigned index = 0; index < held.product.d.size(); ++index) {
        const unsigned item = index / warp_size;
        const unsigned lane = index % warp_size;
        const Cell old = shadows[item].get(lane);
        const Taint inherited = std::max(old.taint(), heritage.of(held.product.d.cells[index]));
        const double start =
            old.piece(0).shape() == Shape::integer ? old.value : static_cast<s32>(before[item][lane]);
        const double products =
            static_cast<s32>(context.at<u32>(held.d.slots[item])[lane] - before[item][lane]);
        Cell made = Cell::of(Shape::none, unless_healed(inherited));
        if (may_wrap && (inherited != 0 || std::fabs(start + products) > INT32_MAX))
            made = integer_result(context, traced.site, lane, start + products, inherited,
                                  [&] { return fmt::format("{:.0f} + {:.0f}", start, products); });
        shadow_of(context, held.d.slots[item]).set(lane, made);
    }
}

}  // namespace matrix_products
}  // namespace

void trace_matrix_product(Instrumenter& in) {
    using namespace matrix_products;
    const std::size_t index = execute_matrix_instruction(in);
    Op& op = in.out().function().ops[index];
    TracedProduct traced{.real = op};
    const MatrixElement factor = traced.held().product.a.element;
    if (factor == MatrixElement::tf32)
        traced.tf32_inputs = in.float_site(precision_of(Type::tf32), "tf32 inputs");
    traced.site = hopper::is_float(factor) ? in.float_site(precision_of(register_of(traced.held().d, 0).type),
                                                           traced.tf32_inputs ? "accumulator" : "")
                                           : in.site();
    // The result may overwrite its operands, so the real op runs inside this one.
    const Op wrapper =
        hopper::is_float(factor) ? in.op_for<run_floats>(traced) : in.op_for<run_integers>(traced);
    op.run = wrapper.run;
    op.detail = wrapper.detail;
}

}  // namespace flagsweep::emulator::trace
