#include "results/analysis/findings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "base/first_seen.hpp"
#include "base/text.hpp"
#include "results/analysis/finding_words.hpp"
#include "results/analysis/narrow_products.hpp"
#include "results/analysis/wording.hpp"

namespace flagsweep {
namespace {

/// Far more than rounding in this type usually adds up to.
double suspicious_error(const Row& row) {
    if (!row.type) return 0.01;
    if (row.type == ElementType::f32 || row.type == ElementType::f64)
        return row.type == ElementType::f32 ? 1e-4 : 1e-10;
    return std::ldexp(8.0, -traits(*row.type).precision);
}

bool is_wrong(const Row& row) {
    if (row.status == Status::out_of_tolerance) return true;
    // A tolerance says what is good enough.
    if (!row.error || row.failed() ||
        (row.is_judged() && !row.tolerance.value_or(ToleranceUse{}).limit.starts_with("diff_")))
        return false;
    if (row.type && !traits(*row.type).is_float) return row.error->max_abs_err >= 1;
    return shown_error(row) > suspicious_error(row);
}

auto size_of(const Finding& finding) {
    if (finding.effect) return harm_of(*finding.effect);
    return std::tuple(finding.row->status != Status::ok, false, shown_error(*finding.row).value_or(0));
}

class FindingList {
public:
    void add_output(const Rows& output_rows, std::span<const Attribution> attributions) {
        Rows variants;
        for (const Row* row : output_rows) {
            if (!row->is_library()) variants.push_back(row);
            if (!row->operations.empty()) programs_.emplace(row->code_id, row);
            if (row->failed()) failures_[{row->kernel, row->message}].push_back(row);
        }
        OutputEffects found = effects_in(output_rows, attributions);
        const bool varies = noise_limit(variants).has_value();
        bool is_variation_told = false;
        bool is_baseline_buggy = false;
        for (const Row* row : output_rows) {
            for (const Diagnosis& diagnosis : row->diagnoses) {
                Finding finding = diagnosis_finding(*row, diagnosis);
                if (row == found.anchor && diagnosis.is_bug() && !std::exchange(is_baseline_buggy, true))
                    finding.covered = found.like_baseline;
                if (varies && (diagnosis.is_variation() || diagnosis.cause == cause::race) &&
                    !std::exchange(is_variation_told, true))
                    weigh_variation(variants, found.within_noise, finding);
                add(std::move(finding));
            }
        }
        if (varies && !is_variation_told) {
            const Row& row = **std::ranges::find(variants, std::optional(false), &Row::deterministic);
            Finding finding{Harm::variation, &row, "variation",
                            fmt::format("{}: {} varies from run to run", row.case_name, row.output)};
            weigh_variation(variants, found.within_noise, finding);
            add(std::move(finding));
        }
        if (found.anchor != nullptr && !is_baseline_buggy)
            add_own_faults(*found.anchor, found.anchor == variants.front(), found.like_baseline);
        for (Effect& effect : found.effects) {
            const bool crosses = std::get<0>(harm_of(effect));
            Finding finding{.harm = crosses ? Harm::crosses_tolerance : Harm::change,
                            .row = effect.to,
                            .cause = effect.flag,
                            .covered = std::move(effect.covered)};
            finding.effect = std::move(effect);
            add(std::move(finding));
        }
    }

    std::vector<Finding> finish() {
        for (std::size_t index = 0; index < findings_.size(); ++index) {
            Finding& finding = findings_[index];
            if (const auto& effect = finding.effect)
                word_effect(programs_[effect->from->code_id], programs_[effect->to->code_id], finding);
            std::erase(finding.details, "");
            std::vector<std::string> others = outputs_[index].names();
            std::erase(others, finding.row->output);
            if (!others.empty())
                finding.details.push_back(fmt::format("It shows in {} too.", listed(others)));
        }
        for (const auto& [key, alike] : failures_) {
            // A crash that has a diagnosis is told there.
            const auto told = std::ranges::find(findings_, alike.front(), &Finding::row);
            if (told != findings_.end() && told->harm == Harm::bug && alike.front()->status == Status::crash)
                told->covered.insert(told->covered.end(), alike.begin(), alike.end());
            else
                findings_.push_back(failure_finding(alike));
        }
        std::ranges::stable_sort(findings_, [](const Finding& first, const Finding& second) {
            return first.harm != second.harm ? first.harm < second.harm : size_of(first) > size_of(second);
        });
        return std::move(findings_);
    }

private:
    void add_own_faults(const Row& row, bool is_baseline, const Rows& alike) {
        const bool has_own_nans = row.nonfinite && nonfinite_mismatches_in(row, default_metric) == 0;
        const bool nans_tell_all = has_own_nans && row.nonfinite->nans > 0 && row.is_self_judged();
        if (has_own_nans) add(nonfinite_finding(row), nans_tell_all ? alike : Rows{});
        if (!is_wrong(row) || nans_tell_all) return;
        Finding finding = wrong_result_finding(row, is_baseline);
        if (const auto program = programs_.find(row.code_id); program != programs_.end())
            weigh_narrow_products(program->second, finding);
        add(std::move(finding), alike);
    }

    /// One for each kernel and cause: the worst stands for the others.
    void add(Finding finding, const Rows& also_covered = {}) {
        const auto [place, is_new] =
            places_.try_emplace({finding.row->kernel, finding.cause}, findings_.size());
        if (is_new) outputs_.emplace_back();
        outputs_[place->second].index_of(finding.row->output);
        finding.covered.insert(finding.covered.end(), also_covered.begin(), also_covered.end());
        if (is_new) return findings_.push_back(std::move(finding));
        Finding& held = findings_[place->second];
        if (finding.harm != held.harm ? finding.harm < held.harm : size_of(finding) > size_of(held)) {
            std::swap(finding, held);
            std::swap(finding.covered, held.covered);
        }
        held.covered.insert(held.covered.end(), finding.covered.begin(), finding.covered.end());
    }

    std::vector<Finding> findings_;
    std::vector<FirstSeen> outputs_;  // for each finding
    std::map<std::pair<std::string_view, std::string>, std::size_t> places_;
    std::map<std::pair<std::string_view, std::string_view>, Rows> failures_;
    std::unordered_map<std::string_view, const Row*> programs_;  // the row that has a program's instructions
};

}  // namespace

std::vector<Finding> findings_of(const std::vector<Rows>& outputs,
                                 const std::vector<Attribution>& attributions) {
    FindingList list;
    auto next = attributions.begin();
    for (const Rows& output_rows : outputs) {
        const auto end = std::find_if(next, attributions.end(), [&](const Attribution& item) {
            return item.baseline->output != output_rows.front()->output ||
                   item.baseline->case_name != output_rows.front()->case_name;
        });
        list.add_output(output_rows, {std::exchange(next, end), end});
    }
    return list.finish();
}

}  // namespace flagsweep
