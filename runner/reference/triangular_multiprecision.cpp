#include <algorithm>
#include <deque>

#include "base/parallel.hpp"
#include "reference/multiprecision.hpp"
#include "reference/triangular.hpp"

namespace flagsweep {
namespace {

/// Forward substitution at a fixed precision, with a running bound on each unknown's error.
class WideSolver {
public:
    WideSolver(const TriangularSystem& system, mpfr_prec_t bits) : system_(system), bits_(bits) {
        for (std::size_t row = 0; row < system.size(); ++row) {
            const Estimate side = exact_element(*system.right_side, system.position(row));
            unknowns_.emplace_back(bits).value.set(side.high, side.low);
        }
        IndexRange{0, system.size()}.for_each_part(block_size, [&](IndexRange rows) {
            parallel_for(rows.size(), 4, [&](std::size_t begin, std::size_t end) {
                for (std::size_t i = begin; i < end; ++i) eliminate(rows.begin + i, {0, rows.begin});
            });
            for (std::size_t row = rows.begin; row < rows.end; ++row) eliminate(row, {rows.begin, row + 1});
        });
    }

    /// How many more bits the worst unknown needs; 0 if all are accurate.
    long missing_bits(Accuracy accuracy) const {
        constexpr long below_every_double = -1100;
        long missing = 0;
        for (const Unknown& unknown : unknowns_) {
            if (!mpfr_regular_p(unknown.error.get())) continue;
            long allowed = below_every_double;
            if (mpfr_regular_p(unknown.value.get()))
                allowed = std::max(allowed, mpfr_get_exp(unknown.value.get()) - 1 - accuracy.bits());
            missing = std::max(missing, mpfr_get_exp(unknown.error.get()) - allowed);
        }
        return missing;
    }

    void move_to(TrueValues& into) {
        for (std::size_t row = 0; row < unknowns_.size(); ++row)
            store_true_value(into, system_.position(row), unknowns_[row].value.take_two_parts());
    }

private:
    static constexpr std::size_t block_size = 128;
    static constexpr mpfr_prec_t entry_bits = 64;
    static constexpr mpfr_prec_t error_bits = 32;

    struct Unknown {
        explicit Unknown(mpfr_prec_t bits) : value(bits) {}
        Multiprecision value;  // the right side, until the row is eliminated
        Multiprecision error{error_bits};
    };

    /// Subtracts the columns' terms from the row's right side; the diagonal's entry divides it.
    void eliminate(std::size_t row, IndexRange columns) {
        if (columns.size() == 0) return;
        Panel nearest, remainders;
        nearest.load(system_.matrix, {row, row + 1}, columns);
        remainders.load(system_.matrix, {row, row + 1}, columns, Panel::Part::remainder);
        Multiprecision entry(entry_bits), product(bits_ + entry_bits), term(error_bits);
        const mpfr_ptr value = unknowns_[row].value.get();
        const mpfr_ptr error = unknowns_[row].error.get();

        for (std::size_t j = 0; j < columns.size() && !mpfr_nan_p(value); ++j) {
            entry.set(nearest.data()[j], remainders.data()[j]);
            int rounded = 0;
            if (columns.begin + j == row) {
                rounded = mpfr_div(value, value, entry.get(), MPFR_RNDN);
                mpfr_div(error, error, entry.get(), MPFR_RNDA);
                mpfr_abs(error, error, MPFR_RNDU);
            } else {
                const Unknown& solved = unknowns_[columns.begin + j];
                mpfr_mul(product.get(), solved.value.get(), entry.get(), MPFR_RNDN);  // exact
                rounded = mpfr_sub(value, value, product.get(), MPFR_RNDN);
                mpfr_mul(term.get(), solved.error.get(), entry.get(), MPFR_RNDA);
                mpfr_abs(term.get(), term.get(), MPFR_RNDU);
                mpfr_add(error, error, term.get(), MPFR_RNDU);
            }
            if (rounded == 0) continue;
            mpfr_set_ui_2exp(term.get(), 1, mpfr_get_exp(value) - bits_, MPFR_RNDU);
            mpfr_add(error, error, term.get(), MPFR_RNDU);
        }
        if (!mpfr_number_p(value)) mpfr_set_zero(error, 1);
    }

    const TriangularSystem& system_;
    mpfr_prec_t bits_;
    std::deque<Unknown> unknowns_;
};

}  // namespace

long solve_in_multiprecision(const TriangularSystem& system, Accuracy accuracy, TrueValues& into) {
    for (long bits = 192;;) {
        WideSolver solver(system, bits);
        const long missing = solver.missing_bits(accuracy);
        if (missing == 0) {
            solver.move_to(into);
            return bits;
        }
        // An unknown with no correct bit understates what it lacks, hence the least growth.
        bits += std::max(missing + 64, bits / 2);
    }
}

}  // namespace flagsweep
