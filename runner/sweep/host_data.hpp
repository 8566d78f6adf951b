#pragma once

#include <map>
#include <memory>

#include "data/survey.hpp"
#include "plan/case.hpp"
#include "reference/blas.hpp"
#include "sweep/device.hpp"

namespace flagsweep {

/// Inputs, true results and the host's library results. What the next case needs too is not made again.
class HostData {
public:
    explicit HostData(std::uint64_t seed) : seed_(seed) {}

    /// Frees what the case does not need, and makes its inputs.
    void prepare(const Case& planned);

    /// The rest is for the case last prepared.
    DeviceSetup setup(const Case& planned, bool promote) const;
    std::shared_ptr<const TrueValues> reference(const Case& planned, const ReferencePlan& plan);
    BlasOperands operands(const Case& planned, const ReferencePlan& plan) const;
    const Survey& survey(const BufferPlan& input);
    bool has_library_result(const Case& planned, const std::string& library) const;
    const HostResult& library_result(const Case& planned, const std::string& library, int determinism_runs);

private:
    const Array* input(const Case& planned, std::size_t buffer) const;

    std::uint64_t seed_;
    std::map<Digest, std::shared_ptr<const Array>> inputs_;
    std::map<Digest, Survey> surveys_;
    std::map<Digest, std::shared_ptr<const TrueValues>> references_;
    std::map<std::pair<Digest, std::string>, HostResult> library_results_;
};

/// Equal for cases with the same inputs, which are best run one after another.
Digest inputs_identity(const Case& planned);

/// An exact result, of any type, as a reference.
TrueValues true_values_of(Array exact, std::string description);

}  // namespace flagsweep
