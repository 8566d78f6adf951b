#include "toolchain/cubin.hpp"

#include <elf.h>
#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "base/demangle.hpp"
#include "base/status.hpp"

namespace flagsweep {
namespace {

std::string_view cubin_slice(std::string_view bytes, std::uint64_t offset, std::uint64_t size) {
    if (offset > bytes.size() || size > bytes.size() - offset)
        throw VariantFailure(Status::compile_error, "the compiler wrote a cubin that cannot be read");
    return bytes.substr(offset, size);
}

template <typename Record>
Record record_at(std::string_view bytes, std::uint64_t offset) {
    Record record;
    std::memcpy(&record, cubin_slice(bytes, offset, sizeof record).data(), sizeof record);
    return record;
}

std::string_view string_at(std::string_view table, std::uint64_t offset) {
    const auto rest = cubin_slice(table, offset, table.size() - offset);
    return rest.substr(0, rest.find('\0'));
}

/// A record of an `.nv.info` section.
struct CubinAttribute {
    enum Id : std::uint8_t {
        parameter_bank = 0x0a,
        externs = 0x0f,
        frame_size = 0x11,
        stack_size = 0x12,
        register_limit = 0x1b,
        register_count = 0x2f
    };
    std::uint8_t id;
    std::string_view value;
};

std::vector<CubinAttribute> attributes_in(std::string_view bytes) {
    constexpr std::uint8_t sized_format = 4;  // other formats hold their value in place of the size
    std::vector<CubinAttribute> attributes;
    for (std::size_t at = 0; at < bytes.size();) {
        const bool sized = record_at<std::uint8_t>(bytes, at) == sized_format;
        const std::size_t size = sized ? record_at<std::uint16_t>(bytes, at + 2) : 0;
        attributes.push_back({record_at<std::uint8_t>(bytes, at + 1),
                              sized ? cubin_slice(bytes, at + 4, size) : cubin_slice(bytes, at + 2, 2)});
        at += 4 + size;
    }
    return attributes;
}

/// The function that a section such as `.text.NAME` or `.nv.constant0.NAME` belongs to, or nothing.
std::string_view owner_of(std::string_view section) {
    const bool owned = starts_with_one_of(
        section,
        ".text. .rel.text. .rela.text. .nv.info. .nv.shared. .nv.local. .nv.constant .rela.nv.constant");
    return owned ? section.substr(section.rfind('.') + 1) : "";
}

bool belongs_to_cccl(std::string_view lowered) {
    std::string name = demangled(std::string(lowered));
    if (name.starts_with("_INTERNAL_")) name.erase(0, name.find("::") + 2);
    return starts_with_one_of(name, "cuda::std:: thrust::THRUST_");
}

}  // namespace

Cubin::Cubin(std::string_view bytes) {
    const auto file = record_at<Elf64_Ehdr>(bytes, 0);
    const auto header = [&](std::size_t index) {
        return record_at<Elf64_Shdr>(bytes, file.e_shoff + index * file.e_shentsize);
    };
    const auto content = [&](const Elf64_Shdr& section) {
        return section.sh_type == SHT_NOBITS ? "" : cubin_slice(bytes, section.sh_offset, section.sh_size);
    };
    const std::string_view section_names = content(header(file.e_shstrndx));
    std::string_view table;
    std::string_view symbol_names;
    for (std::size_t i = 0; i < file.e_shnum; ++i) {
        const auto section = header(i);
        const auto name = string_at(section_names, section.sh_name);
        // Relocatable code gives these sections types of NVIDIA's own, though they too have no content.
        const bool only_size = name == ".nv.global" || starts_with_one_of(name, ".nv.shared .nv.local");
        sections_.push_back(
            {name, only_size ? "" : content(section), section.sh_size, section.sh_flags, section.sh_type});
        if (section.sh_type != SHT_SYMTAB) continue;
        table = content(section);
        symbol_names = content(header(section.sh_link));
    }
    constexpr unsigned kernel_mark = 0x10;
    for (std::size_t at = 0; at < table.size(); at += sizeof(Elf64_Sym)) {
        const auto symbol = record_at<Elf64_Sym>(table, at);
        const auto section = symbol.st_shndx < sections_.size() ? sections_[symbol.st_shndx].name : "";
        const auto type = ELF64_ST_TYPE(symbol.st_info);
        symbols_.push_back({string_at(symbol_names, symbol.st_name), section, symbol.st_value, symbol.st_size,
                            type != STT_SECTION && starts_with_one_of(section, ".nv.global .nv.constant"),
                            type == STT_FUNC && (symbol.st_other & kernel_mark) != 0});
        reserves_shared_ |= symbols_.back().name.starts_with(".nv.reservedSmem");
    }
    // Older releases write no such symbol, and have the architecture in the lowest byte of the flags.
    constexpr int last_old_format = 7;
    reserves_shared_ |= file.e_ident[EI_ABIVERSION] <= last_old_format && (file.e_flags & 0xff) >= 90;
    is_relocatable_ = file.e_type == ET_REL;
    reserves_shared_ &= !is_relocatable_;  // the linker adds it
}

NameSet Cubin::kernels() const {
    NameSet names;
    for (const auto& symbol : symbols_)
        if (symbol.is_kernel) names.emplace(symbol.name);
    return names;
}

bool Cubin::has_variable(std::string_view name) const {
    return std::any_of(symbols_.begin(), symbols_.end(),
                       [&](const Symbol& symbol) { return symbol.is_variable && symbol.name == name; });
}

std::vector<std::string> Cubin::mutable_globals() const {
    std::vector<std::string> names;
    for (const auto& symbol : symbols_) {
        // Strings, tables of the math library and CCCL's constants share the sections.
        const bool read_only = starts_with_one_of(symbol.name, "$ __unnamed_ __cudart_ __const_") ||
                               belongs_to_cccl(symbol.name);
        if (symbol.is_variable && symbol.section.starts_with(".nv.global") && symbol.size > 0 && !read_only)
            names.emplace_back(symbol.name);
    }
    return names;
}

Resources Cubin::resources(std::string_view kernel) const {
    Resources resources;
    for (const auto& section : sections_) {
        if (section.name.starts_with(".nv.shared.") && owner_of(section.name) == kernel)
            resources.shared_bytes = static_cast<std::int64_t>(section.size);
        if (section.name != ".nv.info") continue;
        for (const auto& [id, value] : attributes_in(section.bytes)) {
            if (value.size() != 8 || symbol_name(record_at<std::uint32_t>(value, 0)) != kernel) continue;
            const std::int64_t amount = record_at<std::int32_t>(value, 4);
            if (id == CubinAttribute::register_count) resources.registers = amount;
            if (id == CubinAttribute::frame_size || id == CubinAttribute::stack_size)
                resources.local_bytes = std::max(resources.local_bytes, amount);
        }
    }
    // From sm_90 on, the section also counts what the system reserves for each block.
    constexpr std::int64_t reserved_bytes = 1024;
    if (reserves_shared_ && resources.shared_bytes >= reserved_bytes)
        resources.shared_bytes -= reserved_bytes;
    return resources;
}

std::string_view Cubin::symbol_name(std::uint64_t index) const {
    return index < symbols_.size() ? symbols_[index].name : "";
}

// Debug sections shift the numbers of symbols, so relocations and attributes are described by name.
std::string Cubin::describe_relocations(const Section& section) const {
    const bool has_addends = section.type == SHT_RELA;
    std::string text;
    for (std::size_t at = 0; at < section.size; at += has_addends ? sizeof(Elf64_Rela) : sizeof(Elf64_Rel)) {
        const auto relocation = record_at<Elf64_Rel>(section.bytes, at);
        text += fmt::format("{} {} {} {};", relocation.r_offset, ELF64_R_TYPE(relocation.r_info),
                            symbol_name(ELF64_R_SYM(relocation.r_info)),
                            has_addends ? record_at<Elf64_Rela>(section.bytes, at).r_addend : 0);
    }
    return text;
}

std::string Cubin::describe_attributes(const Section& section, const NameSet& skipped_kernels) const {
    std::string text;
    for (const auto& attribute : attributes_in(section.bytes)) {
        if (attribute.id == CubinAttribute::register_limit) continue;  // the option, not its effect
        const bool names_one = section.name == ".nv.info" || attribute.id == CubinAttribute::parameter_bank;
        std::size_t symbols = attribute.id == CubinAttribute::externs ? attribute.value.size() / 4 : 0;
        if (names_one && attribute.value.size() >= 8) symbols = 1;
        std::string names;
        for (std::size_t i = 0; i < symbols; ++i)
            names += symbol_name(record_at<std::uint32_t>(attribute.value, 4 * i));
        if (skipped_kernels.contains(names)) continue;
        text += fmt::format("{} {} {};", attribute.id, names, attribute.value.substr(4 * symbols));
    }
    return text;
}

Digest Cubin::code(const NameSet& entries) const {
    NameSet skipped = kernels();
    std::erase_if(skipped,
                  [&](const std::string& name) { return entries.empty() || entries.contains(name); });

    std::vector<std::string> parts;
    for (const auto& section : sections_) {
        const bool is_relocations = section.type == SHT_REL || section.type == SHT_RELA;
        const bool is_debug = starts_with_one_of(
            section.name, ".debug .nv_debug .rel.debug .rela.debug .rel.nv_debug .rela.nv_debug .nv.merc");
        if (is_debug || section.size == 0 || skipped.contains(owner_of(section.name))) continue;
        if (is_relocations)
            parts.push_back(fmt::format("{} {}", section.name, describe_relocations(section)));
        else if (section.name.starts_with(".nv.info"))
            parts.push_back(fmt::format("{} {}", section.name, describe_attributes(section, skipped)));
        else if ((section.flags & SHF_ALLOC) != 0)
            parts.push_back(
                fmt::format("{} {} {} {}", section.name, section.flags, section.size, section.bytes));
    }
    for (const auto& symbol : symbols_)
        if (symbol.is_variable && !skipped.contains(owner_of(symbol.section)))
            parts.push_back(
                fmt::format("{} {} {} {}", symbol.name, symbol.section, symbol.value, symbol.size));

    std::sort(parts.begin(), parts.end());
    Digest digest;
    for (const auto& part : parts) digest = chain(digest, part);
    return digest;
}

}  // namespace flagsweep
