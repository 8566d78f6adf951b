#include "backend/emulator/hopper/dataflow.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <string>

#include "ptx/inspect.hpp"

namespace flagsweep::hopper {
namespace {

bool transfers_control(const ptx::Instruction& instruction) {
    const std::string& opcode = instruction.opcode;
    return opcode == "bra" || opcode == "brx" || opcode == "ret" || opcode == "exit" || opcode == "trap";
}

/// Whether ptxas still sees a call or a branch here when it fuses.
bool ends_machine_block(const ptx::Instruction& instruction) {
    const std::string& opcode = instruction.opcode;
    if (opcode == "call" || opcode == "membar" || opcode == "fence") return true;
    if (opcode == "mma" && instruction.has("m8n8k4")) return instruction.has("f16");
    if (opcode == "st") return instruction.guard.has_value();
    if (opcode == "rsqrt") return instruction.has("f64") && !instruction.has("ftz");
    if (opcode != "div" && opcode != "rem" && opcode != "sqrt" && opcode != "rcp") return false;
    return !instruction.has("approx") && !instruction.has("full") && !instruction.has("u32");
}

}  // namespace

Dataflow::Dataflow(const ptx::Function& function)
    : writers_(function.registers.size()),
      readers_(function.body.size()),
      definitions_(function.body.size()) {
    find_blocks(function);
    link_blocks(function);
    number_machine_blocks(function);
    std::vector<std::vector<std::size_t>> readers_of(function.registers.size());
    for (std::size_t index = 0; index < function.body.size(); ++index) {
        for (const ptx::RegisterId reg : ptx::registers_read(function.body[index]))
            readers_of[reg].push_back(index);
        for (const ptx::RegisterId reg : ptx::registers_written(function.body[index]))
            writers_[reg].push_back(index);
    }
    for (ptx::RegisterId reg = 0; reg < readers_of.size(); ++reg) {
        // Most registers have one writer, and one search then serves all their readers.
        if (writers_[reg].size() == 1) {
            connect(function, reg, readers_of[reg]);
        } else {
            for (const std::size_t& reader : readers_of[reg]) connect(function, reg, {&reader, 1});
        }
    }
}

std::optional<std::size_t> Dataflow::definition(std::size_t reader, ptx::RegisterId reg) const {
    for (const auto& [defined, writer] : definitions_[reader]) {
        if (defined == reg) return writer;
    }
    return std::nullopt;
}

bool Dataflow::keeps_value(ptx::RegisterId reg, std::size_t earlier, std::size_t later) const {
    const std::vector<std::size_t>& writers = writers_[reg];
    if (writers.empty() || (writers.size() == 1 && definition(earlier, reg))) return true;
    const auto next_write = std::lower_bound(writers.begin(), writers.end(), earlier);
    return block_of_[earlier] == block_of_[later] && earlier < later &&
           (next_write == writers.end() || *next_write >= later);
}

void Dataflow::find_blocks(const ptx::Function& function) {
    for (std::size_t index = 0; index < function.body.size(); ++index) {
        if (index == 0 || function.body[index].is_label() || transfers_control(function.body[index - 1])) {
            blocks_.push_back({.begin = index});
        }
        blocks_.back().end = index + 1;
        block_of_.push_back(blocks_.size() - 1);
    }
}

void Dataflow::link_blocks(const ptx::Function& function) {
    std::map<std::string, std::size_t> labelled;
    for (std::size_t block = 0; block < blocks_.size(); ++block) {
        labelled.emplace(function.body[blocks_[block].begin].label, block);
    }
    for (std::size_t block = 0; block < blocks_.size(); ++block) {
        const ptx::Instruction& last = function.body[blocks_[block].end - 1];
        std::set<std::size_t> successors;
        for (const std::string& label : ptx::branch_labels(function, last)) {
            if (const auto found = labelled.find(label); found != labelled.end())
                successors.insert(found->second);
        }
        const bool leaves_function = transfers_control(last) && successors.empty();
        if ((last.guard || !transfers_control(last)) && block + 1 < blocks_.size())
            successors.insert(block + 1);
        blocks_[block].successor_count = successors.size() + (leaves_function ? 1 : 0);
        for (const std::size_t successor : successors) blocks_[successor].predecessors.push_back(block);
    }
}

void Dataflow::number_machine_blocks(const ptx::Function& function) {
    std::vector<std::optional<std::size_t>> continuation(blocks_.size());
    std::vector<bool> continues_another(blocks_.size());
    for (std::size_t block = 1; block < blocks_.size(); ++block) {
        const std::vector<std::size_t>& from = blocks_[block].predecessors;
        continues_another[block] = from.size() == 1 && blocks_[from.front()].successor_count == 1;
        if (continues_another[block]) continuation[from.front()] = block;
    }
    machine_block_.resize(function.body.size());
    std::size_t number = 0;
    for (std::size_t head = 0; head < blocks_.size(); ++head) {
        if (continues_another[head]) continue;
        ++number;
        for (std::optional<std::size_t> block = head; block; block = continuation[*block]) {
            for (std::size_t index = blocks_[*block].begin; index < blocks_[*block].end; ++index) {
                machine_block_[index] = number;
                if (ends_machine_block(function.body[index])) ++number;
            }
        }
    }
}

Dataflow::Reaching Dataflow::reaching_writers(const ptx::Function& function, ptx::RegisterId reg,
                                              std::span<const std::size_t> readers) const {
    const std::vector<std::size_t>& writers = writers_[reg];
    Reaching found;
    std::vector<bool> visited(blocks_.size());
    // Each entry is a block, to be searched backwards from an instruction.
    std::vector<std::pair<std::size_t, std::size_t>> pending;
    for (const std::size_t reader : readers) pending.emplace_back(block_of_[reader], reader);
    while (!pending.empty()) {
        const auto [block, end] = pending.back();
        pending.pop_back();
        bool overwritten = false;
        auto after = std::lower_bound(writers.begin(), writers.end(), end);
        while (!overwritten && after != writers.begin() && *--after >= blocks_[block].begin) {
            found.writers.insert(*after);
            overwritten = !function.body[*after].guard;
        }
        if (overwritten) continue;
        if (block == 0) found.may_be_unwritten = true;
        for (const std::size_t predecessor : blocks_[block].predecessors) {
            if (!visited[predecessor]) pending.emplace_back(predecessor, blocks_[predecessor].end);
            visited[predecessor] = true;
        }
    }
    return found;
}

void Dataflow::connect(const ptx::Function& function, ptx::RegisterId reg,
                       std::span<const std::size_t> readers) {
    const Reaching reaching = reaching_writers(function, reg, readers);
    const bool is_unique = reaching.writers.size() == 1 && !reaching.may_be_unwritten;
    for (const std::size_t writer : reaching.writers) {
        for (const std::size_t reader : readers) {
            readers_[writer].push_back(reader);
            if (is_unique) definitions_[reader].emplace_back(reg, writer);
        }
    }
}

}  // namespace flagsweep::hopper
