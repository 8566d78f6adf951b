#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/errors.hpp"
#include "expr/expression.hpp"
#include "model/blas.hpp"
#include "model/compiler_kind.hpp"
#include "model/framework.hpp"
#include "model/run_settings.hpp"
#include "model/workload.hpp"

namespace flagsweep {

/// Text from the config, and where it stands.
struct Text {
    std::string value;
    SourcePosition position;
};

/// A param, define or flag. Values are text as C would spell them: `16`, `1.0`, `true`, `float`.
struct Axis {
    Text name;
    std::vector<Text> values;
};

/// A product of flags, or a list of option lines.
struct VariantChoice {
    std::vector<Axis> flags;
    std::vector<Text> lines;
};

struct ToleranceConfig {
    std::vector<std::pair<Text, Expression>> limits;  // by column, or `atol` and `rtol`
    std::optional<SourcePosition> deterministic;      // where it is asked for
};

/// A pointer among a buffer's bytes.
struct StoredPointer {
    Expression at;
    Text to;
    std::optional<Expression> offset;
};

struct Argument {
    Text name;
    Text type;                      // empty for a struct
    std::vector<Expression> value;  // a scalar: one for each lane
    std::vector<Argument> fields;   // a struct
    Role role = Role::in;           // the rest: a buffer
    std::vector<Expression> shape;
    std::vector<Expression> init;  // an axis
    std::vector<Expression> values;
    std::vector<std::size_t> values_shape;
    std::optional<Text> file;
    bool column_major = false;
    std::optional<Expression> leading_dimension;
    std::string symbol;
    std::optional<ToleranceConfig> tolerance;  // an output's own
    std::vector<Expression> range;             // of an input or a scalar, for a search: low and high

    std::optional<Text> source;      // the file that has the symbol, if not the kernel's
    std::vector<Argument> members;   // the fields of an array of structs, named "p.x"
    std::optional<Expression> at;    // of a field, in its struct
    std::optional<Expression> size;  // of a struct
    std::vector<StoredPointer> pointers;
    std::optional<Text> recorded;
    bool is_null = false;  // the rest: a pointer. With a shape, it is a view of what it points to
    std::optional<Text> points_to;
    std::optional<Expression> offset;

    bool is_struct() const { return !fields.empty(); }
    bool is_scalar() const { return !value.empty(); }
    bool is_pointer() const { return is_null || points_to; }
    bool is_buffer() const { return !is_struct() && !is_scalar() && !is_pointer(); }
};

struct CopyConfig {
    Text from;
    Text to;
    std::optional<Expression> from_offset, to_offset, bytes, rows, from_pitch, to_pitch;
};

struct LaunchConfig {
    Text entry;
    std::vector<Expression> grid;
    std::vector<Expression> block;
    std::optional<Expression> dynamic_shared_bytes;
    std::vector<Axis> defines;                   // one value each
    std::optional<std::vector<Text>> arguments;  // absent: all of the kernel's
    std::optional<Text> source;                  // absent: the kernel's
    std::optional<CopyConfig> copy;              // in place of all the rest
};

struct ReferenceConfig {
    enum class Form : std::uint8_t { blas, formula, file, promote, shadow };

    Form form = Form::promote;
    SourcePosition position;
    Text output;  // empty for `promote` and `shadow`
    std::optional<Expression> formula;
    Text file;
    BlasProblem blas;  // all but its sizes and factors
    Text first;
    std::optional<Text> second;
    std::optional<Expression> alpha;
    std::optional<Expression> beta;
};

struct KernelConfig {
    Text name;
    std::optional<Text> source;
    Compiler compiler = Compiler::nvrtc;
    /// With Compiler::ptx, options and the file that was made with them. `source` is the first file.
    std::vector<std::pair<Text, Text>> given_ptx;
    std::optional<Text> study_ptx;
    std::vector<Text> made_from;
    Framework framework = Framework::none;
    std::optional<VariantChoice> variants;
    std::vector<Text> options;
    std::vector<Text> include_dirs;
    std::vector<Axis> params;
    std::vector<Axis> defines;
    std::vector<std::vector<Axis>> cases;
    std::vector<Expression> where;
    std::vector<Argument> arguments;
    std::vector<LaunchConfig> launches;
    std::string recorded_fault;
    std::optional<Expression> steps;
    std::vector<Text> swap;  // two by two
    std::vector<ReferenceConfig> references;
    std::optional<std::vector<Text>> libraries;
    ToleranceConfig tolerance;
    std::optional<Expression> flops;
    std::optional<Expression> bytes;
};

/// Of `[recording]`. Each release reads all formats up to its own.
inline constexpr int recording_format = 1;

/// A config whose keys and types are checked. What depends on a case's params is checked by the plan.
struct Config {
    std::filesystem::path path;
    std::string text;
    std::vector<std::string> settings;  // the `--set` options applied
    std::uint64_t seed = 1;
    std::optional<VariantChoice> variants;
    std::optional<std::vector<Text>> gate;
    RunSettings run;
    bool is_recording = false;
    std::vector<KernelConfig> kernels;

    /// Where a path in the config leads.
    std::filesystem::path resolve(const std::string& relative) const;
};

/// "nvrtc" or "nvcc".
Compiler compiler_named(std::string_view name);

/// For every kernel that is not given as PTX.
void replace_compiler(Config& config, Compiler compiler);

/// These throw InputError.
Config load_config(const std::filesystem::path& path);
Config parse_config(std::string text, const std::filesystem::path& path);

}  // namespace flagsweep
