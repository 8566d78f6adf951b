#include "engine/host_data.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "base/parallel.hpp"
#include "base/phases.hpp"

namespace flagsweep {
namespace {

Array widened_to_f64(const Array& narrow, Sharing sharing) {
    Array wide(ElementType::f64, narrow.shape(), sharing);
    parallel_for(narrow.size(), std::size_t{1} << 18, [&](std::size_t begin, std::size_t end) {
        narrow.widen(begin, wide.as<double>().subspan(begin, end - begin));
    });
    return wide;
}

}  // namespace

CaseData::CaseData(HostStore& store, const Case& planned) : store_(store), planned_(planned) {
    for (const Buffer& buffer : planned.buffers) {
        Input& input = inputs_.emplace_back();
        if (!is_input(buffer.role)) continue;
        input.logical = store.arrays.find(buffer.initial.identity);
        input.survey = store.surveys.find(buffer.initial.identity);
        if (buffer.type == ElementType::f32 && planned.needs_promotion())
            input.promoted = store.arrays.find(chain(buffer.initial.identity, "promoted"));
    }
    for (std::size_t index = 0; index < planned.outputs.size(); ++index) {
        const Output& output = planned.outputs[index];
        if (output.is_judged_independently())
            references_[index] = store.references.find(output.reference->identity);
    }
    for (const std::string& library : planned.libraries) {
        if (runs_on_host(library) && library != recorded_library)
            libraries_[library] = store.libraries.find(
                chain(planned.outputs[*planned.blas_output()].reference->identity, library));
    }
}

void CaseData::make_all(const std::stop_token& abandon) const try {
    for (std::size_t buffer = 0; buffer < inputs_.size() && !abandon.stop_requested(); ++buffer) {
        if (inputs_[buffer].logical) survey(buffer);
        if (inputs_[buffer].promoted) input(buffer, true);
    }
    for (const auto& [output, value] : references_) reference(output, abandon);
} catch (const std::exception&) {
    return;
}

std::shared_ptr<const Array> CaseData::input(std::size_t buffer, bool promote) const {
    const Input& held = inputs_[buffer];
    auto logical = held.logical->get([&] {
        const std::shared_lock busy(store_.processor);
        const PhaseTimer timer(Phase::inputs);
        return planned_.buffers[buffer].initial.make();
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
    DeviceSetup setup{.workload = promote ? stored_as.promoted : stored_as.workload, .is_constant = true};
    for (std::size_t index = 0; index < stored_as.buffers.size(); ++index) {
        const Buffer& buffer = stored_as.buffers[index];
        if (!is_input(buffer.role)) continue;
        const std::shared_ptr<const Array> logical = input(index, promote);
        if (is_plain(buffer.shape, buffer.layout))
            setup.inputs.emplace_back(logical, &logical->memory());
        else
            setup.inputs.push_back(std::make_shared<const MappedMemory>(to_storage(*logical, buffer.layout)));
    }
    return setup;
}

BlasOperands CaseData::operands(const Output& output) const {
    const BlasReference& blas = output.reference->blas;
    return {.first = input(blas.first).get(),
            .second = blas.second ? input(*blas.second).get() : nullptr,
            .initial = blas.reads_output ? input(output.buffer).get() : nullptr,
            .output_type = output.type,
            .output_shape = output.shape};
}

TimeLimit CaseData::time_limit(const std::string& what, const std::stop_token& abandon) const {
    const double limit_s = store_.settings.reference_timeout_s;
    return {limit_s,
            fmt::format("{} did not finish within {:g} s; raise reference_timeout_s in [run]", what, limit_s),
            abandon};
}

std::shared_ptr<const TrueValues> CaseData::reference(std::size_t output,
                                                      const std::stop_token& abandon) const {
    return references_.at(output)->get([&] {
        const Reference& wanted = *planned_.outputs[output].reference;
        const bool is_blas = wanted.kind == Reference::Kind::blas;
        const BlasOperands given = is_blas ? operands(planned_.outputs[output]) : BlasOperands{};
        std::vector<std::shared_ptr<const Array>> held;
        std::map<std::string, const Array*> named;
        for (const View& view : wanted.reads)
            named[view.name] = held.emplace_back(elements_in(input(view.buffer), view, planned_)).get();
        const std::shared_lock busy(store_.processor);
        const PhaseTimer timer(Phase::references);
        const TimeLimit limit = time_limit("its computation", abandon);
        return is_blas ? blas_reference(wanted.blas.problem, given) : wanted.compute(named);
    });
}

bool CaseData::has_nan_input() const {
    for (std::size_t index = 0; index < planned_.buffers.size(); ++index)
        if (is_input(planned_.buffers[index].role) && survey(index).has_nan) return true;
    return false;
}

const Survey& CaseData::survey(std::size_t buffer) const {
    return *inputs_[buffer].survey->get([&] { return survey_of(*input(buffer)); });
}

const HostResult& CaseData::library_result(const std::string& library) const {
    return *libraries_.at(library)->get([&] {
        const Output& output = planned_.outputs[*planned_.blas_output()];
        const BlasOperands given = operands(output);
        std::optional<HostResult> result;
        store_.pool.while_idle([&] {
            const std::unique_lock alone(store_.processor);
            const TimeLimit limit = time_limit(library, {});
            result =
                run_host_library(library == "blis" ? HostLibrary::blis : HostLibrary::serial,
                                 output.reference->blas.problem, given, store_.settings.determinism_runs);
        });
        return std::move(*result);
    });
}

Digest inputs_identity(const Case& planned) {
    Digest identity;
    for (const Buffer& buffer : planned.buffers) {
        if (is_input(buffer.role)) identity = chain(identity, buffer.initial.identity);
    }
    return identity;
}

TrueValues true_values_of(const Array& exact, std::string description) {
    TrueValues values{.high = widened_to_f64(exact, Sharing::this_process),
                      .description = std::move(description)};
    if (traits(exact.type()).is_float || traits(exact.type()).bytes < sizeof(double)) return values;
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
