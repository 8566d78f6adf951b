#include <fmt/core.h>

#include <algorithm>

#include "plan/blas_plan.hpp"
#include "plan/steps.hpp"

namespace flagsweep {
namespace {

Digest blas_identity(const BlasPlan& plan, const Case& planned, const BufferPlan& output) {
    const BlasProblem& p = plan.problem;
    Digest identity = digest_of(fmt::format("{} {} {} {} {} {}", static_cast<int>(p.op), p.alpha, p.beta,
                                            p.trans_a, p.trans_b, p.upper));
    identity = chain(identity, planned.buffers[plan.first].contents);
    if (plan.second) identity = chain(identity, planned.buffers[*plan.second].contents);
    return plan.reads_output ? chain(identity, output.contents) : identity;
}

Digest check_formula_inputs(const Formula& formula, const Case& planned) {
    Digest identity = digest_of(formula.expression, formula.scope);
    std::map<std::string, Shape> shapes;
    for (const BufferPlan& buffer : planned.buffers) {
        if (is_input(buffer.role)) shapes[buffer.name.value] = buffer.shape;
        if (!formula.expression.reads(buffer.name.value)) continue;
        if (!is_input(buffer.role))
            throw InputError(formula.expression.position(),
                             fmt::format("the formula reads '{}', which is not an input", buffer.name.value));
        identity = chain(chain(identity, buffer.name.value), buffer.contents);
    }
    check_formula(formula, shapes);
    return identity;
}

ReferencePlan plan_reference(const CaseSource& source, const ReferenceConfig& config, const Case& planned) {
    ReferencePlan reference{.output = buffer_index(planned, config.output)};
    const BufferPlan& output = planned.buffers[reference.output];
    if (!is_output(output.role))
        throw InputError(
            config.output.position,
            fmt::format("'{}' is not an output: give it role = \"out\" or \"inout\"", config.output.value));
    if (planned.reference_for(reference.output) != nullptr)
        throw InputError(config.output.position,
                         fmt::format("'{}' already has a reference", config.output.value));
    const Scope scope = scope_as_the_kernel_sees(source, planned);
    if (config.form == ReferenceConfig::Form::blas) {
        reference.blas = plan_blas(config, planned, scope);
        reference.identity = blas_identity(*reference.blas, planned, output);
    } else if (config.form == ReferenceConfig::Form::formula) {
        reference.formula = Formula{*config.formula, scope, output.type, output.shape};
        reference.identity = check_formula_inputs(*reference.formula, planned);
        // The other names served only for hints, and a large sweep would hold them all.
        std::erase_if(reference.formula->scope,
                      [&](const auto& named) { return !config.formula->reads(named.first); });
    } else {
        reference.file = source.inputs.reference_file(config.file, output.type, output.shape);
        // Its rows name the file.
        reference.identity = chain(reference.file->digest, reference.file->file.path.filename().string());
    }
    reference.identity =
        chain(reference.identity, fmt::format("{} {}", traits(output.type).name, to_string(output.shape)));
    return reference;
}

/// Why a library cannot do the reference's operation on the kernel's own types; empty if it can.
std::string library_obstacle(const std::string& library, const ReferencePlan& reference,
                             const Case& planned) {
    const BlasPlan& blas = *reference.blas;
    const ElementType type = planned.buffers[blas.first].type;
    const ElementType output = planned.buffers[reference.output].type;
    const bool operands_alike = planned.buffers[blas.second.value_or(blas.first)].type == type;
    const auto is_strided = [&](std::size_t index) {
        return !is_plain(planned.buffers[index].shape, planned.buffers[index].layout);
    };
    const BlasOp op = blas.problem.op;
    const bool strided_vector =
        (op != BlasOp::gemm && (is_strided(reference.output) || (blas.second && is_strided(*blas.second)))) ||
        (op != BlasOp::gemm && op != BlasOp::gemv && op != BlasOp::trsv && is_strided(blas.first));
    if (!runs_on_host(library) && strided_vector) return "cuBLAS takes no 'layout' or 'ld' on a vector";
    const bool is_half = type == ElementType::f16 || type == ElementType::bf16;
    if (!runs_on_host(library) && op == BlasOp::gemm && is_half && operands_alike &&
        (output == type || output == ElementType::f32))
        return "";
    if (!operands_alike || output != type || (type != ElementType::f32 && type != ElementType::f64))
        return "its operands must be all f32 or all f64";
    return "";
}

}  // namespace

void plan_references(const CaseSource& source, Case& planned) {
    const ReferenceConfig* promote = nullptr;
    for (const ReferenceConfig& config : source.kernel.references) {
        if (config.form == ReferenceConfig::Form::promote)
            promote = &config;
        else
            planned.references.push_back(plan_reference(source, config, planned));
    }
    if (promote != nullptr && !source.kernel.source)
        throw InputError(promote->position, "'promote' needs a kernel with a 'source'");
    for (const std::size_t output : planned.outputs()) {
        if (promote != nullptr && planned.reference_for(output) == nullptr)
            planned.references.push_back({.output = output});
    }
    if (const ReferencePlan* reference = planned.blas_reference()) {
        planned.flops = blas_flops(reference->blas->problem);
        planned.bytes = blas_bytes(*reference, planned);
    }
    const auto amount = [&](const Expression& expression, std::string_view what) {
        const auto value = static_cast<double>(number_of(expression, planned.scope, what));
        if (!(value > 0))
            throw InputError(expression.position(), fmt::format("{} must be positive, not {}", what, value));
        return value;
    };
    if (source.kernel.flops) planned.flops = amount(*source.kernel.flops, "'flops'");
    if (source.kernel.bytes) planned.bytes = amount(*source.kernel.bytes, "'bytes'");
}

void plan_libraries(const CaseSource& source, Case& planned) {
    const ReferencePlan* reference = planned.blas_reference();
    planned.libraries_named = source.kernel.libraries.has_value();
    for (const Text& library : source.kernel.libraries.value_or(std::vector<Text>{{"cublas"}, {"blis"}})) {
        const std::string obstacle = reference != nullptr
                                         ? library_obstacle(library.value, *reference, planned)
                                         : "it needs a BLAS reference, such as op = \"gemm\"";
        if (!obstacle.empty() && source.kernel.libraries)
            throw InputError(library.position,
                             fmt::format("there can be no '{}' row: {}", library.value, obstacle));
        if (obstacle.empty() && std::ranges::count(planned.libraries, library.value) == 0)
            planned.libraries.push_back(library.value);
    }
    if (!source.kernel.source && planned.libraries.empty())
        throw InputError(source.kernel.name.position,
                         "a kernel needs 'source', or a BLAS reference and libraries to run");
}

}  // namespace flagsweep
