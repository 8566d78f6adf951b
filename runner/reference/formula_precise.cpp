#include <array>
#include <cmath>

#include "base/parallel.hpp"
#include "data/elements.hpp"
#include "expr/scalar.hpp"
#include "reference/formula_passes.hpp"

namespace flagsweep {
namespace {

constexpr std::size_t precise_task_size = 1024;

/// One reduction's results. Pages that hold none of the wanted ones are never touched.
struct PreciseRuns {
    ElementMask wanted;
    MappedMemory memory;

    Real& at(std::size_t run) { return reinterpret_cast<Real*>(memory.bytes().data())[run]; }
    const Real& at(std::size_t run) const {
        return reinterpret_cast<const Real*>(memory.bytes().data())[run];
    }
};

/// Evaluates one term at single elements of `space`, on one thread. A branch not taken is not evaluated.
class ElementEvaluator {
public:
    ElementEvaluator(const FormulaJob& job, const std::vector<PreciseRuns>& reduced, std::size_t root,
                     const Shape& space)
        : job_(job),
          reduced_(reduced),
          root_(root),
          space_(space),
          values_(root + 1),
          computed_at_(root + 1, SIZE_MAX) {}

    const Real& at(std::size_t flat) {
        flat_ = flat;
        return value(root_);
    }

private:
    using Kind = FormulaTerm::Kind;

    const Real& value(std::size_t id) {
        if (computed_at_[id] != flat_) values_[id] = compute(id);
        computed_at_[id] = flat_;
        return values_[id];
    }

    Real compute(std::size_t id) {
        const FormulaTerm& term = job_.plan.terms[id];
        switch (term.kind) {
            case Kind::constant: return term.constant;
            case Kind::index: return Real(static_cast<double>(position_in(term)));
            case Kind::buffer: return load(id, position_in(term));
            case Kind::element: return load(id, indexed_position(term));
            case Kind::reduction: return reduced_[id].at(position_in(term));
            case Kind::function: return term.node->function->precise(operands_of(term).data());
            default: return operate(term);
        }
    }

    std::size_t position_in(const FormulaTerm& term) const {
        return broadcast_position(space_, term.shape, flat_);
    }

    std::size_t indexed_position(const FormulaTerm& term) {
        std::size_t position = 0;
        for (std::size_t axis = 0; axis < term.operands.size(); ++axis)
            position = position * term.buffer_shape[axis] +
                       checked_index(job_.expression, term, axis, value(term.operands[axis]));
        return position;
    }

    Real load(std::size_t id, std::size_t position) const {
        const Array& array = *job_.arrays[id];
        const long double wide =
            load_element(array.type(), &array.bytes()[position * traits(array.type()).bytes]);
        const auto narrow = static_cast<double>(wide);
        return narrow == wide ? Real(narrow) : Real(wide);  // MPFR takes a double much faster
    }

    std::array<Real, 3> operands_of(const FormulaTerm& term) {
        const auto operand = [&](std::size_t k) {
            return value(term.operands[std::min(k, term.operands.size() - 1)]);
        };
        return {operand(0), operand(1), operand(2)};
    }

    Real operate(const FormulaTerm& term) {
        const auto holds = [&](std::size_t k) { return !value(term.operands[k]).is_zero(); };
        if (term.op == Operator::choose) return value(term.operands[holds(0) ? 1 : 2]);
        if (term.op == Operator::logical_and) return Real(holds(0) && holds(1) ? 1.0 : 0.0);
        if (term.op == Operator::logical_or) return Real(holds(0) || holds(1) ? 1.0 : 0.0);
        const Real result = apply_operator(term.op, operands_of(term).data());
        if (needs_integers(term.op) && result.is_nan()) throw bits_error(job_.expression, *term.node);
        return result;
    }

