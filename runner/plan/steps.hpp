#pragma once

#include "plan/axes.hpp"
#include "plan/case.hpp"
#include "plan/input_cache.hpp"

namespace flagsweep {

/// What the steps that build one case read. Each step throws InputError.
struct CaseSource {
    const Config& config;
    const KernelConfig& kernel;
    const AxisPoint& point;
    InputCache& inputs;
};

/// In the order in which they must be called.
void plan_scalars(const CaseSource& source, Case& planned);
void plan_buffers(const CaseSource& source, Case& planned);
void plan_references(const CaseSource& source, Case& planned);
void plan_workload(const CaseSource& source, Case& planned);
void plan_libraries(const CaseSource& source, Case& planned);
void plan_tolerance(const CaseSource& source, Case& planned);

ValueType type_of(const Argument& argument, const Scope& scope);
std::size_t buffer_index(const Case& planned, const Text& name);

/// An argument as the kernel gets it; with `promote`, every f32 in it is an f64.
Parameter make_parameter(const Case& planned, const Argument& argument, bool promote);

/// The expression's text and the values that it reads.
Digest digest_of(const Expression& expression, const Scope& scope);

/// The params and scalar arguments, the latter already rounded and taking precedence.
Scope scope_as_the_kernel_sees(const CaseSource& source, const Case& planned);

}  // namespace flagsweep
