#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "data/layout.hpp"
#include "model/blas.hpp"
#include "model/framework.hpp"
#include "model/tolerance.hpp"
#include "model/variant.hpp"
#include "toolchain/compiler.hpp"

namespace flagsweep {

/// An array that is made when it is first needed, in memory that workers can share.
struct Contents {
    Digest identity;  // equal where the array is
    std::function<Array()> make;
};

/// A buffer as the user means it. Its twin in Case::workload is the same buffer as the kernel finds it.
struct Buffer {
    std::string name;
    int line = 0;  // in the file that names the kernel, which 100,000 cases need not each repeat
    int column = 0;
    ElementType type = ElementType::f32;
    Shape shape;
    Role role = Role::in;
    Layout layout;
    Contents initial;   // of an input
    Contents recorded;  // what the user's own program left in it, if that is known
    /// "'x' was rounded from x.npy's f32 to f16 (63 of 64 values changed)", where a reference is a file.
    std::string rounding;

    std::uint64_t bytes() const { return element_count(shape) * traits(type).bytes; }
};

/// Typed elements in a buffer: all of it, a stretch of it, or one field of each of its structs.
struct View {
    std::string name;
    std::size_t buffer = 0;  // index into Case::buffers
    ElementType type = ElementType::f32;
    Shape shape;
    std::size_t offset = 0;  // in bytes, as is the stride
    std::size_t stride = 0;  // from one struct to the next; 0 where the elements have no gaps
    std::size_t run = 0;     // elements in each struct

    bool operator==(const View&) const = default;
};

/// Indices into Case::buffers.
struct BlasReference {
    BlasProblem problem;
    std::size_t first = 0;
    std::optional<std::size_t> second;
    bool reads_output = false;
};

struct Reference {
    enum class Kind : std::uint8_t { blas, formula, file, promote, shadow };

    Kind kind = Kind::promote;
    /// Equal where the true result is, so that it is computed once.
    Digest identity;
    BlasReference blas;
    /// For a formula or a file: the true result, from these inputs by their names.
    std::vector<View> reads;
    std::function<TrueValues(const std::map<std::string, const Array*>&)> compute;
};

/// What is judged.
struct Output : View {
    Tolerance tolerance;
    std::shared_ptr<const Reference> reference;  // null without one

    bool has(Reference::Kind kind) const { return reference && reference->kind == kind; }
    bool is_promoted() const { return has(Reference::Kind::promote); }
    bool is_shadowed() const { return has(Reference::Kind::shadow); }
    /// Whether it has a reference that owes nothing to the kernel's code, and so shares none of its bugs.
    bool is_judged_independently() const { return reference && !is_promoted() && !is_shadowed(); }
};

/// What all cases of a kernel share.
struct Sources {
    std::string name;
    SourcePosition named_at;
    /// The kernel's file, and then those that only some of its launches use. None where only libraries run.
    std::vector<SourceSnapshot> files;
    std::vector<Variant> variants;  // the baseline first
    /// The rows whose missed tolerance fails the run.
    std::vector<std::string> gate;
    /// How the launch failed in the user's own program, if it did.
    std::string recorded_fault;
    Framework framework = Framework::none;
};

/// One compilation that each variant needs.
struct ModuleSpec {
    std::size_t file = 0;  // index into Sources::files
    NamedTexts defines;
    std::vector<std::string> entries;
    std::vector<std::string> symbols;
};

/// Launches on some memory, and how to judge what they leave there.
struct Case {
    std::shared_ptr<const Sources> kernel;
    std::string name;
    NamedTexts axes;
    std::vector<Buffer> buffers;
    std::vector<Output> outputs;
    Workload workload;  // without initial bytes
    Workload promoted;  // the same with f64 for f32, if a reference needs it
    std::vector<ModuleSpec> modules;
    std::vector<std::string> libraries;
    bool libraries_named = false;  // by the user, and not by default
    std::optional<double> flops;
    std::optional<double> bytes;

    const Variant& baseline() const { return kernel->variants.front(); }
    SourcePosition position_of(const Buffer& buffer) const {
        return {kernel->named_at.file, buffer.line, buffer.column};
    }
    /// The first output with a BLAS reference: the operation that the library rows do.
    std::optional<std::size_t> blas_output() const;
    /// The outputs that a library has rows for; all of them for no library.
    std::vector<std::size_t> outputs_of(std::string_view library = "") const;
    bool needs_promotion() const;
    bool needs_shadow() const;
};

/// New contents for some inputs, by buffer.
using InputChanges = std::map<std::size_t, Contents>;

/// A reference file and a recording are of the old inputs, and are dropped.
Case with_inputs(Case changed, const InputChanges& changes);

/// The view's elements in its buffer's array, which may have f64 for f32. Pointers read as 0, so that no
/// result depends on where memory happens to be.
std::shared_ptr<const Array> elements_in(std::shared_ptr<const Array> whole, const View& view,
                                         const Case& planned);

/// The row that shows what the user's own program computed.
inline constexpr std::string_view recorded_library = "recorded";

inline bool runs_on_host(std::string_view library) {
    return library == "blis" || library == "serial" || library == recorded_library;
}

}  // namespace flagsweep
