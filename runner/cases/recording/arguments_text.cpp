#include "cases/recording/arguments_text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <fstream>

#include "cases/toml/config/toml_text.hpp"
#include "data/elements.hpp"

namespace flagsweep {
namespace {

/// Beyond so many pointers into one allocation, they are rows of one array, and not arrays in a pool.
constexpr std::size_t most_pieces = 32;

bool has_numbers(const TypeLayout& type) {
    return !type.holds_code_address &&
           std::ranges::any_of(type.members, [](const Member& member) { return member.pointee == nullptr; });
}

bool are_alike(const TypeLayout& first, const TypeLayout& second) {
    return first.bytes == second.bytes &&
           std::ranges::equal(first.members, second.members, {}, &Member::type, &Member::type);
}

bool differ_within(const std::filesystem::path& first, const std::filesystem::path& second, std::size_t start,
                   std::size_t bytes) {
    std::array files{std::ifstream(first, std::ios::binary), std::ifstream(second, std::ios::binary)};
    std::array<std::string, 2> pieces;
    for (std::ifstream& file : files) file.seekg(static_cast<std::streamoff>(start));
    for (std::size_t done = 0; done < bytes && pieces[0] == pieces[1]; done += pieces[0].size()) {
        for (std::size_t side = 0; side < 2; ++side) {
            pieces[side].resize(std::min<std::size_t>(bytes - done, 1 << 20));
            files[side].read(pieces[side].data(), std::ssize(pieces[side]));
        }
    }
    return pieces[0] != pieces[1];
}

/// In the fewest digits that give the bits back.
std::string number_text(ElementType type, const std::byte* bytes) {
    const long double value = load_element(type, bytes);
    if (!traits(type).is_float)
        return fmt::format(value > INT64_MAX ? fmt::runtime("\"{:.0f}\"") : fmt::runtime("{:.0f}"), value);
    const std::string text = type == ElementType::f64 ? fmt::format("{}", static_cast<double>(value))
                                                      : fmt::format("{}", static_cast<float>(value));
    if (std::isnan(value)) return "\"nan\"";
    if (std::isinf(value) || (value != 0 && std::fabs(value) < 1e-300L)) return '"' + text + '"';
    return text.find_first_of(".e") == std::string::npos ? text + ".0" : text;
}

std::string usual_tolerance(ElementType type) {
    if (!traits(type).is_float) return "{ diff_count = 0 }";
    return fmt::format("{{ diff_rel_l2_err = {} }}", usual_relative_tolerance(type));
}

}  // namespace

ArgumentsText::ArgumentsText(const capture::Take& take, const TakeTypes& types,
                             std::filesystem::path captured, const std::vector<std::string>& symbol_keys)
    : take_(take), captured_(std::move(captured)), typed_(type_memory(take, types)) {
    for (std::size_t memory = 0; memory < typed_.size(); ++memory) pieces_.push_back(pieces_of(memory));
    choose_outputs();
    for (std::size_t memory = 0; memory < typed_.size(); ++memory) {
        const std::vector<Piece>& pieces = pieces_[memory];
        const bool is_whole = pieces.size() == 1 &&
                              pieces[0].count * pieces[0].segment.element->bytes == take.memory[memory].bytes;
        if (!is_whole) pieces_[memory].insert(pieces.begin(), {0, take.memory[memory].bytes, {}});
        names_.push_back(!is_reached(memory) ? ""
                                             : unused(typed_[memory].segments.begin()->second.name +
                                                      (is_whole ? "" : "_allocation")));
    }
    for (std::size_t memory = 0; memory < typed_.size(); ++memory) {
        if (is_reached(memory)) add_memory(memory, symbol_keys[memory]);
    }
}

std::vector<ArgumentsText::Piece> ArgumentsText::pieces_of(std::size_t memory) const {
    std::vector<Piece> pieces;
    for (const auto& [offset, segment] : typed_[memory].segments) {
        const bool joins = typed_[memory].segments.size() > most_pieces && !pieces.empty() &&
                           are_alike(*pieces.back().segment.element, *segment.element);
        // A kernel may index backwards from the first pointer.
        if (!joins)
            pieces.push_back(
                {.start = pieces.empty() ? offset % segment.element->bytes : offset, .segment = segment});
    }
    std::size_t end = take_.memory[memory].bytes;
    std::for_each(pieces.rbegin(), pieces.rend(), [&](Piece& piece) {
        piece.count = (std::exchange(end, piece.start) - piece.start) / piece.segment.element->bytes;
    });
    std::erase_if(pieces, [](const Piece& piece) { return piece.count == 0; });
    return pieces;
}

void ArgumentsText::choose_outputs() {
    // If nothing changed, the kernel wrote what was there, and the signature is all that is left to go by.
    for (const bool by_signature : {false, true}) {
        bool found = false;
        for (std::size_t memory = 0; memory < typed_.size(); ++memory) {
            const capture::Memory& kept = take_.memory[memory];
            for (Piece& piece : pieces_[memory]) {
                if (kept.after.empty() || !has_numbers(*piece.segment.element)) continue;
                piece.is_output =
                    by_signature ? !piece.segment.is_const && kept.symbol.empty()
                                 : kept.before != kept.after &&
                                       differ_within(captured_ / kept.before, captured_ / kept.after,
                                                     piece.start, piece.count * piece.segment.element->bytes);
                found |= piece.is_output;
            }
        }
        if (found && by_signature && take_.fault.empty())
            notes_.emplace_back(
                "it changed no memory, so each pointer that is not const is taken for an output");
        if (found) return;
    }
    throw InputError("it writes no memory");
}

std::string ArgumentsText::unused(const std::string& name) {
    const std::string wanted = name.empty() ? "unnamed" : name;
    std::string candidate = wanted;
    for (int number = 2; !taken_.insert(candidate).second; ++number)
        candidate = fmt::format("{}_{}", wanted, number);
    return candidate;
}

std::string ArgumentsText::tolerance_key(ElementType type) {
    // A sum in f64 of f32 terms is no more precise than they are.
    for (const std::vector<Piece>& pieces : pieces_) {
        for (const Piece& piece : pieces) {
            if (type == ElementType::f64 && piece.segment.element != nullptr &&
                std::ranges::count(piece.segment.element->members, ElementType::f32, &Member::type) > 0)
                type = ElementType::f32;
        }
    }
    if (tolerance_.empty()) tolerance_ = usual_tolerance(type);
    return tolerance_ == usual_tolerance(type) ? "" : fmt::format(", tolerance = {}", usual_tolerance(type));
}

std::string ArgumentsText::type_keys(const Piece& piece) {
    const TypeLayout bytes;
    const TypeLayout& type = piece.segment.element != nullptr ? *piece.segment.element : bytes;
    const std::string role = piece.is_output ? ", role = \"inout\"" : "";
    const Member& first = type.members.front();
    if (!type.is_struct() || !has_numbers(type)) {
        const ElementType element = type.is_struct() ? ElementType::u8 : first.type;
        const std::size_t each = type.bytes / traits(element).bytes;
        if (piece.is_output && first.is_opaque)
            notes_.push_back(fmt::format(
                "'{}' has no type in the source, so it is compared as bytes; give it its 'type' and 'shape'",
                piece.segment.name));
        return fmt::format("type = \"{}\", shape = {}{}{}", traits(element).name,
                           each > 1 && piece.count > 1 ? fmt::format("[{}, {}]", piece.count, each)
                                                       : std::to_string(piece.count * each),
                           role, piece.is_output ? tolerance_key(element) : "");
    }
    std::string fields;
    for (const Member& member : type.members) {
        if (member.pointee != nullptr) continue;
        fields +=
            fmt::format("    {{ name = {}, type = \"{}\", at = {}{}{} }},\n",
                        toml_string(member.path.empty() ? "base" : member.path), traits(member.type).name,
                        member.at, member.count > 1 ? fmt::format(", shape = {}", member.count) : "",
                        piece.is_output ? tolerance_key(member.type) : "");
    }
    return fmt::format("shape = {}{}, size = {}, fields = [\n{}  ]", piece.count, role, type.bytes, fields);
}

std::string ArgumentsText::file_key(std::string_view key, const std::string& file) {
    files_.insert(file);
    return fmt::format(", {} = \"data/{}\"", key, file);
}

void ArgumentsText::add_memory(std::size_t memory, const std::string& symbol_keys) {
    const std::vector<Piece>& pieces = pieces_[memory];
    std::string keys =
        type_keys(pieces.front()) + symbol_keys + file_key("file", take_.memory[memory].before);
    if (take_.fault.empty() && std::ranges::any_of(pieces, &Piece::is_output))
        keys += file_key("recorded", take_.memory[memory].after);
    std::string pointers;
    for (const auto& [at, pointer] : typed_[memory].pointers) {
        if (!take_.memory[pointer.buffer].symbol.empty())
            throw InputError("its memory holds the address of a __device__ variable");
        pointers += fmt::format("    {{ at = {}, to = {}{} }},\n", at, toml_string(names_[pointer.buffer]),
                                pointer.offset > 0 ? fmt::format(", offset = {}", pointer.offset) : "");
    }
    if (!pointers.empty()) keys += fmt::format(", pointers = [\n{}  ]", pointers);
    lines_.push_back(fmt::format("{{ name = {}, {} }}", toml_string(names_[memory]), keys));
    if (pieces.front().segment.element != nullptr)
        starts_[{memory, 0}] = {names_[memory], pieces.front().segment.element};
    for (const Piece& piece : std::span(pieces).subspan(1)) {
        if (!piece.is_output) continue;
        const std::string name = unused(piece.segment.name);
        starts_[{memory, piece.start}] = {name, piece.segment.element};
        lines_.push_back(fmt::format("{{ name = {}, {}, {} }}", toml_string(name),
                                     pointer_keys({0, memory, piece.start}), type_keys(piece)));
    }
}

std::string ArgumentsText::pointer_keys(const Relocation& pointer) const {
    return fmt::format("points_to = {}{}", toml_string(names_[pointer.buffer]),
                       pointer.offset > 0 ? fmt::format(", offset = {}", pointer.offset) : "");
}

std::string ArgumentsText::value_keys(const Parameter& parameter, const Member& member, std::size_t at,
                                      const std::string& name) {
    if (const Relocation* pointer = pointer_at(parameter.pointers, member, at)) return pointer_keys(*pointer);
    const std::byte* bytes = &parameter.bytes[at];
    if (member.pointee != nullptr) {
        if (load_element(ElementType::u64, bytes) != 0)
            notes_.push_back(fmt::format(
                "'{}' points into no allocation that the GPU had, and is null in the replay", name));
        return "value = \"null\"";
    }
    const ElementType type = member.type == ElementType::boolean && std::to_integer<int>(*bytes) > 1
                                 ? ElementType::u8
                                 : member.type;
    return fmt::format("type = \"{}\", value = {}", traits(type).name, number_text(type, bytes));
}

std::string ArgumentsText::add_parameter(const Parameter& parameter, const Declared& declared) {
    const TypeLayout& type = *declared.type;
    if (type.holds_texture)
        throw InputError(fmt::format("its parameter '{}' is a texture or a surface", declared.name));
    if (type.holds_code_address)
        throw InputError(fmt::format("its parameter '{}' holds the address of a function", declared.name));
    const Member& first = type.members.front();
    std::string wanted = declared.name;
    std::string keys;
    if (!type.is_struct() && first.count == 1 && !first.is_opaque) {
        const Relocation* pointer = pointer_at(parameter.pointers, first, 0);
        const auto start =
            pointer != nullptr ? starts_.find({pointer->buffer, pointer->offset}) : starts_.end();
        if (start != starts_.end() && first.pointee != nullptr &&
            are_alike(*start->second.second, *first.pointee))
            return start->second.first;
        keys = value_keys(parameter, first, 0, declared.name);
        if (pointer != nullptr) wanted += "_pointer";
    } else {
        for (const Member& member : type.members) {
            for (std::size_t at = member.at; at < member.at + member.bytes();) {
                std::string name = member.path;
                if (member.count > 1 || name.empty())
                    name += fmt::format("[{}]", (at - member.at) / traits(member.type).bytes);
                const std::string full = declared.name + (name.starts_with('[') ? "" : ".") + name;
                keys += fmt::format("    {{ name = {}, at = {}, {} }},\n", toml_string(full), at,
                                    value_keys(parameter, member, at, full));
                at += pointer_at(parameter.pointers, member, at) != nullptr ? 8 : traits(member.type).bytes;
            }
        }
        keys = fmt::format("size = {}, fields = [\n{}  ]", type.bytes, keys);
    }
    const auto [known, is_new] = parameters_.try_emplace(declared.name + '\n' + keys);
    if (is_new)
        lines_.push_back(
            fmt::format("{{ name = {}, {} }}", toml_string(known->second = unused(wanted)), keys));
    return known->second;
}

std::string ArgumentsText::text() const {
    return fmt::format("tolerance = {}\nargs = [\n  {},\n]\n", tolerance_, fmt::join(lines_, ",\n  "));
}

}  // namespace flagsweep
