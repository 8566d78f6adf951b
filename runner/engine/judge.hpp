#pragma once

#include <filesystem>
#include <map>
#include <memory>

#include "engine/case.hpp"
#include "model/row.hpp"

namespace flagsweep {

/// All that follows from an output's bits.
struct Judgement {
    std::string result_id;
    std::optional<ErrorStatistics> error;
    std::optional<Difference> difference;
    std::optional<std::uint64_t> unlike_file;
    std::optional<NonFinite> nonfinite;  // where no independent reference would object to them
    std::uint64_t subnormals = 0;        // counted only in the baseline's f32 outputs
};

/// Compares one output of a case with its reference and with the baseline's.
struct Judge {
    std::shared_ptr<const TrueValues> truth;
    /// Why there is no truth, where the config asks for one.
    std::optional<VariantFailure> missing_truth;
    /// What to keep in mind about the truth.
    std::vector<std::string> notes;
    const Output* judged = nullptr;
    std::shared_ptr<const Array> initial;  // of an `inout` buffer
    std::shared_ptr<const Array> baseline;
    /// Where outputs are saved; empty if they are not.
    std::filesystem::path outputs_folder;

    Judgement judge(const Array& output) const;
};

std::filesystem::path saved_output_path(const std::filesystem::path& outputs_folder,
                                        const std::string& result_id);

/// Sets the row's use of its tolerance and its status, and gives each missed limit in words.
std::vector<std::string> apply_tolerance(Row& row, const Tolerance& tolerance);

}  // namespace flagsweep
