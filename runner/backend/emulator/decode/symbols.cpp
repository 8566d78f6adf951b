#include "backend/emulator/decode/symbols.hpp"

#include <algorithm>

#include "backend/emulator/machine/addresses.hpp"
#include "base/demangle.hpp"
#include "base/status.hpp"

namespace flagsweep::emulator {
namespace {

constexpr u32 widest_access = 16;

/// Appends room for a variable to an area that is `size` bytes long so far.
Extent append_variable(u32& size, const ptx::Variable& variable) {
    const u64 alignment = std::min<u64>(variable.alignment, widest_access);
    const u64 offset = (size + alignment - 1) / alignment * alignment;
    if (offset + variable.bytes > most_stack_bytes)
        throw VariantFailure(Status::launch_error,
                             "'" + readable_name(variable.name) + "' is too large for an H100");
    size = static_cast<u32>(offset + variable.bytes);
    return {static_cast<u32>(offset), static_cast<u32>(variable.bytes)};
}

}  // namespace

void KernelSymbols::enter(const ptx::Function& source, Function& function) {
    function_ = &source;
    own_.clear();
    const auto put_in_frame = [&](const ptx::Variable& variable) {
        const Extent extent = append_variable(function.stack_bytes, variable);
        own_[variable.name] = {ptx::Space::local, extent.offset, extent.bytes};
        return extent;
    };
    u32 parameter_bytes = 0;
    for (const ptx::Variable& variable : source.parameters) {
        if (source.is_entry) {
            const Extent extent = kernel_.parameters.emplace_back(append_variable(parameter_bytes, variable));
            own_[variable.name] = {ptx::Space::global, region_start(parameter_region) + extent.offset,
                                   extent.bytes};
        } else {
            function.own.arguments.push_back(put_in_frame(variable));
        }
    }
    for (const ptx::Variable& variable : source.results)
        function.own.results.push_back(put_in_frame(variable));
    for (const ptx::Variable& variable : source.variables)
        if (variable.space == ptx::Space::local || variable.space == ptx::Space::param)
            put_in_frame(variable);
    function.stack_bytes = (function.stack_bytes + widest_access - 1) / widest_access * widest_access;
}

Symbol KernelSymbols::find(const std::string& name) {
    if (const auto own = own_.find(name); own != own_.end()) return own->second;
    for (const auto* variables : {&function_->variables, &kernel_.module->variables})
        for (const ptx::Variable& variable : *variables)
            if (variable.space == ptx::Space::shared && variable.name == name) return place_shared(variable);
    const auto global = globals_.find(name);
    if (global == globals_.end()) throw Refusal("'" + readable_name(name) + "' is not defined in the module");
    if (const u64 address = global->second.address; region_of(address) == function_region)
        want_function(address - region_start(function_region));
    return global->second;
}

Symbol KernelSymbols::place_shared(const ptx::Variable& variable) {
    if (variable.is_extern) return {ptx::Space::shared, shared_array_start(0)};
    if (const auto placed = shared_.find(&variable); placed != shared_.end()) return placed->second;
    const auto array = static_cast<u32>(kernel_.shared_arrays.size());
    if (array == most_shared_arrays) throw Refusal("there are too many shared variables");
    const Extent extent = append_variable(kernel_.static_shared_bytes, variable);
    kernel_.shared_arrays.push_back(
        {"shared '" + readable_name(variable.name) + "'", extent.offset, extent.bytes});
    return shared_[&variable] = {ptx::Space::shared, shared_array_start(array), extent.bytes};
}

u32 KernelSymbols::reserved_shared_address() {
    static const ptx::Variable reserved{.name = "reserved", .bytes = 1024, .alignment = widest_access};
    return static_cast<u32>(place_shared(reserved).address);
}

void KernelSymbols::want_function(u64 index) {
    if (kernel_.functions.try_emplace(index).second) wanted_.push_back(index);
}

void KernelSymbols::want_stored_functions() {
    for (const ptx::Variable& variable : kernel_.module->variables)
        for (const ptx::Relocation& relocation : variable.relocations)
            if (globals_.contains(relocation.symbol)) find(relocation.symbol);
}

std::optional<u64> KernelSymbols::next_wanted() {
    if (wanted_.empty()) return std::nullopt;
    const u64 index = wanted_.back();
    wanted_.pop_back();
    return index;
}

Slot KernelSymbols::constant(u64 bits, Width width) {
    if (width == Width::predicate) bits = bits != 0 ? all_lanes : 0;
    const auto [entry, is_new] = constants_.try_emplace({bits, width});
    if (is_new) entry->second = new_constant(width, bits);
    return entry->second;
}

Slot KernelSymbols::new_constant(Width width, u64 bits) {
    auto& lines = kernel_.constants;
    const Slot slot{static_cast<u32>(lines.size() * sizeof(CacheLine)), Bank::constants, width};
    const std::size_t word_bytes = width == Width::wide ? sizeof(u64) : sizeof(u32);
    CacheLine line{};
    for (std::size_t byte = 0; byte < line.bytes.size(); ++byte)
        line.bytes[byte] = static_cast<std::byte>(bits >> byte % word_bytes * 8);
    lines.insert(lines.end(), word_bytes * warp_size / sizeof(CacheLine), line);
    return slot;
}

std::string readable_name(const std::string& mangled) {
    const std::string full = demangled(mangled.substr(0, mangled.find('#')));
    const std::size_t scope = full.rfind("::");
    const bool ends_in_name =
        scope != std::string::npos && full.find_first_of(")>", scope) == std::string::npos;
    return ends_in_name ? full.substr(scope + 2) : full;
}

}  // namespace flagsweep::emulator
