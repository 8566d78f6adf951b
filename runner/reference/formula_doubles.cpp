#include <array>
#include <utility>

#include "base/parallel.hpp"
#include "reference/estimate.hpp"
#include "reference/formula_bounds.hpp"
#include "reference/formula_passes.hpp"

namespace flagsweep {
namespace {

constexpr std::size_t formula_block_size = 256;
constexpr std::size_t formula_task_size = std::size_t{1} << 14;

/// By term; empty for all but reductions.
using BoundedReductions = std::vector<std::vector<Bounded>>;

/// Evaluates one term over `space`, a block at a time, on one thread.
class BlockEvaluator {
public:
    BlockEvaluator(const FormulaJob& job, const BoundedReductions& reduced, std::size_t root,
                   const Shape& space)
        : job_(job),
          reduced_(reduced),
          space_(space),
          order_(job.plan.terms_under(root)),
          slots_(root + 1),
          blocks_(order_.size()) {
        for (std::size_t slot = 0; slot < order_.size(); ++slot) {
            slots_[order_[slot]] = slot;
            const FormulaTerm& term = job.plan.terms[order_[slot]];
            if (term.kind == Kind::constant) blocks_[slot].fill(Bounded::of(term.constant));
        }
    }

    /// Calls visit(flat index, value) for each element in order.
    template <typename Visit>
    void for_each(std::size_t begin, std::size_t end, Visit visit) {
        for (std::size_t first = begin; first < end; first += formula_block_size) {
            const std::size_t count = std::min(formula_block_size, end - first);
            for (const std::size_t term : order_)
                evaluate(term, first, std::span(blocks_[slots_[term]]).first(count));
            for (std::size_t k = 0; k < count; ++k) visit(first + k, blocks_.back()[k]);
        }
    }

private:
    using Kind = FormulaTerm::Kind;

    /// The last operand stands in for those that the term lacks.
    const Bounded* operand(const FormulaTerm& term, std::size_t k) const {
        return blocks_[slots_[term.operands[std::min(k, term.operands.size() - 1)]]].data();
    }

    void evaluate(std::size_t id, std::size_t first, std::span<Bounded> into) const {
        const FormulaTerm& term = job_.plan.terms[id];
        switch (term.kind) {
            case Kind::constant: return;
            case Kind::operation:
                return apply_operator(term.op, operand(term, 0), operand(term, 1), operand(term, 2), into);
            case Kind::function: return call(term, into);
            case Kind::element: return gather(id, into);
            default: return broadcast(id, first, into);
        }
    }

    void call(const FormulaTerm& term, std::span<Bounded> into) const {
        const std::array in{operand(term, 0), operand(term, 1), operand(term, 2)};
        for (std::size_t k = 0; k < into.size(); ++k)
            into[k] = apply_function(*term.node->function, std::array{in[0][k], in[1][k], in[2][k]}.data());
    }

    /// Along the last axis a leaf is either contiguous or constant.
    void broadcast(std::size_t id, std::size_t first, std::span<Bounded> into) const {
        const Shape& shape = job_.plan.terms[id].shape;
        if (element_count(shape) == element_count(space_)) return load(id, first, into);
        const bool is_constant = shape.empty() || shape.back() == 1;
        while (!into.empty()) {
            const auto run = into.first(std::min(into.size(), space_.back() - first % space_.back()));
            load(id, broadcast_position(space_, shape, first), is_constant ? run.first(1) : run);
            if (is_constant) std::fill(run.begin() + 1, run.end(), run.front());
            first += run.size();
            into = into.subspan(run.size());
        }
    }

    void load(std::size_t id, std::size_t first, std::span<Bounded> into) const {
        const Kind kind = job_.plan.terms[id].kind;
        if (kind == Kind::reduction) {
            std::copy_n(&reduced_[id][first], into.size(), into.begin());
        } else if (kind == Kind::index) {
            for (std::size_t k = 0; k < into.size(); ++k) into[k] = {static_cast<double>(first + k), 0};
        } else {
            std::array<double, formula_block_size> values;
            job_.arrays[id]->widen(first, std::span(values).first(into.size()));
            const double exact_below = traits(job_.arrays[id]->type()).is_float ? NAN : 0x1p53;
            for (std::size_t k = 0; k < into.size(); ++k)
                into[k] = {values[k],
                           std::fabs(values[k]) >= exact_below ? unit_roundoff * std::fabs(values[k]) : 0};
        }
    }

