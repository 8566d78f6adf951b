#pragma once

#include <list>
#include <memory>

#include "toolchain/job.hpp"

namespace flagsweep {

/// Orders that differ in their math flags alone, and what they can take from each other:
/// - If the source has nothing for a flag to act on, orders that differ only in it are one compilation.
/// - Equal PTX under the same --fmad needs `ptxas` once. NVRTC cannot resume from PTX, so an order stops
///   there only if its PTX is likely to be a sibling's, and is compiled in full if it is not.
/// Guesses decide only who waits for whom. A result is shared on proof.
class Family {
public:
    using Result = std::shared_ptr<const CompileResult>;

    enum class Step : std::uint8_t { wait, compile_to_ptx, compile };

    /// Equal for the orders of one family.
    static Digest key_of(const CompileJob& order);

    explicit Family(const CompileJob& order);

    /// What compiling under `flags` would give, if the results so far prove it.
    Result result_for(const MathFlags& flags) const;

    /// For an order that has no result yet. It asks again after each `finish`, if told to wait.
    Step begin(const MathFlags& flags);

    /// Ends a compilation that `begin` asked for. One that failed has no result.
    void finish(const MathFlags& flags, Step step, const Result& result);

private:
    struct Sibling {
        MathFlags flags;
        Step step = Step::compile;
        Result result;  // none while it runs
    };

    Result proven_equal(const MathFlags& flags, Step step) const;
    Step choose_step(const MathFlags& flags) const;

    FlagReach expected_;  // of the proof that a result will bring
    FlagReach likely_;
    bool makes_cubins_;
    bool has_result_ = false;
    bool has_failed_ = false;
    std::list<Sibling> siblings_;
};

}  // namespace flagsweep