    const FormulaJob& job_;
    const std::vector<PreciseRuns>& reduced_;
    std::size_t root_;
    const Shape& space_;
    std::size_t flat_ = 0;
    std::vector<Real> values_;
    std::vector<std::size_t> computed_at_;
};

/// Marks the runs that `root` reads in its marked stretches of `space`, each `stretch` elements long.
void want_runs_under(const FormulaPlan& plan, std::size_t root, const Shape& space, const ElementMask& marked,
                     std::size_t stretch, std::vector<PreciseRuns>& reduced) {
    const bool wants_all = std::find(marked.begin(), marked.end(), 0) == marked.end();
    for (const std::size_t id : plan.terms_under(root)) {
        if (plan.terms[id].kind != FormulaTerm::Kind::reduction) continue;
        ElementMask& wanted = reduced[id].wanted;
        wanted.resize(element_count(plan.terms[id].shape));
        if (wants_all) std::fill(wanted.begin(), wanted.end(), 1);
        for (std::size_t k = 0; !wants_all && k < marked.size(); ++k)
            for (std::size_t flat = k * stretch; marked[k] != 0 && flat < (k + 1) * stretch; ++flat)
                wanted[broadcast_position(space, plan.terms[id].shape, flat)] = 1;
    }
}

void reduce_precisely(const FormulaJob& job, std::size_t id, std::vector<PreciseRuns>& reduced) {
    const FormulaTerm& reduction = job.plan.terms[id];
    const std::size_t operand = reduction.operands.front();
    const RunSegments segments(reduction, precise_task_size);
    const auto join = [op = joining_operator(reduction)](const Real& a, const Real& b) {
        return apply_operator(op, std::array{a, b}.data());
    };
    PreciseRuns& runs = reduced[id];
    runs.memory = MappedMemory(segments.count() * sizeof(Real));
    parallel_for(segments.count(), segments.per_task(), [&](std::size_t begin, std::size_t end) {
        ElementEvaluator evaluator(job, reduced, operand, job.plan.terms[operand].shape);
        for (std::size_t segment = begin; segment < end; ++segment) {
            if (runs.wanted[segment / segments.per_run()] == 0) continue;
            Real joined = evaluator.at(segments.start(segment));
            const std::size_t stop = segments.start(segment + 1);
            for (std::size_t flat = segments.start(segment) + 1; flat < stop; ++flat)
                joined = join(joined, evaluator.at(flat));
            runs.at(segment) = joined;
        }
    });
    const Real length(static_cast<double>(reduction.run_length));
    for (std::size_t run = 0; run < runs.wanted.size(); ++run) {
        if (runs.wanted[run] == 0) continue;
        Real joined = runs.at(run * segments.per_run());
        for (std::size_t k = 1; k < segments.per_run(); ++k)
            joined = join(joined, runs.at(run * segments.per_run() + k));
        runs.at(run) = reduction.node->reduction == Reduction::mean ? joined / length : joined;
    }
}

}  // namespace

void evaluate_precisely(const FormulaJob& job, const ElementMask& wanted, std::span<double> high,
                        std::span<double> low) {
    if (std::find(wanted.begin(), wanted.end(), 1) == wanted.end()) return;
    const FormulaPlan& plan = job.plan;
    std::vector<PreciseRuns> reduced(plan.terms.size());
    want_runs_under(plan, plan.root, plan.space, wanted, 1, reduced);
    for (std::size_t id = plan.terms.size(); id-- > 0;) {
        if (reduced[id].wanted.empty()) continue;
        const std::size_t operand = plan.terms[id].operands.front();
        want_runs_under(plan, operand, plan.terms[operand].shape, reduced[id].wanted,
                        plan.terms[id].run_length, reduced);
    }
    for (std::size_t id = 0; id < plan.terms.size(); ++id)
        if (!reduced[id].wanted.empty()) reduce_precisely(job, id, reduced);
    parallel_for(wanted.size(), precise_task_size, [&](std::size_t begin, std::size_t end) {
        ElementEvaluator evaluator(job, reduced, plan.root, plan.space);
        for (std::size_t flat = begin; flat < end; ++flat) {
            if (wanted[flat] == 0) continue;
            const Real& value = evaluator.at(flat);
            high[flat] = value.to_double();
            if (!low.empty() && std::isfinite(high[flat])) low[flat] = (value - Real(high[flat])).to_double();
        }
    });
}

}  // namespace flagsweep