    /// A bad index is left unknown: a condition may yet discard it, and the precise pass reports it if not.
    void gather(std::size_t id, std::span<Bounded> into) const {
        const FormulaTerm& term = job_.plan.terms[id];
        for (std::size_t k = 0; k < into.size(); ++k) {
            double position = 0;
            bool is_valid = true;
            for (std::size_t axis = 0; axis < term.operands.size(); ++axis) {
                const auto [index, error] = operand(term, axis)[k];
                const auto extent = static_cast<double>(term.buffer_shape[axis]);
                is_valid &= error == 0 && index >= 0 && index < extent && index == std::floor(index);
                position = position * extent + index;
            }
            into[k] = Bounded::unknown();
            if (is_valid) load(id, static_cast<std::size_t>(position), into.subspan(k, 1));
        }
    }

    const FormulaJob& job_;
    const BoundedReductions& reduced_;
    const Shape& space_;
    std::vector<std::size_t> order_;
    std::vector<std::size_t> slots_;  // by term: its place in `blocks_`
    std::vector<std::array<Bounded, formula_block_size>> blocks_;
};

/// Joins the elements of a run, or of a part of one.
class BoundedFold {
public:
    explicit BoundedFold(Operator op) : op_(op) {}

    void take(const Bounded& x) {
        if (op_ != Operator::add) {
            extreme_ = extreme_of(op_, extreme_, x);
        } else {
            sum_.add(x.value);
            sum_.error += x.error;
        }
    }

    Bounded result() const {
        if (op_ != Operator::add) return extreme_;
        const Estimate sum = sum_.normalised();
        const double error = sum.error + std::fabs(sum.low);
        return error < HUGE_VAL ? Bounded{sum.high, error} : Bounded::unknown();
    }

private:
    Operator op_;
    Estimate sum_;
    Bounded extreme_{NAN, 0};  // which any number replaces
};

std::vector<Bounded> reduce_in_doubles(const FormulaJob& job, const BoundedReductions& reduced,
                                       const FormulaTerm& reduction) {
    const std::size_t operand = reduction.operands.front();
    const Operator op = joining_operator(reduction);
    const RunSegments segments(reduction, formula_task_size);
    std::vector<Bounded> results(segments.count());
    parallel_for(segments.count(), segments.per_task(), [&](std::size_t segment, std::size_t end) {
        BoundedFold fold(op);
        std::size_t stop = segments.start(segment + 1);
        BlockEvaluator(job, reduced, operand, job.plan.terms[operand].shape)
            .for_each(segments.start(segment), segments.start(end), [&](std::size_t index, const Bounded& x) {
                fold.take(x);
                if (index + 1 < stop) return;
                results[segment++] = std::exchange(fold, BoundedFold(op)).result();
                stop = segments.start(segment + 1);
            });
    });
    const Bounded length{static_cast<double>(reduction.run_length), 0};
    const std::size_t runs = element_count(reduction.shape);
    for (std::size_t run = 0; run < runs; ++run) {
        BoundedFold fold(op);
        for (std::size_t k = 0; k < segments.per_run(); ++k) fold.take(results[run * segments.per_run() + k]);
        results[run] = fold.result();
        if (reduction.node->reduction == Reduction::mean)
            apply_operator(Operator::divide, &results[run], &length, nullptr, {&results[run], 1});
    }
    results.resize(runs);
    return results;
}

}  // namespace

ElementMask evaluate_in_doubles(const FormulaJob& job, int bits, std::span<double> high) {
    const auto& terms = job.plan.terms;
    BoundedReductions reduced(terms.size());
    for (std::size_t id = 0; id < terms.size(); ++id)
        if (terms[id].kind == FormulaTerm::Kind::reduction)
            reduced[id] = reduce_in_doubles(job, reduced, terms[id]);
    const double tolerance = std::ldexp(1.0, -bits);
    // An error this small is nothing beside the least f32, but f64 has numbers below it.
    const double negligible = bits < 53 ? 0x1p-900 : 0;
    ElementMask remaining(high.size());
    parallel_for(high.size(), formula_task_size, [&](std::size_t begin, std::size_t end) {
        BlockEvaluator(job, reduced, job.plan.root, job.plan.space)
            .for_each(begin, end, [&](std::size_t index, const Bounded& x) {
                high[index] = x.value;
                const bool is_close = x.error <= negligible ||
                                      (std::isfinite(x.value) && x.error <= tolerance * std::fabs(x.value));
                remaining[index] = is_close ? 0 : 1;
            });
    });
    return remaining;
}

}  // namespace flagsweep
