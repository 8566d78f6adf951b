#include "cases/recording/typed_take.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace flagsweep {
namespace {

const TypeLayout unknown_type;

bool may_be_address(const Member& member) {
    return member.is_opaque || member.type == ElementType::u64 || member.type == ElementType::i64;
}

class Typist {
public:
    explicit Typist(const capture::Take& take) : take_(take), typed_(take.memory.size()) {}

    std::vector<TypedMemory> run(const TakeTypes& types) {
        for (std::size_t step = 0; step < take_.steps.size(); ++step) {
            const std::vector<Parameter>& parameters = take_.steps[step].launch.parameters;
            for (std::size_t index = 0; index < parameters.size(); ++index) {
                const Declared& declared = types.parameters[step]->at(index);
                for (const Relocation& pointer : parameters[index].pointers)
                    follow(pointer, pointer.at, {declared.name, declared.type}, false);
            }
        }
        for (std::size_t memory = 0; memory < typed_.size(); ++memory) {
            if (const TypeLayout* type = types.variables[memory])
                enter(memory, 0, {capture::plain_name(take_.memory[memory].symbol), type});
        }
        // Each round may find the type of more memory, and so more pointers.
        while (std::exchange(has_grown_, false)) {
            for (std::size_t memory = 0; memory < typed_.size(); ++memory) follow_stored(memory);
            if (has_grown_) continue;
            for (const capture::Step& step : take_.steps) {
                if (step.launch.copy) type_ends(*step.launch.copy);
            }
        }
        return std::move(typed_);
    }

private:
    void enter(std::size_t memory, std::size_t offset, Segment segment) {
        if (segment.element->element != nullptr) segment.element = segment.element->element;
        if (offset == take_.memory[memory].bytes) offset = 0;  // a pointer to the end
        const auto [held, is_new] = typed_[memory].segments.try_emplace(offset, segment);
        has_grown_ |= is_new;
        const auto is_unknown = [](const Segment& each) {
            return !each.element->is_struct() && each.element->members.front().is_opaque;
        };
        if (is_unknown(held->second) && !is_unknown(segment)) held->second.element = segment.element;
        held->second.is_const &= segment.is_const;
    }

    /// `at` is the pointer's place in a run of the holder's elements. Returns whether it is one.
    bool follow(const Relocation& pointer, std::size_t at, const Segment& holder, bool is_indexed) {
        const TypeLayout& type = *holder.element;
        const std::size_t within = at % type.bytes;
        const auto member = std::ranges::find_if(
            type.members, [&](const Member& each) { return within - each.at < each.bytes(); });
        if (member == type.members.end() || !may_be_address(*member)) return false;
        std::string name = holder.name;
        if (is_indexed && type.is_struct()) name += fmt::format("[{}]", at / type.bytes);
        if (!member->path.empty()) name += (member->path.starts_with('[') ? "" : ".") + member->path;
        if (member->count > 1 || (is_indexed && !type.is_struct()))
            name += fmt::format("[{}]", (type.is_struct() ? within - member->at : at) / 8);
        enter(pointer.buffer, pointer.offset,
              {name, member->pointee != nullptr ? member->pointee : &unknown_type, member->is_const_pointee});
        return true;
    }

    void follow_stored(std::size_t memory) {
        TypedMemory& typed = typed_[memory];
        for (const Relocation& pointer : take_.memory[memory].pointers) {
            if (typed.segments.empty() || typed.pointers.contains(pointer.at)) continue;
            const auto [start, segment] = *segment_at(memory, pointer.at);
            const std::size_t first = start <= pointer.at ? start : start % segment.element->bytes;
            if (first <= pointer.at && follow(pointer, pointer.at - first, segment,
                                              take_.memory[memory].bytes > segment.element->bytes))
                typed.pointers[pointer.at] = pointer;
        }
    }

    std::map<std::size_t, Segment>::const_iterator segment_at(std::size_t memory, std::size_t offset) const {
        const auto after = typed_[memory].segments.upper_bound(offset);
        return after == typed_[memory].segments.begin() ? after : std::prev(after);
    }

    /// An end that no kernel sees takes the other's type.
    void type_ends(const Copy& copy) {
        const bool has_from = !typed_[copy.from].segments.empty();
        if (has_from == !typed_[copy.to].segments.empty()) {
            if (!has_from) enter(copy.to, 0, {"copied", &unknown_type});
            return;
        }
        const Segment other =
            (has_from ? segment_at(copy.from, copy.from_offset) : segment_at(copy.to, copy.to_offset))
                ->second;
        const bool is_from_host = take_.memory[copy.from].after.empty();
        enter(has_from ? copy.to : copy.from, 0,
              {(has_from       ? "copy_of_"
                : is_from_host ? "host_"
                               : "source_of_") +
                   other.name,
               other.element, !has_from});
    }

    const capture::Take& take_;
    std::vector<TypedMemory> typed_;
    bool has_grown_ = true;
};

}  // namespace

const Relocation* pointer_at(const std::vector<Relocation>& found, const Member& member, std::size_t at) {
    const auto pointer = std::ranges::find(found, at, &Relocation::at);
    return pointer != found.end() && may_be_address(member) && at + 8 <= member.at + member.bytes()
               ? &*pointer
               : nullptr;
}

std::vector<TypedMemory> type_memory(const capture::Take& take, const TakeTypes& types) {
    return Typist(take).run(types);
}

}  // namespace flagsweep
