#pragma once

#include <map>
#include <memory>
#include <shared_mutex>

#include "base/time_limit.hpp"
#include "data/survey.hpp"
#include "engine/case.hpp"
#include "engine/device.hpp"
#include "engine/shared_value.hpp"
#include "model/run_settings.hpp"
#include "reference/blas.hpp"
#include "toolchain/pool.hpp"

namespace flagsweep {

/// Of inputs and references that are made ahead of their case.
inline constexpr std::uint64_t most_bytes_ahead = std::uint64_t{1} << 30;

/// What the cases of a sweep share on the host.
struct HostStore {
    RunSettings settings;
    CompilePool& pool;
    /// Heavy work shares it. A library that is timed on the host takes it alone.
    std::shared_mutex processor;
    SharedValues<Array> arrays;
    SharedValues<Survey> surveys;
    SharedValues<TrueValues> references;
    SharedValues<HostResult> libraries;
};

/// One case's inputs, true results and host library results. Each is made when it is first asked for, by
/// any thread, and lives while a CaseData that needs it does.
class CaseData {
public:
    /// Makes nothing yet.
    CaseData(HostStore& store, const Case& planned);

    /// The inputs and references, ahead of their use. A failure is left for that use to meet and report.
    void make_all(const std::stop_token& abandon) const;

    /// `stored_as` is the case, or a copy with other layouts.
    DeviceSetup setup(const Case& stored_as, bool promote) const;
    std::shared_ptr<const Array> input(std::size_t buffer, bool promote = false) const;
    BlasOperands operands(const Output& output) const;
    const Survey& survey(std::size_t buffer) const;
    bool has_nan_input() const;

    /// These throw VariantFailure past `reference_timeout_s`.
    std::shared_ptr<const TrueValues> reference(std::size_t output,
                                                const std::stop_token& abandon = {}) const;
    const HostResult& library_result(const std::string& library) const;

private:
    struct Input {
        std::shared_ptr<SharedValue<Array>> logical;
        std::shared_ptr<SharedValue<Array>> promoted;
        std::shared_ptr<SharedValue<Survey>> survey;
    };

    TimeLimit time_limit(const std::string& what, const std::stop_token& abandon) const;

    HostStore& store_;
    const Case& planned_;
    std::vector<Input> inputs_;  // by buffer; empty for one that is no input
    std::map<std::size_t, std::shared_ptr<SharedValue<TrueValues>>> references_;  // by output
    std::map<std::string, std::shared_ptr<SharedValue<HostResult>>> libraries_;
};

/// Equal for cases with the same inputs, which are best run one after another.
Digest inputs_identity(const Case& planned);

/// An exact result, of any type, as a reference.
TrueValues true_values_of(const Array& exact, std::string description);

}  // namespace flagsweep
