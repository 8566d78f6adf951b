#include "capture/library/modules.hpp"

#include <elf.h>

#include <algorithm>

#include "base/digest.hpp"

namespace flagsweep::capture {
namespace {

/// The driver has loaded the cubin, so it is well formed.
std::vector<std::string> symbols_in(std::string_view cubin, bool functions) {
    constexpr int cuda_object = 13;
    std::vector<std::string> names;
    if (!cubin.starts_with(ELFMAG)) return names;
    const auto& header = *reinterpret_cast<const Elf64_Ehdr*>(cubin.data());
    const std::span sections(reinterpret_cast<const Elf64_Shdr*>(&cubin[header.e_shoff]), header.e_shnum);
    const auto table = std::ranges::find(sections, SHT_SYMTAB, &Elf64_Shdr::sh_type);
    if (table == sections.end()) return names;
    for (const Elf64_Sym& symbol : std::span(reinterpret_cast<const Elf64_Sym*>(&cubin[table->sh_offset]),
                                             table->sh_size / sizeof(Elf64_Sym))) {
        const int type = ELF64_ST_TYPE(symbol.st_info);
        if (symbol.st_shndx != SHN_UNDEF &&
            (functions ? type == STT_FUNC : type == STT_OBJECT || type == cuda_object))
            names.emplace_back(&cubin[sections[table->sh_link].sh_offset + symbol.st_name]);
    }
    return names;
}

}  // namespace

void Modules::add_cubin(std::string_view bytes) {
    const auto cubin = std::make_shared<const std::string>(bytes);
    for (std::string& kernel : symbols_in(*cubin, true)) cubins_.emplace(std::move(kernel), cubin);
}

const Modules::Loaded& Modules::of(CUfunction function, const std::string& kernel, AddressSpace& space,
                                   const Store& store) {
    CUmodule module = nullptr;
    check(api().cuFuncGetModule(&module, function), "asking for the kernel's module");
    if (const auto known = loaded_.find(module); known != loaded_.end()) return known->second;

    // Static kernels of several files can share a name. The module is the one that has most of its variables.
    const std::string* cubin = nullptr;
    std::vector<Region> variables;
    for (auto [candidate, end] = cubins_.equal_range(kernel); candidate != end; ++candidate) {
        std::vector<Region> found;
        for (const std::string& name : symbols_in(*candidate->second, false)) {
            CUdeviceptr address = 0;
            std::size_t bytes = 0;
            if (api().cuModuleGetGlobal_v2(&address, &bytes, module, name.c_str()) == CUDA_SUCCESS &&
                bytes > 0)
                found.push_back({.address = address, .bytes = bytes, .symbol = name});
        }
        if (cubin != nullptr && found.size() <= variables.size()) continue;
        cubin = candidate->second.get();
        variables = std::move(found);
    }
    if (cubin == nullptr) throw std::runtime_error("the driver did not show its module");
    Loaded loaded{short_id('m', chain(digest_of(*cubin), std::to_string(loaded_.size()))) + ".cubin"};
    store.write(loaded.file, *cubin);
    for (Region& variable : variables) {
        loaded.variables.push_back(variable.address);
        variable.module = loaded.file;
        space.add(std::move(variable));
    }
    return loaded_[module] = std::move(loaded);
}

}  // namespace flagsweep::capture
