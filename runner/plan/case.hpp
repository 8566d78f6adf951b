#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "compile/compiler.hpp"
#include "config/config.hpp"
#include "data/data_file.hpp"
#include "data/layout.hpp"
#include "model/error_statistics.hpp"
#include "model/tolerance.hpp"
#include "model/variant.hpp"
#include "reference/formula.hpp"

namespace flagsweep {

struct PlannedFile {
    DataFile file;
    Digest digest;
};

/// A buffer as the user means it. Its twin in Case::workload is the same buffer as the kernel finds it.
struct BufferPlan {
    Text name;
    ElementType type = ElementType::f32;
    Shape shape;
    Role role = Role::in;
    Layout layout;
    // An input has one of these three.
    std::optional<Expression> init;
    std::shared_ptr<const std::string> listed_bytes;
    std::shared_ptr<const PlannedFile> file;
    /// Equal where the logical contents before a run are.
    Digest contents;
    Tolerance tolerance;  // of an output
    /// Empty unless the file or the list lost bits to the type while a reference is a file:
    /// "'x' was rounded from x.npy's f32 to f16 (63 of 64 values changed)".
    std::string rounding;

    std::uint64_t bytes() const { return element_count(shape) * traits(type).bytes; }
};

/// Indices into Case::buffers.
struct BlasPlan {
    BlasProblem problem;
    std::size_t first = 0;
    std::optional<std::size_t> second;
    bool reads_output = false;
};

struct ReferencePlan {
    std::size_t output = 0;  // index into Case::buffers
    // One of these three, or none for `promote`.
    std::optional<BlasPlan> blas;
    std::optional<Formula> formula;
    std::shared_ptr<const PlannedFile> file;
    /// Equal where the true result is, so that it is computed once.
    Digest identity;

    bool is_promote() const { return !blas && !formula && !file; }
};

struct ModulePlan {
    NamedTexts defines;
    std::vector<std::string> entries;
};

/// What all cases of a kernel share.
struct KernelPlan {
    Text name;
    std::optional<SourceSnapshot> source;
    std::vector<Variant> variants;  // the baseline first; none without a source
    /// The rows whose missed tolerance fails the run.
    std::vector<std::string> gate;
};

/// A kernel with one choice of params, defines and inputs.
struct Case {
    std::shared_ptr<const KernelPlan> kernel;
    std::string name;
    NamedTexts axes;
    Scope scope;
    std::vector<BufferPlan> buffers;
    Workload workload;  // without initial bytes
    Workload promoted;  // the same with f64 for f32, if a reference needs it
    std::vector<ModulePlan> modules;
    std::vector<ReferencePlan> references;
    std::vector<std::string> libraries;
    bool libraries_named = false;  // by the config, and not by default
    std::optional<double> flops;
    std::optional<double> bytes;

    std::vector<std::size_t> outputs() const;
    const ReferencePlan* reference_for(std::size_t output) const;
    /// The first BLAS reference: the operation that the library rows do.
    const ReferencePlan* blas_reference() const;
    bool needs_promotion() const;
};

inline bool runs_on_host(std::string_view library) { return library == "blis" || library == "serial"; }

}  // namespace flagsweep
