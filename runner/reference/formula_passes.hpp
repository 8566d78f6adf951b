#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "reference/formula_plan.hpp"

// A formula is evaluated twice over: everywhere in doubles with an error bound, and then in 256 bits
// wherever that bound is too wide.
namespace flagsweep {

struct FormulaJob {
    const Expression& expression;
    FormulaPlan plan;
    std::vector<const Array*> arrays;  // by term: what a buffer or an element reads
};

/// One byte an element: 1 where it is still to be computed.
using ElementMask = std::vector<std::uint8_t>;

/// Fills `high` wherever its relative error is proven below 2^-bits, and marks the rest.
ElementMask evaluate_in_doubles(const FormulaJob& job, int bits, std::span<double> high);

/// Fills the marked elements of `high` and, unless it is empty, of `low`.
void evaluate_precisely(const FormulaJob& job, const ElementMask& wanted, std::span<double> high,
                        std::span<double> low);

/// A reduction's runs cut into segments, so that one long run keeps all threads busy. The cuts do not depend
/// on the thread count, and so neither does the result.
class RunSegments {
public:
    RunSegments(const FormulaTerm& reduction, std::size_t longest)
        : run_length_(reduction.run_length),
          length_(std::min(run_length_, longest)),
          per_run_((run_length_ + length_ - 1) / length_),
          count_(element_count(reduction.shape) * per_run_),
          per_task_(longest / length_) {}

    std::size_t count() const { return count_; }
    std::size_t per_run() const { return per_run_; }
    std::size_t per_task() const { return per_task_; }
    /// The segment's first element of the operand; it ends where the next starts.
    std::size_t start(std::size_t segment) const {
        return per_run_ == 1 ? segment * run_length_
                             : segment / per_run_ * run_length_ + segment % per_run_ * length_;
    }

private:
    std::size_t run_length_;
    std::size_t length_;
    std::size_t per_run_;
    std::size_t count_;
    std::size_t per_task_;
};

inline bool is_summing(const FormulaTerm& reduction) {
    return reduction.node->reduction == Reduction::sum || reduction.node->reduction == Reduction::mean;
}

/// What joins two elements of a run.
inline Operator joining_operator(const FormulaTerm& reduction) {
    if (is_summing(reduction)) return Operator::add;
    return reduction.node->reduction == Reduction::minimum ? Operator::minimum : Operator::maximum;
}

}  // namespace flagsweep
