#include "cases/recording/debug_info.hpp"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "toolchain/words.hpp"

#include "capture/log.hpp"

namespace flagsweep {
namespace {

/// An array of structs inside a struct is spelled out up to so many members, and is bytes beyond.
constexpr std::size_t most_members = 256;

class DwarfFile {
public:
    explicit DwarfFile(std::string& bytes)
        : elf_((elf_version(EV_CURRENT), elf_memory(bytes.data(), bytes.size())), elf_end),
          dwarf_(elf_ ? dwarf_begin_elf(elf_.get(), DWARF_C_READ, nullptr) : nullptr, dwarf_end) {}

    Dwarf* get() const { return dwarf_.get(); }

private:
    std::unique_ptr<Elf, decltype(&elf_end)> elf_;
    std::unique_ptr<Dwarf, decltype(&dwarf_end)> dwarf_;
};

std::vector<Dwarf_Die> children_of(Dwarf_Die parent) {
    std::vector<Dwarf_Die> children;
    Dwarf_Die child;
    for (int none = dwarf_child(&parent, &child); none == 0; none = dwarf_siblingof(&child, &child))
        children.push_back(child);
    return children;
}

std::string text_of(Dwarf_Die die, unsigned name) {
    Dwarf_Attribute attribute;
    const char* text = dwarf_formstring(dwarf_attr_integrate(&die, name, &attribute));
    return text == nullptr ? "" : text;
}

std::optional<Dwarf_Word> number_of(Dwarf_Die die, unsigned name) {
    Dwarf_Attribute attribute;
    Dwarf_Word number = 0;
    if (dwarf_attr_integrate(&die, name, &attribute) == nullptr) return std::nullopt;
    if (dwarf_formudata(&attribute, &number) == 0) return number;
    Dwarf_Op* operations = nullptr;
    std::size_t count = 0;
    return dwarf_getlocation(&attribute, &operations, &count) == 0 && count == 1
               ? std::optional(operations->number)
               : std::nullopt;
}

struct BareType {
    std::optional<Dwarf_Die> die;  // none for void
    bool is_const = false;
    bool is_texture = false;
};

/// Without typedefs and qualifiers.
BareType type_of(Dwarf_Die die) {
    BareType type;
    for (Dwarf_Attribute attribute;
         dwarf_formref_die(dwarf_attr_integrate(&die, DW_AT_type, &attribute), &die) != nullptr;) {
        const int tag = dwarf_tag(&die);
        type.is_texture |= is_one_of(text_of(die, DW_AT_name),
                                     "cudaTextureObject_t cudaSurfaceObject_t CUtexObject CUsurfObject");
        type.is_const |= tag == DW_TAG_const_type;
        if (tag == DW_TAG_const_type || tag == DW_TAG_volatile_type || tag == DW_TAG_restrict_type ||
            tag == DW_TAG_typedef)
            continue;
        type.die = die;
        break;
    }
    return type;
}

std::optional<ElementType> number_type(std::size_t bytes, Dwarf_Word encoding) {
    if (encoding == DW_ATE_boolean) return ElementType::boolean;
    const char kind = encoding == DW_ATE_float                                      ? 'f'
                      : encoding == DW_ATE_signed || encoding == DW_ATE_signed_char ? 'i'
                                                                                    : 'u';
    const auto type = parse_value_type(fmt::format("{}{}", kind, 8 * bytes));
    return type ? std::optional(type->element) : std::nullopt;
}

std::string joined(const std::string& outer, const std::string& inner) {
    return outer.empty() || inner.empty() || inner.starts_with('[') ? outer + inner : outer + '.' + inner;
}

class InfoReader {
public:
    explicit InfoReader(DebugInfo& info) : info_(info) { info.types.emplace_back(); }

    void read_scope(Dwarf_Die scope) {
        for (Dwarf_Die die : children_of(scope)) {
            const int tag = dwarf_tag(&die);
            if (tag == DW_TAG_namespace) read_scope(die);
            std::string name = text_of(die, DW_AT_MIPS_linkage_name);
            if (name.empty()) name = text_of(die, DW_AT_linkage_name);
            if (name.empty()) name = text_of(die, DW_AT_name);
            if (tag == DW_TAG_variable) info_.variables[name] = layout_of(type_of(die));
            if (tag != DW_TAG_subprogram || dwarf_hasattr(&die, DW_AT_low_pc) == 0) continue;
            std::vector<Declared>& parameters = info_.functions[capture::full_name(name)] = {};
            for (Dwarf_Die child : children_of(die)) {
                if (dwarf_tag(&child) == DW_TAG_formal_parameter)
                    parameters.push_back({text_of(child, DW_AT_name), layout_of(type_of(child))});
            }
        }
        // Only now, since a struct may point to itself.
        for (; !unlinked_.empty(); unlinked_.pop_front())
            *unlinked_.front().first = *layout_of(unlinked_.front().second);
    }

private:
    const TypeLayout* layout_of(BareType type) {
        if (!type.die) return &info_.types.front();
        if (type.is_texture)
            return &info_.types.emplace_back(
                TypeLayout{.bytes = 8, .members = {{.type = ElementType::u64}}, .holds_texture = true});
        const Dwarf_Off offset = dwarf_dieoffset(&*type.die);
        if (!known_.contains(offset)) {
            TypeLayout layout = describe(*type.die);
            known_[offset] = &info_.types.emplace_back(std::move(layout));
        }
        return known_.at(offset);
    }

