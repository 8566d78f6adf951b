#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <algorithm>
#include <cmath>

#include "results/analysis/analysis.hpp"

namespace flagsweep {
namespace {

/// A kernel in which each flag, and one pair of flags, moves the result by some amount or not at all.
struct Model {
    std::array<double, 6> sizes{};
    unsigned pair = 0;
    double spread = 0;
    double limit = 0;

    static Model random() {
        Model model{.pair = *rc::gen::inRange(0U, 32U),
                    .spread = *rc::gen::element(0.0, 0.0, 1e-7),
                    .limit = *rc::gen::element(1e-9, 3e-7, 1e-5, 1.0)};
        for (double& size : model.sizes) size = *rc::gen::element(0.0, 0.0, 1e-7, 2e-7, 1e-4, 0.5);
        return model;
    }

    Row row(unsigned bits, unsigned baseline) const {
        MathFlags flags;
        for (int k = 0; k < 5; ++k) flags.*math_flags[k].member ^= (bits >> k & 1) != 0;
        const auto active = [&](unsigned of, int k) {
            return sizes[k] > 0 && (k < 5 ? (of >> k & 1) != 0 : (of & pair) == pair);
        };
        std::string result = spread > 0 ? std::to_string(bits) : "r";
        double error = 1e-8;
        double distance = bits == baseline ? 0 : spread;
        for (int k = 0; k < 6; ++k) {
            result += active(bits, k) ? '1' : '0';
            error += active(bits, k) ? sizes[k] : 0;
            distance += active(bits, k) != active(baseline, k) ? sizes[k] : 0;
        }
        Row row{.kernel = "k",
                .case_name = "k",
                .output = "y",
                .variant = "v" + std::to_string(bits),
                .flags = flags};
        if (*rc::gen::inRange(0, 12) == 1) {
            row.status = Status::crash;
            return row;
        }
        row.status = error > limit ? Status::out_of_tolerance : Status::ok;
        row.code_id = row.variant;
        row.result_id = result;
        row.deterministic = spread == 0;
        if (spread > 0) row.spread = spread;
        row.error = ErrorStatistics{.rel_l2_err = error};
        row.difference = Difference{.count = distance > 0 ? 1U : 0U,
                                    .max_ulp = distance,
                                    .rel_l2_err = distance,
                                    .max_abs_err = distance};
        row.has_tolerance = true;
        row.tolerance = ToleranceUse{error / limit, "rel_l2_err", limit};
        return row;
    }
};

TEST(Findings, CoverEveryVariantThatFailsOrDiffersWhicheverWereSwept) {
    EXPECT_TRUE(rc::check([] {
        for (int trial = 0; trial < 20; ++trial) {
            const Model model = Model::random();
            const auto swept = *rc::gen::resize(
                100,
                rc::gen::unique<std::vector<unsigned>>(*rc::gen::inRange(1, 17), rc::gen::inRange(0U, 32U)));
            std::vector<Row> rows;
            rows.reserve(swept.size());
            for (const unsigned bits : swept) rows.push_back(model.row(bits, swept.front()));
            Rows pointers;
            for (Row& row : rows) {
                if (rows.front().failed()) row.difference.reset();
                pointers.push_back(&row);
            }
            const Analysis analysis = analyse(pointers);
            RC_ASSERT(std::ranges::is_sorted(analysis.findings, {}, &Finding::harm));
            for (const Row& row : rows) {
                if (row.status == Status::ok && !row.differs()) continue;
                const auto finding = std::ranges::find_if(analysis.findings, [&](const Finding& each) {
                    return std::ranges::count(each.covered, &row) > 0;
                });
                RC_ASSERT(finding != analysis.findings.end());
                RC_ASSERT(!finding->headline.empty());
                // A mild finding must not stand for a harmful variant.
                if (!finding->effect) continue;
                RC_ASSERT(distance_of(row) <= 4 * distance_of(*finding->row));
                RC_ASSERT(row.status == Status::ok || finding->row->status == Status::out_of_tolerance);
            }
        }
    }));
}

}  // namespace
}  // namespace flagsweep
