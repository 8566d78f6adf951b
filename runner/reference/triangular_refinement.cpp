#include <cmath>
#include <vector>

#include "base/parallel.hpp"
#include "reference/blis_calls.hpp"
#include "reference/triangular.hpp"

namespace flagsweep {
namespace {

/// Works down the diagonal a block at a time. The error of x_i is at most
/// (|residual_i| + sum over j < i of |L_ij| * error_j) / |L_ii|.
class RefinedSolver {
public:
    static constexpr std::size_t block_size = 256;

    explicit RefinedSolver(const TriangularSystem& system)
        : system_(system), high_(system.size()), low_(system.size()), error_(system.size()) {}

    /// All rows above `rows` are solved.
    void solve(IndexRange rows) {
        const std::vector<Estimate> right_sides = subtract_solved(rows);
        Panel diagonal;
        diagonal.load(system_.matrix, rows, rows);
        const auto residual = [&](std::size_t i) {
            Estimate result = right_sides[i];
            result.add(times_solution(diagonal.row(i).first(i + 1), rows.begin).negated());
            return result.normalised();
        };

        std::vector<double> step(rows.size());
        for (int pass = 0; pass < passes; ++pass) {
            for (std::size_t i = 0; i < rows.size(); ++i) step[i] = residual(i).high;
            Blis<double>::trsv(StridedMatrix<double>::of(diagonal.data(), rows.size(), rows.size()), false,
                               step.data());
            for (std::size_t i = 0; i < rows.size(); ++i) improve(rows.begin + i, step[i]);
        }
        for (std::size_t i = 0; i < rows.size(); ++i) {
            const Estimate left_over = residual(i);
            error_[rows.begin + i] =
                (std::fabs(left_over.high) + left_over.error) / std::fabs(diagonal.row(i)[i]) +
                underflow_allowance;
        }
    }

    Estimate unknown(std::size_t row) const { return {high_[row], low_[row], error_[row]}; }

private:
    static constexpr int passes = 3;  // the solution, and two corrections of up to 53 bits each

    void improve(std::size_t row, double step) {
        Estimate value = unknown(row);
        value.add(step);
        value = value.normalised();
        high_[row] = value.high;
        low_[row] = value.low;
    }

    /// The entries times the unknowns from `first` on, whose errors so far count toward the result's.
    Estimate times_solution(std::span<const double> entries, std::size_t first) const {
        Estimate sum = compensated_dot(entries, &high_[first]);
        sum.add(compensated_dot(entries, &low_[first]));
        for (std::size_t j = 0; j < entries.size(); ++j)
            sum.error += std::fabs(entries[j]) * error_[first + j];
        return sum;
    }

    std::vector<Estimate> subtract_solved(IndexRange rows) const {
        std::vector<Estimate> sides(rows.size());
        parallel_for(rows.size(), 16, [&](std::size_t begin, std::size_t end) {
            for (std::size_t i = begin; i < end; ++i)
                sides[i] = exact_element(*system_.right_side, system_.position(rows.begin + i));
            Panel panel;
            IndexRange{0, rows.begin}.for_each_part(1024, [&](IndexRange columns) {
                panel.load(system_.matrix, {rows.begin + begin, rows.begin + end}, columns);
                for (std::size_t i = begin; i < end; ++i)
                    sides[i].add(times_solution(panel.row(i - begin), columns.begin).negated());
            });
        });
        return sides;
    }

    const TriangularSystem& system_;
    std::vector<double> high_, low_, error_;
};

}  // namespace

bool solve_by_refinement(const TriangularSystem& system, Accuracy accuracy, TrueValues& into) {
    if (system.matrix.needs_remainders()) return false;
    RefinedSolver solver(system);
    for (std::size_t first = 0; first < system.size(); first += RefinedSolver::block_size) {
        const IndexRange rows{first, std::min(system.size(), first + RefinedSolver::block_size)};
        solver.solve(rows);
        for (std::size_t row = rows.begin; row < rows.end; ++row) {
            if (!accuracy.is_met_by(solver.unknown(row))) return false;
            store_true_value(into, system.position(row), solver.unknown(row));
        }
    }
    return true;
}

}  // namespace flagsweep
