#include <fmt/core.h>

#include <algorithm>

#include "cases/toml/plan/blas_plan.hpp"
#include "cases/toml/plan/steps.hpp"
#include "model/row.hpp"
#include "reference/formula.hpp"

namespace flagsweep {
namespace {

Digest blas_identity(const BlasReference& plan, const Case& planned, const Buffer& output) {
    const BlasProblem& p = plan.problem;
    Digest identity = digest_of(fmt::format("{} {} {} {} {} {}", static_cast<int>(p.op), p.alpha, p.beta,
                                            p.trans_a, p.trans_b, p.upper));
    identity = chain(identity, planned.buffers[plan.first].initial.identity);
    if (plan.second) identity = chain(identity, planned.buffers[*plan.second].initial.identity);
    return plan.reads_output ? chain(identity, output.initial.identity) : identity;
}

void plan_formula(const CaseSource& source, Formula formula, const Case& planned, Reference& reference) {
    reference.identity = digest_of(formula.expression, formula.scope);
    std::map<std::string, Shape> shapes;
    for (const View& view : source.views) {
        const Buffer& buffer = planned.buffers[view.buffer];
        if (is_input(buffer.role)) shapes[view.name] = view.shape;
        if (!formula.expression.reads(view.name)) continue;
        if (!is_input(buffer.role))
            throw InputError(formula.expression.position(),
                             fmt::format("the formula reads '{}', which is not an input", view.name));
        reference.identity =
            chain(chain(reference.identity, fmt::format("{} {} {} {} {}", view.name, traits(view.type).name,
                                                        to_string(view.shape), view.offset, view.stride)),
                  buffer.initial.identity);
        reference.reads.push_back(view);
    }
    check_formula(formula, shapes);
    // The other names served only for hints, and a large sweep would hold them all.
    formula.scope = scope_for(formula.expression, std::move(formula.scope));
    reference.compute = [formula = std::move(formula)](const auto& inputs) {
        return formula_reference(formula, inputs);
    };
}

Output& output_named(const CaseSource& source, const Text& name, Case& planned) {
    const auto output = std::ranges::find(planned.outputs, name.value, &View::name);
    if (output != planned.outputs.end() && output->reference)
        throw InputError(name.position, fmt::format("'{}' already has a reference", name.value));
    if (output != planned.outputs.end()) return *output;
    for (const DeclaredView& view : source.views) {
        if (!view.field.empty() && view.name == name.value + '.' + view.field)
            throw InputError(name.position,
                             fmt::format("each field of '{}' is an output of its own: name one, such as '{}'",
                                         name.value, view.name));
    }
    if (std::ranges::count(source.views, name.value, &View::name) == 0) buffer_index(planned, name);
    throw InputError(name.position,
                     fmt::format("'{}' is not an output: give it role = \"out\" or \"inout\"", name.value));
}

void plan_reference(const CaseSource& source, const ReferenceConfig& config, Case& planned) {
    Output& output = output_named(source, config.output, planned);
    const Scope scope = scope_as_the_kernel_sees(source);
    Reference reference;
    if (config.form == ReferenceConfig::Form::blas) {
        reference = {.kind = Reference::Kind::blas, .blas = plan_blas(config, planned, scope)};
        reference.identity = blas_identity(reference.blas, planned, planned.buffers[output.buffer]);
    } else if (config.form == ReferenceConfig::Form::formula) {
        reference.kind = Reference::Kind::formula;
        plan_formula(source, {*config.formula, scope, output.type, output.shape}, planned, reference);
    } else {
        const std::string& field = std::ranges::find(source.views, output.name, &View::name)->field;
        const auto file = source.inputs.reference_file(config.file, output.type, output.shape, field,
                                                       output.name.substr(0, output.name.find('.')));
        // Its rows name the file.
        reference = {Reference::Kind::file, chain(file->digest, file->file.path.filename().string() + field)};
        reference.compute = [file](const auto& /*inputs*/) {
            file->require_unchanged();
            return read_true_values(file->file);
        };
    }
    reference.identity =
        chain(reference.identity, fmt::format("{} {}", traits(output.type).name, to_string(output.shape)));
    output.reference = std::make_shared<const Reference>(std::move(reference));
}

/// Why a library cannot do the reference's operation on the kernel's own types; empty if it can.
std::string library_obstacle(const std::string& library, const Output& result, const Case& planned) {
    const BlasReference& blas = result.reference->blas;
    const ElementType type = planned.buffers[blas.first].type;
    const ElementType output = result.type;
    const bool operands_alike = planned.buffers[blas.second.value_or(blas.first)].type == type;
    const auto is_strided = [&](std::size_t index) {
        return !is_plain(planned.buffers[index].shape, planned.buffers[index].layout);
    };
    const BlasOp op = blas.problem.op;
    const bool strided_vector =
        (op != BlasOp::gemm && (is_strided(result.buffer) || (blas.second && is_strided(*blas.second)))) ||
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

std::string perturbation_obstacle(const CaseSource& source, const Case& planned) {
    if (!source.kernel.source) return "it needs a kernel with a 'source'";
    const bool has_floats = std::ranges::any_of(planned.buffers, [](const Buffer& buffer) {
        return is_input(buffer.role) && traits(buffer.type).is_float;
    });
    return has_floats ? "" : "no input is a buffer of floats";
}

}  // namespace

void plan_references(CaseSource& source, Case& planned) {
    using Form = ReferenceConfig::Form;
    const ReferenceConfig* own_code = nullptr;
    for (const ReferenceConfig& config : source.kernel.references) {
        if (config.form != Form::promote && config.form != Form::shadow)
            plan_reference(source, config, planned);
        else if (own_code != nullptr && own_code->form != config.form)
            throw InputError(config.position,
                             "'promote' and 'shadow' both judge all remaining outputs; keep one");
        else
            own_code = &config;
    }
    if (own_code != nullptr) {
        const bool is_shadow = own_code->form == Form::shadow;
        if (!source.kernel.source)
            throw InputError(own_code->position, fmt::format("'{}' needs a kernel with a 'source'",
                                                             is_shadow ? "shadow" : "promote"));
        static const auto promotion = std::make_shared<const Reference>();
        static const auto shadow =
            std::make_shared<const Reference>(Reference{Reference::Kind::shadow, digest_of("shadow")});
        for (Output& output : planned.outputs) {
            if (!output.reference) output.reference = is_shadow ? shadow : promotion;
        }
    }
    if (const auto output = planned.blas_output()) {
        planned.flops = blas_flops(planned.outputs[*output].reference->blas.problem);
        planned.bytes = blas_bytes(planned.outputs[*output], planned);
    }
    const auto amount = [&](const Expression& expression, std::string_view what) {
        const auto value = static_cast<double>(number_of(expression, source.scope, what));
        if (!(value > 0))
            throw InputError(expression.position(), fmt::format("{} must be positive, not {}", what, value));
        return value;
    };
    if (source.kernel.flops) planned.flops = amount(*source.kernel.flops, "'flops'");
    if (source.kernel.bytes) planned.bytes = amount(*source.kernel.bytes, "'bytes'");
}

void plan_libraries(CaseSource& source, Case& planned) {
    const std::optional<std::size_t> output = planned.blas_output();
    planned.libraries_named = source.kernel.libraries.has_value();
    for (const Text& library : source.kernel.libraries.value_or(std::vector<Text>{{"cublas"}, {"blis"}})) {
        const std::string obstacle =
            library.value == perturbed_library ? perturbation_obstacle(source, planned)
            : output ? library_obstacle(library.value, planned.outputs[*output], planned)
                     : "it needs a BLAS reference, such as op = \"gemm\"";
        if (!obstacle.empty() && source.kernel.libraries)
            throw InputError(library.position,
                             fmt::format("there can be no '{}' row: {}", library.value, obstacle));
        if (obstacle.empty() && std::ranges::count(planned.libraries, library.value) == 0)
            planned.libraries.push_back(library.value);
    }
    if (!planned.outputs_of(recorded_library).empty()) planned.libraries.emplace_back(recorded_library);
    if (!source.kernel.source && planned.libraries.empty())
        throw InputError(source.kernel.name.position,
                         "a kernel needs 'source', or a BLAS reference and libraries to run");
}

}  // namespace flagsweep
