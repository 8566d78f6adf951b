#pragma once

#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "base/status.hpp"
#include "cases/toml/init/launch_site.hpp"
#include "model/workload.hpp"
#include "toolchain/compiler.hpp"
#include "toolchain/signature.hpp"

namespace flagsweep {

using NamedValues = std::vector<std::pair<std::string, std::string>>;

/// A parameter, a field of a struct, or a variable that the host would fill.
struct SurveyedValue {
    std::string name;
    CppType type;
    /// The template parameter or macro that its elements are declared as, if any.
    std::string type_axis;
    Role role = Role::in;
    std::vector<SurveyedValue> fields;
    std::string literal;  // what the file's own launch passes, if that is a constant
};

/// What a config must say about a kernel, from its source and the compiler's answers.
struct KernelSurvey {
    std::string name;
    std::string entry;  // with template parameters by name

    NamedValues template_values;
    NamedValues defines;
    std::vector<SurveyedValue> parameters;
    std::vector<SurveyedValue> symbols;
    int block_dimensions = 1;
    int grid_dimensions = 1;
    /// Whether threads are numbered along one axis across all blocks, and not, say, a block to a row.
    bool is_flat = true;
    int most_threads = 0;  // from __launch_bounds__; 0 if it has none
    bool has_dynamic_shared = false;
    LaunchSite site;
    /// Why `promote` cannot be its reference. Empty if it can.
    std::string promotion_obstacle;
    /// The narrow types that a PyTorch extension also runs it with.
    std::vector<std::string> dispatched_types;
};

struct SurveyOutcome {
    std::string entry;
    std::string scalar_type;  // one of the kernel's `dispatched_types`, or empty
    std::variant<KernelSurvey, VariantFailure> result;
};

/// Of `entry`, or of every kernel if that is empty, each followed by its dispatched types. Guesses the macros
/// and template arguments that a kernel needs. Throws VariantFailure if the kernels cannot be listed.
std::vector<SurveyOutcome> survey_kernels(const SourceSnapshot& source, const std::string& entry);

}  // namespace flagsweep
