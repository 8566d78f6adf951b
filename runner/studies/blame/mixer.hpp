#pragma once

#include <future>
#include <map>
#include <mutex>

#include "engine/session.hpp"
#include "studies/blame/listing.hpp"
#include "toolchain/fast_calls.hpp"

namespace flagsweep {

/// Builds programs in which some lines are as in the baseline and the rest as in the variant. Math calls
/// are chosen in the source, and all else in the PTX. Calls throw VariantFailure.
class Mixer {
public:
    /// Starts compiling. `survey` must come before all else.
    Mixer(const Case& planned, const Variant& variant, Session& session);

    /// Finds the sites at which the two sides differ.
    const Mix& survey();

    /// Those that the two sides compile differently.
    const std::vector<MathCall>& math_calls() const { return math_calls_; }
    /// The lines with an f32 division that is no reciprocal and follows the flags.
    const std::set<SourceLine>& dividing_lines() const { return dividing_lines_; }

    /// Starts a build that may be taken later.
    void expect(const Mix& mix);
    const Program& take(const Mix& mix);

private:
    CompileRequest request_for(std::size_t module, const MathFlags& flags, const Mix& mix) const;
    Listing compile_listing(std::size_t module, const Mix& mix) const;
    void survey_module(std::size_t module, std::set<SourceLine>& changed_by_calls);
    Program build(const Mix& mix) const;

    const Case& planned_;
    const Variant& variant_;
    FlagPair sides_;
    Builds& compilations_;
    bool runs_ptx_;  // so that nothing needs assembling
    std::vector<std::string> user_files_;
    std::vector<MathCall> math_calls_;
    Mix call_sites_;
    Mix sites_;
    std::set<SourceLine> dividing_lines_;
    /// Whether a second compilation must tell the source's explicit roundings from the flags'.
    bool needs_twin_;
    bool twin_matters_ = false;                          // as far as the survey has come
    std::map<Mix, std::shared_future<Program>> builds_;  // last, since unfinished ones read the rest
};

}  // namespace flagsweep
