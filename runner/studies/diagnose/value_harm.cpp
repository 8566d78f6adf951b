#include <algorithm>

#include "studies/diagnose/experiments.hpp"
#include "toolchain/variant_options.hpp"

// The shadow shows what happened. Whether that is a bug also depends on what the user asks of the output.
namespace flagsweep {
namespace {

using Kind = Hazard::Kind;

bool meets_limit_on_error(const Row& row) {
    return row.error && row.tolerance && row.status == Status::ok &&
           !row.tolerance->limit.starts_with("diff_");
}

bool is_accepted(const Diagnosis& diagnosis, const Row& row) {
    if (diagnosis.is_loss_of_digits()) return meets_limit_on_error(row);
    // What such a shuffle reads is undefined, even if it comes out right today.
    if (diagnosis.cause == cause::shuffle_mask || !row.error || row.is_self_judged()) return false;
    return meets_limit_on_error(row) || (row.status == Status::ok && !is_gross(*row.error, *row.type));
}

/// A product that is fused on one side of a difference only leaves a residue, which is the flag's doing.
class OtherFusing {
public:
    OtherFusing(const DiagnosisContext& context, SecondOpinion& first) : context_(context), first_(first) {}

    bool mends(const Hazard& hazard) {
        if ((hazard.kind != Kind::nonfinite && hazard.kind != Kind::cancellation) ||
            context_.planned().kernel->files.front().compiler == Compiler::ptx)
            return false;
        MathFlags flags = first_.variant().flags;
        flags.fmad = !flags.fmad;
        if (!other_)
            other_.emplace(context_.runner.session(), context_.runner.device(), context_.planned(),
                           with_flags(first_.variant(), flags), 2 * first_.budget_s());
        return other_->coverage().blocks >= std::max<std::uint64_t>(first_.coverage().blocks, 1) &&
               std::ranges::count(other_->hazards(), hazard.output, &Hazard::output) == 0;
    }

private:
    const DiagnosisContext& context_;
    SecondOpinion& first_;
    std::optional<SecondOpinion> other_;
};

}  // namespace

Findings harm_to_values(const DiagnosisContext& context, SecondOpinion& opinion, bool has_symptom) {
    Findings findings;
    OtherFusing other_fusing(context, opinion);
    for (const Hazard& hazard : opinion.hazards()) {
        if (hazard.kind <= Kind::unset_variable) continue;
        // Whoever feeds a kernel NaNs is trying its special values.
        const bool is_of_range = hazard.kind == Kind::nonfinite || hazard.kind == Kind::underflow;
        if (is_of_range && context.runner.data().has_nan_input()) continue;
        const Diagnosis diagnosis = opinion.diagnosis_for(hazard);
        const auto row = std::ranges::find_if(context.rows, [&](const Row& each) {
            return (hazard.is_proven || has_symptom || each.status == Status::out_of_tolerance) &&
                   (hazard.output.empty() || hazard.output == each.output) && !each.has_bug() &&
                   !is_accepted(diagnosis, each);
        });
        if (row != context.rows.end() && !findings.contains(row->output) && !other_fusing.mends(hazard))
            findings.emplace(row->output, diagnosis);
    }
    return findings;
}

}  // namespace flagsweep
