#include "backend/emulator/loaded_module.hpp"

#include <algorithm>

#include "base/status.hpp"
#include "base/text.hpp"
#include "ptx/parser.hpp"

namespace flagsweep::emulator {
namespace {

ptx::Module parse_or_refuse(const std::string& text) {
    try {
        return ptx::parse(text);
    } catch (const ptx::ParseError& error) {
        throw VariantFailure(Status::unsupported, std::string("the emulator cannot read ") + error.what());
    }
}

bool has_region(const ptx::Variable& variable) {
    return !variable.is_extern &&
           (variable.space == ptx::Space::global || variable.space == ptx::Space::constant);
}

u64 padded_size(const ptx::Variable& variable) {
    return (variable.bytes / sizeof(CacheLine) + 1) * sizeof(CacheLine);
}

}  // namespace

LoadedModule::LoadedModule(const Module& module, std::vector<Region*>& regions)
    : ptx_(parse_or_refuse(module.ptx)),
      lowered_names_(module.lowered_names),
      ptxas_mode_{module.ptxas_fuses, module.ptxas_optimises} {
    for (u64 index = 0; index < ptx_.functions.size(); ++index)
        if (const ptx::Function& function = ptx_.functions[index]; function.is_defined && !function.is_entry)
            globals_[function.name] = {ptx::Space::global, region_start(function_region) + index};

    u64 total = 0;
    for (const ptx::Variable& variable : ptx_.variables)
        total += has_region(variable) ? padded_size(variable) : 0;
    if (total == 0) return;
    if (total > host_memory_bytes())
        throw VariantFailure(Status::launch_error, "the module's variables need " +
                                                       format_bytes(static_cast<double>(total)) +
                                                       ", more than this machine has");
    storage_ = MappedMemory(total);
    std::byte* next = storage_.bytes().data();
    for (const ptx::Variable& variable : ptx_.variables) {
        if (!has_region(variable)) continue;
        globals_[variable.name] = {ptx::Space::global, region_start(regions.size()), variable.bytes};
        auto& entry = variables_[regions.size()];
        entry = {&variable,
                 {"'" + readable_name(variable.name) + "'", next, variable.bytes,
                  variable.space == ptx::Space::global}};
        regions.push_back(&entry.second);
        next += padded_size(variable);
    }
    for (const auto& [index, entry] : variables_) initialise(*entry.first, entry.second);
}

void LoadedModule::initialise(const ptx::Variable& variable, const Region& region) const {
    std::copy(variable.initial.begin(), variable.initial.end(), region.data);
    for (const ptx::Relocation& relocation : variable.relocations) {
        // A function that the module lacks, such as a pure virtual one, stays a null pointer.
        const auto target = globals_.find(relocation.symbol);
        if (target == globals_.end()) continue;
        u64 bits = (target->second.address + relocation.addend) >> 8 * relocation.first_byte;
        for (unsigned byte = 0; byte < relocation.bytes; ++byte, bits >>= 8)
            region.data[relocation.offset + byte] = static_cast<std::byte>(bits);
    }
}

void LoadedModule::reset_variables() {
    for (auto& [index, entry] : variables_) {
        auto& [variable, region] = entry;
        if (!region.written) continue;
        std::fill_n(region.data, region.bytes, std::byte{0});
        initialise(*variable, region);
        region.written = false;
    }
}

const std::string& LoadedModule::lowered(const std::string& name) const {
    const auto found = lowered_names_.find(name);
    return found != lowered_names_.end() ? found->second : name;
}

const Kernel& LoadedModule::kernel(const std::string& entry) {
    std::unique_ptr<Kernel>& kernel = kernels_[entry];
    if (!kernel) {
        const ptx::Function* function = ptx_.find_function(lowered(entry));
        if (function == nullptr || !function->is_entry || !function->is_defined)
            throw VariantFailure(Status::launch_error, "the module has no kernel '" + entry + "'");
        kernel = decode_kernel(ptx_, *function, globals_, ptxas_mode_);
    }
    return *kernel;
}

std::optional<u64> LoadedModule::variable_region(const std::string& name) const {
    const auto found = globals_.find(lowered(name));
    if (found == globals_.end() || !variables_.contains(region_of(found->second.address)))
        return std::nullopt;
    return region_of(found->second.address);
}

}  // namespace flagsweep::emulator
