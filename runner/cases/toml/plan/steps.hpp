#pragma once

#include "cases/toml/plan/axes.hpp"
#include "cases/toml/plan/input_cache.hpp"
#include "engine/case.hpp"

namespace flagsweep {

/// A view, and the argument or field that declares it.
struct DeclaredView : View {
    const Argument* argument = nullptr;
    std::string field;  // its name within its struct
};

/// What the steps that build one case read, and what they leave for each other. Each throws InputError.
struct CaseSource {
    const Config& config;
    const KernelConfig& kernel;
    const AxisPoint& point;
    InputCache& inputs;
    /// The params, and the scalars that are the same in each step.
    Scope scope = point.scope;
    std::vector<const Argument*> stepping_scalars;
    std::vector<DeclaredView> views;
};

/// In the order in which they must be called.
void plan_scalars(CaseSource& source, Case& planned);
void plan_buffers(CaseSource& source, Case& planned);
void plan_references(CaseSource& source, Case& planned);
void plan_workload(CaseSource& source, Case& planned);
void plan_libraries(CaseSource& source, Case& planned);
void plan_tolerance(CaseSource& source, Case& planned);

ValueType type_of(const Argument& argument, const Scope& scope);
std::size_t buffer_index(const Case& planned, const Text& name);

/// Where a pointer leads. Its `at` is 0.
Relocation target_of(const Text& buffer, const std::optional<Expression>& offset, const Case& planned,
                     const Scope& scope);

/// Lays out a struct as C does, but for the fields that have an `at`.
class StructLayout {
public:
    explicit StructLayout(const Scope& scope) : scope_(scope) {}

    /// Gives the field's place.
    std::size_t add(const Argument& field, std::size_t bytes, std::size_t alignment);
    std::size_t size_of(const Argument& whole) const;
    std::size_t alignment() const { return alignment_; }

private:
    const Scope& scope_;
    std::size_t end_ = 0;
    std::size_t alignment_ = 1;
};

/// An argument as the kernel gets it in each step; with `promote`, every f32 in it is an f64.
Parameter make_parameter(const CaseSource& source, const Case& planned, const Argument& argument,
                         bool promote);

/// Only the names that the expression reads.
Scope scope_for(const Expression& expression, Scope scope);

/// The expression's text and the values that it reads.
Digest digest_of(const Expression& expression, const Scope& scope);

/// The params and scalar arguments, the latter already rounded and taking precedence.
Scope scope_as_the_kernel_sees(const CaseSource& source);

/// The files that launches name, besides the kernel's own: Sources::files has them in this order.
std::vector<Text> further_sources(const KernelConfig& kernel);

}  // namespace flagsweep
