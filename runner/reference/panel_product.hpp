#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "reference/estimate.hpp"
#include "reference/panel.hpp"

namespace flagsweep {

/// Multiplies every row of one panel by every row of another in BLIS, and bounds each result's error.
class PanelProduct {
public:
    /// The slices' width and the error bounds rest on this.
    static constexpr std::size_t max_depth = 256;

    /// Plain f64 serves where no input is f64; `sliced` reaches about twice its precision.
    explicit PanelProduct(bool sliced) : sliced_(sliced) {}

    /// `sums` is left.rows() x right.rows(), row-major.
    void add_to(std::span<Estimate> sums, const Panel& left, const Panel& right);

private:
    /// The product of rows a and b errs by at most a.size * b.rounding + a.rounding * b.size.
    struct RowBound {
        double size = 0;
        double rounding = 0;
    };

    /// A panel is first + after_first, and after_first is second + after_second.
    struct Operand {
        Panel first, after_first, second, after_second;
        std::vector<RowBound> bounds;

        void measure(const Panel& whole);
        void slice(const Panel& whole);
    };

    void multiply(const Panel& left, const Panel& right, double beta);
    void add_results(std::span<Estimate> sums) const;

    bool sliced_;
    Operand left_, right_;
    std::vector<double> results_;
};

}  // namespace flagsweep