    TypeLayout describe(Dwarf_Die die) {
        const int tag = dwarf_tag(&die);
        if (tag == DW_TAG_pointer_type || tag == DW_TAG_reference_type) {
            BareType target = type_of(die);
            TypeLayout* pointee = unlinked_.emplace_back(&info_.types.emplace_back(), target).first;
            return {8,
                    {{.type = ElementType::u64, .pointee = pointee, .is_const_pointee = target.is_const}},
                    target.die && dwarf_tag(&*target.die) == DW_TAG_subroutine_type};
        }
        if (tag == DW_TAG_array_type) {
            std::size_t count = 1;
            for (const Dwarf_Die& range : children_of(die))
                count *= number_of(range, DW_AT_count)
                             .value_or(number_of(range, DW_AT_upper_bound).value_or(0) + 1);
            return repeated(*layout_of(type_of(die)), count);
        }
        const std::size_t bytes = std::max<Dwarf_Word>(number_of(die, DW_AT_byte_size).value_or(1), 1);
        if (const auto own = parse_value_type(text_of(die, DW_AT_name));
            own && own->bytes() == bytes && (own->lanes > 1 || text_of(die, DW_AT_name).starts_with("__")))
            return {bytes, {{.count = own->lanes, .type = own->element}}};
        if (const auto pytorchs = parse_value_type("c10::" + text_of(die, DW_AT_name));
            pytorchs && pytorchs->bytes() == bytes)
            return {bytes, {{.type = pytorchs->element}}};
        if (tag == DW_TAG_structure_type || tag == DW_TAG_class_type) return describe_struct(die, bytes);
        const auto type = number_type(bytes, number_of(die, DW_AT_encoding).value_or(DW_ATE_signed));
        return (tag == DW_TAG_base_type || tag == DW_TAG_enumeration_type) && type
                   ? TypeLayout{bytes, {{.type = *type}}}
                   : opaque(bytes);
    }

    static TypeLayout opaque(std::size_t bytes) { return {bytes, {{.count = bytes, .is_opaque = true}}}; }

    static TypeLayout repeated(const TypeLayout& element, std::size_t count) {
        TypeLayout whole = element;
        whole.bytes *= count;
        if (!element.is_struct()) {
            whole.members.front().count *= count;
            return whole;
        }
        whole.element = element.element != nullptr ? element.element : &element;
        whole.members = opaque(whole.bytes).members;
        if (count * element.members.size() > most_members) return whole;
        whole.members.clear();
        for (std::size_t index = 0; index < count; ++index)
            append(whole, element, fmt::format("[{}]", index), index * element.bytes);
        return whole;
    }

    static void append(TypeLayout& whole, const TypeLayout& part, const std::string& name, std::size_t at) {
        whole.holds_texture |= part.holds_texture;
        whole.holds_code_address |= part.holds_code_address;
        for (Member member : part.members) {
            member.path = joined(name, member.path);
            member.at += at;
            whole.members.push_back(std::move(member));
        }
    }

    TypeLayout describe_struct(Dwarf_Die die, std::size_t bytes) {
        TypeLayout whole{bytes, {}};
        for (Dwarf_Die child : children_of(die)) {
            const auto at = number_of(child, DW_AT_data_member_location);
            if (!at) continue;
            if (dwarf_hasattr(&child, DW_AT_bit_size) != 0) return opaque(bytes);
            const std::string name = dwarf_tag(&child) == DW_TAG_member ? text_of(child, DW_AT_name) : "";
            whole.holds_code_address |= name.starts_with("__vptr");
            append(whole, *layout_of(type_of(child)), name.starts_with("__b_") ? "" : name, *at);
        }
        // An empty base class has a byte, which it shares with a member.
        std::erase_if(whole.members, [&](const Member& member) {
            return member.path.empty() && member.bytes() == 1 && whole.members.size() > 1;
        });
        return whole.members.empty() ? opaque(bytes) : whole;
    }

    DebugInfo& info_;
    std::map<Dwarf_Off, const TypeLayout*> known_;
    std::deque<std::pair<TypeLayout*, BareType>> unlinked_;
};

}  // namespace

std::unique_ptr<const DebugInfo> read_debug_info(std::string cubin) {
    auto info = std::make_unique<DebugInfo>();
    const DwarfFile file(cubin);
    InfoReader reader(*info);
    Dwarf_Die root;
    for (Dwarf_CU* unit = nullptr; file.get() != nullptr && dwarf_get_units(file.get(), unit, &unit, nullptr,
                                                                            nullptr, &root, nullptr) == 0;)
        reader.read_scope(root);
    return info;
}

std::vector<std::filesystem::path> files_with_lines(std::string cubin) {
    std::vector<std::filesystem::path> paths;
    const DwarfFile file(cubin);
    Dwarf_CU* unit = nullptr;
    Dwarf_Files* files = nullptr;
    std::size_t count = 0;
    for (Dwarf_Off offset = 0;
         file.get() != nullptr &&
         dwarf_next_lines(file.get(), offset, &offset, &unit, &files, &count, nullptr, nullptr) == 0;) {
        for (std::size_t index = 1; index < count; ++index)
            paths.emplace_back(dwarf_filesrc(files, index, nullptr, nullptr));
    }
    return paths;
}

}  // namespace flagsweep
