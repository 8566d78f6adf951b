#include "backend/emulator/decode/registers.hpp"

#include <algorithm>
#include <map>

#include "ptx/inspect.hpp"

namespace flagsweep::emulator {
namespace {

constexpr std::size_t no_index = ~std::size_t{0};

/// Positions count instructions in the order of the layout.
struct LiveRange {
    std::size_t first = no_index;
    std::size_t last = 0;
    std::vector<std::size_t> needed_by;   // blocks that read the value that they were entered with
    std::vector<std::size_t> defined_in;  // blocks that overwrite it in every lane
    std::size_t writers = 0;
    std::size_t readers = 0;
    bool live_at_entry = false;

    void cover(std::size_t position) {
        first = std::min(first, position);
        last = std::max(last, position);
    }
};

class Liveness {
public:
    Liveness(const ptx::Function& function, const ControlFlow& flow)
        : ranges_(function.registers.size()), blocks_(flow.blocks.size()) {
        std::size_t position = 0;
        for (const std::size_t block : flow.layout) {
            blocks_[block].first = position++;
            for (std::size_t index = flow.blocks[block].begin; index < flow.blocks[block].end; ++index)
                record(function.body[index], block, position++);
            blocks_[block].last = position++;
            for (const std::size_t next : flow.blocks[block].successors)
                blocks_[next].predecessors.push_back(block);
        }
        for (std::size_t reg = 0; reg < ranges_.size(); ++reg) propagate(reg);
    }

    const std::vector<LiveRange>& ranges() const { return ranges_; }

private:
    struct BlockFacts {
        std::size_t first = 0;
        std::size_t last = 0;
        std::vector<std::size_t> predecessors;
        // Marks for the register being propagated.
        std::size_t defines = no_index;
        std::size_t needs = no_index;
    };

    void record(const ptx::Instruction& instruction, std::size_t block, std::size_t position) {
        for (const ptx::RegisterId reg : ptx::registers_read(instruction)) {
            LiveRange& range = ranges_[reg];
            range.cover(position);
            ++range.readers;
            if (range.defined_in.empty() || range.defined_in.back() != block)
                range.needed_by.push_back(block);
        }
        for (const ptx::RegisterId reg : ptx::registers_written(instruction)) {
            ranges_[reg].cover(position);
            ++ranges_[reg].writers;
            if (!instruction.guard) ranges_[reg].defined_in.push_back(block);
        }
    }

    void propagate(std::size_t reg) {
        LiveRange& range = ranges_[reg];
        for (const std::size_t block : range.defined_in) blocks_[block].defines = reg;
        std::vector<std::size_t>& pending = range.needed_by;
        while (!pending.empty()) {
            BlockFacts& block = blocks_[pending.back()];
            pending.pop_back();
            if (block.needs == reg) continue;
            block.needs = reg;
            range.cover(block.first);
            for (const std::size_t earlier : block.predecessors) {
                range.cover(blocks_[earlier].last);
                if (blocks_[earlier].defines != reg) pending.push_back(earlier);
            }
        }
        range.live_at_entry = blocks_[0].needs == reg;
    }

    std::vector<LiveRange> ranges_;
    std::vector<BlockFacts> blocks_;
};

}  // namespace

Width width_of(ptx::Type type) {
    if (type == ptx::Type::pred) return Width::predicate;
    return ptx::size_of(type) >= 8 ? Width::wide : Width::narrow;
}

u32 slot_bytes(Width width) {
    if (width == Width::predicate) return sizeof(Mask);
    return width == Width::wide ? sizeof(Lanes<u64>) : sizeof(Lanes<u32>);
}

Slot RegisterFile::acquire(Width width) {
    if (auto& released = released_[static_cast<std::size_t>(width)]; !released.empty()) {
        const Slot slot = released.back();
        released.pop_back();
        return slot;
    }
    if (width == Width::predicate && next_predicate_ % predicate_group_bytes == 0) {
        next_predicate_ = bytes_;
        bytes_ += predicate_group_bytes;
    }
    u32& cursor = width == Width::predicate ? next_predicate_ : bytes_;
    const Slot slot{cursor, Bank::registers, width};
    cursor += slot_bytes(width);
    return slot;
}

void RegisterFile::release(Slot slot) { released_[static_cast<std::size_t>(slot.width)].push_back(slot); }

RegisterAssignment assign_registers(const ptx::Function& function, const ControlFlow& flow) {
    const Liveness liveness(function, flow);
    const auto& ranges = liveness.ranges();
    std::multimap<std::size_t, std::size_t> by_start;
    for (std::size_t reg = 0; reg < ranges.size(); ++reg)
        if (ranges[reg].first != no_index) by_start.emplace(ranges[reg].first, reg);

    RegisterAssignment assignment{std::vector<Slot>(ranges.size()), std::vector<std::size_t>(ranges.size()),
                                  std::vector<bool>(ranges.size()), std::vector<bool>(ranges.size())};
    std::multimap<std::size_t, Slot> by_end;
    for (const auto& [start, reg] : by_start) {
        for (; !by_end.empty() && by_end.begin()->first < start; by_end.erase(by_end.begin()))
            assignment.file.release(by_end.begin()->second);
        const Slot slot = assignment.file.acquire(width_of(function.registers[reg].type));
        by_end.emplace(ranges[reg].last, slot);
        assignment.slots[reg] = slot;
        assignment.readers[reg] = ranges[reg].readers;
        assignment.may_be_unset[reg] = ranges[reg].live_at_entry;
        assignment.has_one_definition[reg] = ranges[reg].writers == 1 && !ranges[reg].live_at_entry;
        if (ranges[reg].live_at_entry) assignment.read_before_written.push_back(slot);
    }
    assignment.file.forget_released();
    return assignment;
}

}  // namespace flagsweep::emulator
