#include "backend/emulator/instructions/table.hpp"

#include <algorithm>
#include <unordered_map>

namespace flagsweep::emulator {
namespace {

struct ModifierGroup {
    std::vector<std::string_view> alternatives;
    bool is_optional = false;
};

struct Pattern {
    std::vector<ModifierGroup> groups;
    const Row* row = nullptr;
};

using PatternsByOpcode = std::unordered_map<std::string_view, std::vector<Pattern>>;

std::vector<std::string_view> split_at(std::string_view text, char separator) {
    std::vector<std::string_view> pieces;
    for (std::size_t start = 0; start < text.size(); start += pieces.back().size() + 1)
        pieces.push_back(text.substr(start, text.find(separator, start) - start));
    return pieces;
}

void add_pattern(PatternsByOpcode& patterns, const Row& row) {
    const auto words = split_at(row.pattern, ' ');
    Pattern pattern{.row = &row};
    for (const std::string_view word : std::span(words).subspan(1)) {
        const bool is_optional = word.ends_with('?');
        pattern.groups.push_back(
            {split_at(word.substr(0, word.size() - (is_optional ? 1 : 0)), '|'), is_optional});
    }
    for (const std::string_view opcode : split_at(words[0], '|')) patterns[opcode].push_back(pattern);
}

PatternsByOpcode all_patterns() {
    PatternsByOpcode patterns;
    for (const auto family :
         {atomic_rows, bit_rows, collective_rows, comparison_rows, control_rows, conversion_rows, float_rows,
          half_rows, hint_rows, integer_rows, matrix_product_rows, matrix_transfer_rows, mbarrier_rows,
          memory_rows, move_rows, video_rows})
        for (const Row& row : family()) add_pattern(patterns, row);
    return patterns;
}

bool matches(const Pattern& pattern, const ptx::Instruction& instruction) {
    const auto& groups = pattern.groups;
    u32 taken = 0;
    const auto is_taken = [&](std::size_t group) { return (taken >> group & 1U) != 0; };
    std::size_t after_last_type = 0;
    for (const std::string& modifier : instruction.modifiers) {
        const bool is_type = ptx::parse_type(modifier).has_value();
        std::size_t group = is_type ? after_last_type : 0;
        for (; group < groups.size(); ++group) {
            const auto& words = groups[group].alternatives;
            if (!is_taken(group) && std::find(words.begin(), words.end(), modifier) != words.end()) break;
        }
        if (group == groups.size()) return false;
        taken |= 1U << group;
        if (is_type) after_last_type = group + 1;
    }
    for (std::size_t group = 0; group < groups.size(); ++group)
        if (!is_taken(group) && !groups[group].is_optional) return false;
    return true;
}

}  // namespace

void decode_plain(Emitter& out, const Operation& operation) {
    out.assign(out.apply(operation, out.sources(operation)));
}

const Row* find_row(const ptx::Instruction& instruction) {
    static const PatternsByOpcode patterns = all_patterns();
    const auto candidates = patterns.find(instruction.opcode);
    if (candidates == patterns.end()) return nullptr;
    for (const Pattern& pattern : candidates->second)
        if (matches(pattern, instruction)) return pattern.row;
    return nullptr;
}

}  // namespace flagsweep::emulator
