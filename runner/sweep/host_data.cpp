#include "sweep/host_data.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "data/generator.hpp"
#include "model/files.hpp"
#include "process/parallel.hpp"
#include "process/phases.hpp"

namespace flagsweep {
namespace {

/// Rows are stored under the digest that the plan saw.
void require_unchanged(const PlannedFile& planned) {
    const DataFile& file = planned.file;
    if (file_digest(file.path, file.named_at) != planned.digest)
        throw InputError(file.named_at,
                         fmt::format("'{}' changed during the run; run again", file.path.string()));
}

Array make_input(const BufferPlan& buffer, const Scope& scope, std::uint64_t seed) {
    if (buffer.file) {
        require_unchanged(*buffer.file);
        Array array = read_data_file(buffer.file->file, Sharing::with_workers);
        array.reshape(buffer.shape);
        return array;
    }
    Array array(buffer.type, buffer.shape, Sharing::with_workers);
    if (buffer.init)
        generate(*buffer.init, scope, seed, buffer.name.value, array);
    else
        std::memcpy(array.bytes().data(), buffer.listed_bytes->data(), buffer.listed_bytes->size());
    return array;
}

Array widened_to_f64(const Array& narrow, Sharing sharing) {
    Array wide(ElementType::f64, narrow.shape(), sharing);
    parallel_for(narrow.size(), std::size_t{1} << 18, [&](std::size_t begin, std::size_t end) {
        narrow.widen(begin, wide.as<double>().subspan(begin, end - begin));
    });
    return wide;
}

}  // namespace

CaseData::CaseData(HostStore& store, const Case& planned) : store_(store), planned_(planned) {
    for (const BufferPlan& buffer : planned.buffers) {
        Input& input = inputs_.emplace_back();
        if (!is_input(buffer.role)) continue;
        input.logical = store.arrays.find(buffer.contents);
        input.survey = store.surveys.find(buffer.contents);
        if (buffer.type == ElementType::f32 && planned.needs_promotion())
            input.promoted = store.arrays.find(chain(buffer.contents, "promoted"));
    }
    for (const ReferencePlan& plan : planned.references) {
        if (!plan.is_promote()) references_[plan.output] = store.references.find(plan.identity);
    }
    for (const std::string& library : planned.libraries) {
        if (runs_on_host(library))
            libraries_[library] = store.libraries.find(chain(planned.blas_reference()->identity, library));
    }
}

void CaseData::make_all(const std::stop_token& abandon) const {
    for (std::size_t buffer = 0; buffer < inputs_.size() && !abandon.stop_requested(); ++buffer) {
        if (inputs_[buffer].logical) survey(buffer);
        if (inputs_[buffer].promoted) input(buffer, true);
    }
    for (const ReferencePlan& plan : planned_.references) {
        if (!plan.is_promote()) reference(plan, abandon);
    }
}

std::shared_ptr<const Array> CaseData::input(std::size_t buffer, bool promote) const {
    const Input& held = inputs_[buffer];
    auto logical = held.logical->get([&] {
        const std::shared_lock busy(store_.processor);
        const PhaseTimer timer(Phase::inputs);
        return make_input(planned_.buffers[buffer], planned_.scope, store_.seed);
    });
    if (!promote || !held.promoted) return logical;
    return held.promoted->get([&] {
        const std::shared_lock busy(store_.processor);
        const PhaseTimer timer(Phase::inputs);
        return widened_to_f64(*logical, Sharing::with_workers);
    });
}

DeviceSetup CaseData::setup(const Case& stored_as, bool promote) const {
    const PhaseTimer timer(Phase::awaiting_inputs);
    DeviceSetup setup{.workload = promote ? stored_as.promoted : stored_as.workload};
    for (std::size_t index = 0; index < stored_as.buffers.size(); ++index) {
        const BufferPlan& buffer = stored_as.buffers[index];
        if (!is_input(buffer.role)) continue;
        const std::shared_ptr<const Array> logical = input(index, promote);
        if (is_plain(buffer.shape, buffer.layout))
            setup.inputs.emplace_back(logical, &logical->memory());
        else
            setup.inputs.push_back(std::make_shared<const MappedMemory>(to_storage(*logical, buffer.layout)));
    }
    return setup;
}

BlasOperands CaseData::operands(const ReferencePlan& plan) const {
    const BlasPlan& blas = *plan.blas;
    return {.first = input(blas.first).get(),
            .second = blas.second ? input(*blas.second).get() : nullptr,
            .initial = blas.reads_output ? input(plan.output).get() : nullptr,
            .output_type = planned_.buffers[plan.output].type,
            .output_shape = planned_.buffers[plan.output].shape};
}

TimeLimit CaseData::time_limit(const std::string& what, const std::stop_token& abandon) const {
    const double limit_s = store_.settings.reference_timeout_s;
    return {limit_s,
            fmt::format("{} did not finish within {:g} s; raise reference_timeout_s in [run]", what, limit_s),
            abandon};
}

std::shared_ptr<const TrueValues> CaseData::reference(const ReferencePlan& plan,
                                                      const std::stop_token& abandon) const {
    return references_.at(plan.output)->get([&] {
        std::map<std::string, const Array*> named;
        for (std::size_t index = 0; index < inputs_.size(); ++index) {
            if (inputs_[index].logical) named[planned_.buffers[index].name.value] = input(index).get();
        }
        const std::shared_lock busy(store_.processor);
        const PhaseTimer timer(Phase::references);
        const TimeLimit limit = time_limit("its computation", abandon);
        if (plan.blas) return blas_reference(plan.blas->problem, operands(plan));
        if (plan.formula) return formula_reference(*plan.formula, named);
        require_unchanged(*plan.file);
        return read_true_values(plan.file->file);
    });
}

const Survey& CaseData::survey(std::size_t buffer) const {
    return *inputs_[buffer].survey->get([&] { return survey_of(*input(buffer)); });
}

const HostResult& CaseData::library_result(const std::string& library) const {
    return *libraries_.at(library)->get([&] {
        const ReferencePlan& plan = *planned_.blas_reference();
        const BlasOperands given = operands(plan);
        std::optional<HostResult> result;
        store_.pool.while_idle([&] {
            const std::unique_lock alone(store_.processor);
            const TimeLimit limit = time_limit(library, {});
            result = run_host_library(library == "blis" ? HostLibrary::blis : HostLibrary::serial,
                                      plan.blas->problem, given, store_.settings.determinism_runs);
        });
        return std::move(*result);
    });
}

Digest inputs_identity(const Case& planned) {
    Digest identity;
    for (const BufferPlan& buffer : planned.buffers) {
        if (is_input(buffer.role)) identity = chain(identity, buffer.contents);
    }
    return identity;
}

TrueValues true_values_of(Array exact, std::string description) {
    if (exact.type() == ElementType::f64)
        return {.high = std::move(exact), .description = std::move(description)};
    TrueValues values{.high = widened_to_f64(exact, Sharing::this_process),
                      .description = std::move(description)};
    if (traits(exact.type()).bytes < sizeof(double)) return values;
    values.low = Array(ElementType::f64, exact.shape());
    for (std::size_t index = 0; index < exact.size(); ++index) {
        const long double integer = exact.type() == ElementType::i64
                                        ? static_cast<long double>(exact.as<std::int64_t>()[index])
                                        : exact.as<std::uint64_t>()[index];
        values.low.as<double>()[index] = static_cast<double>(integer - values.high.as<double>()[index]);
    }
    return values;
}

}  // namespace flagsweep
