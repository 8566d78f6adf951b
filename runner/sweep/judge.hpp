#pragma once

#include <filesystem>
#include <map>
#include <memory>

#include "model/row.hpp"
#include "plan/case.hpp"

namespace flagsweep {

/// All that follows from an output's bits.
struct Judgement {
    std::string result_id;
    std::optional<ErrorStatistics> error;
    std::optional<Difference> difference;
};

/// Compares one output of a case with its reference and with the baseline's.
struct Judge {
    std::shared_ptr<const TrueValues> truth;
    /// Why there is no truth, where the config asks for one.
    std::optional<VariantFailure> missing_truth;
    std::optional<ElementTolerance> tolerance;
    std::optional<Array> baseline;
    /// Where outputs are saved; empty if they are not.
    std::filesystem::path outputs_folder;

    Judgement judge(const Array& output) const;
};

std::filesystem::path saved_output_path(const std::filesystem::path& outputs_folder,
                                        const std::string& result_id);

/// Each limit that the row misses, in words; none if it is within tolerance.
std::vector<std::string> missed_limits(const Row& row, const Tolerance& tolerance);

}  // namespace flagsweep
