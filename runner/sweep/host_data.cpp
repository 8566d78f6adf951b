#include "sweep/host_data.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "data/generator.hpp"
#include "model/files.hpp"
#include "process/parallel.hpp"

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

void HostData::prepare(const Case& planned) {
    const auto is_used = [&](Digest identity) {
        return std::ranges::count(planned.references, identity, &ReferencePlan::identity) > 0;
    };
    std::erase_if(references_, [&](const auto& entry) { return !is_used(entry.first); });
    std::erase_if(library_results_, [&](const auto& entry) { return !is_used(entry.first.first); });
    std::erase_if(inputs_, [&](const auto& entry) {
        return std::ranges::count(planned.buffers, entry.first, &BufferPlan::contents) == 0;
    });
    for (const BufferPlan& buffer : planned.buffers) {
        if (is_input(buffer.role) && !inputs_.contains(buffer.contents))
            inputs_.emplace(buffer.contents,
                            std::make_shared<const Array>(make_input(buffer, planned.scope, seed_)));
    }
}

const Array* HostData::input(const Case& planned, std::size_t buffer) const {
    return inputs_.at(planned.buffers[buffer].contents).get();
}

DeviceSetup HostData::setup(const Case& planned, bool promote) const {
    DeviceSetup setup{.workload = promote ? planned.promoted : planned.workload};
    for (const BufferPlan& buffer : planned.buffers) {
        if (!is_input(buffer.role)) continue;
        std::shared_ptr<const Array> logical = inputs_.at(buffer.contents);
        if (promote && buffer.type == ElementType::f32)
            logical = std::make_shared<const Array>(widened_to_f64(*logical, Sharing::with_workers));
        if (is_plain(buffer.shape, buffer.layout))
            setup.inputs.emplace_back(logical, &logical->memory());
        else
            setup.inputs.push_back(std::make_shared<const MappedMemory>(to_storage(*logical, buffer.layout)));
    }
    return setup;
}

BlasOperands HostData::operands(const Case& planned, const ReferencePlan& plan) const {
    const BlasPlan& blas = *plan.blas;
    return {.first = input(planned, blas.first),
            .second = blas.second ? input(planned, *blas.second) : nullptr,
            .initial = blas.reads_output ? input(planned, plan.output) : nullptr,
            .output_type = planned.buffers[plan.output].type,
            .output_shape = planned.buffers[plan.output].shape};
}

std::shared_ptr<const TrueValues> HostData::reference(const Case& planned, const ReferencePlan& plan) {
    const auto compute = [&] {
        if (plan.blas) return blas_reference(plan.blas->problem, operands(planned, plan));
        if (plan.file) {
            require_unchanged(*plan.file);
            return read_true_values(plan.file->file);
        }
        std::map<std::string, const Array*> named;
        for (std::size_t index = 0; index < planned.buffers.size(); ++index) {
            if (is_input(planned.buffers[index].role))
                named[planned.buffers[index].name.value] = input(planned, index);
        }
        return formula_reference(*plan.formula, named);
    };
    if (!references_.contains(plan.identity))
        references_.emplace(plan.identity, std::make_shared<const TrueValues>(compute()));
    return references_.at(plan.identity);
}

const Survey& HostData::survey(const BufferPlan& input) {
    if (!surveys_.contains(input.contents)) surveys_[input.contents] = survey_of(*inputs_.at(input.contents));
    return surveys_[input.contents];
}

bool HostData::has_library_result(const Case& planned, const std::string& library) const {
    return library_results_.contains({planned.blas_reference()->identity, library});
}

const HostResult& HostData::library_result(const Case& planned, const std::string& library,
                                           int determinism_runs) {
    const ReferencePlan& plan = *planned.blas_reference();
    if (!has_library_result(planned, library))
        library_results_.emplace(
            std::pair(plan.identity, library),
            run_host_library(library == "blis" ? HostLibrary::blis : HostLibrary::serial, plan.blas->problem,
                             operands(planned, plan), determinism_runs));
    return library_results_.at({plan.identity, library});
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
