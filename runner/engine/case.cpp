#include "engine/case.hpp"

#include <algorithm>
#include <cstring>

#include "model/row.hpp"

namespace flagsweep {

std::optional<std::size_t> Case::blas_output() const {
    const auto found =
        std::ranges::find_if(outputs, [](const Output& output) { return output.has(Reference::Kind::blas); });
    return found == outputs.end() ? std::nullopt : std::optional<std::size_t>(found - outputs.begin());
}

std::vector<std::size_t> Case::outputs_of(std::string_view library) const {
    const bool has_all = library.empty() || library == perturbed_library;
    if (!has_all && library != recorded_library) return {blas_output().value()};
    std::vector<std::size_t> indices;
    for (std::size_t index = 0; index < outputs.size(); ++index) {
        if (has_all || buffers[outputs[index].buffer].recorded.make) indices.push_back(index);
    }
    return indices;
}

bool Case::needs_promotion() const { return std::ranges::any_of(outputs, &Output::is_promoted); }

bool Case::needs_shadow() const { return std::ranges::any_of(outputs, &Output::is_shadowed); }

Case with_inputs(Case changed, const InputChanges& changes) {
    Digest all;
    for (const auto& [buffer, contents] : changes) {
        changed.buffers.at(buffer).initial = contents;
        all = chain(chain(all, changed.buffers[buffer].name), contents.identity);
    }
    for (Buffer& buffer : changed.buffers) buffer.recorded = {};
    std::erase(changed.libraries, recorded_library);
    for (Output& output : changed.outputs) {
        if (output.has(Reference::Kind::file)) output.reference = nullptr;
        if (!output.reference) continue;
        auto reference = std::make_shared<Reference>(*output.reference);
        reference->identity = chain(reference->identity, all);
        output.reference = std::move(reference);
    }
    return changed;
}

std::shared_ptr<const Array> elements_in(std::shared_ptr<const Array> whole, const View& view,
                                         const Case& planned) {
    const Buffer& buffer = planned.buffers[view.buffer];
    const std::vector<Relocation>& pointers = planned.workload.buffers[view.buffer].pointers;
    if (view.type == buffer.type && view.shape == buffer.shape && pointers.empty()) return whole;
    const std::size_t widening = whole->type() == buffer.type ? 1 : 2;
    const auto part = std::make_shared<Array>(widening == 1 ? view.type : whole->type(), view.shape);
    const std::size_t run_bytes =
        view.stride == 0 ? part->bytes().size() : view.run * traits(part->type()).bytes;
    for (std::size_t record = 0; record * run_bytes < part->bytes().size(); ++record)
        std::memcpy(&part->bytes()[record * run_bytes],
                    &whole->bytes()[(view.offset + record * view.stride) * widening], run_bytes);
    for (const Relocation& pointer : pointers) {
        for (std::size_t at = std::max(pointer.at, view.offset) - view.offset;
             at + view.offset < pointer.at + 8; ++at) {
            const std::size_t within = view.stride == 0 ? at : at % view.stride;
            const std::size_t place = view.stride == 0 ? at : at / view.stride * run_bytes + within;
            if (within < run_bytes && place < part->bytes().size()) part->bytes()[place] = std::byte{0};
        }
    }
    return part;
}

}  // namespace flagsweep
