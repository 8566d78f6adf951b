#pragma once

#include <set>

#include "capture/log.hpp"
#include "cases/recording/debug_info.hpp"

namespace flagsweep {

/// Part of a memory, from where some pointer enters it to where the next does.
struct Segment {
    std::string name;  // after that pointer: "model.fields[1].values"
    const TypeLayout* element = nullptr;
    bool is_const = false;
};

struct TypedMemory {
    std::map<std::size_t, Segment> segments;     // by offset; none if no step can reach the memory
    std::map<std::size_t, Relocation> pointers;  // those that are pointers by their type, by place
};

/// What the sources say of a take.
struct TakeTypes {
    std::vector<const std::vector<Declared>*> parameters;  // for each step; null for a copy
    std::vector<const TypeLayout*> variables;  // for each memory; null but for the user's variables
};

/// The relocation at this member of a parameter, if the member's type lets it be an address.
const Relocation* pointer_at(const std::vector<Relocation>& found, const Member& member, std::size_t at);

/// Follows the types from the parameters and variables through every pointer. One for each memory.
std::vector<TypedMemory> type_memory(const capture::Take& take, const TakeTypes& types);

}  // namespace flagsweep
