#include "backend/emulator/decode/control_flow.hpp"

#include <algorithm>

#include "ptx/inspect.hpp"

namespace flagsweep::emulator {
namespace {

bool ends_block(const ptx::Instruction& instruction) {
    const std::string& opcode = instruction.opcode;
    return opcode == "bra" || opcode == "brx" || opcode == "ret" || opcode == "exit";
}

/// Orders strongly connected components topologically (Tarjan), and then the inside of each in the same
/// way, as if the edges back to its head were not there.
class LoopOrder {
public:
    explicit LoopOrder(ControlFlow& flow) : flow_(flow), number_(flow.blocks.size(), unvisited) {}

    void lay_out(std::size_t head) {
        Components components;
        number_[head] = finished;
        for (const std::size_t next : flow_.blocks[head].successors)
            if (number_[next] == unvisited) visit(next, components);
        flow_.layout.push_back(head);
        std::reverse(components.begin(), components.end());
        for (const auto& component : components) {
            for (const std::size_t block : component) number_[block] = unvisited;
            lay_out(component.front());
        }
    }

private:
    using Components = std::vector<std::vector<std::size_t>>;
    static constexpr std::size_t unvisited = 0;
    static constexpr std::size_t finished = ~std::size_t{0};

    std::size_t visit(std::size_t block, Components& components) {
        stack_.push_back(block);
        const std::size_t own = number_[block] = stack_.size();
        std::size_t lowest = own;
        for (const std::size_t next : flow_.blocks[block].successors)
            lowest = std::min(lowest, number_[next] == unvisited ? visit(next, components) : number_[next]);
        if (lowest == own) {
            components.emplace_back(stack_.begin() + static_cast<std::ptrdiff_t>(own - 1), stack_.end());
            stack_.resize(own - 1);
            for (const std::size_t member : components.back()) number_[member] = finished;
        }
        return lowest;
    }

    ControlFlow& flow_;
    std::vector<std::size_t> number_;
    std::vector<std::size_t> stack_;
};

}  // namespace

ControlFlow analyse_control_flow(const ptx::Function& function) {
    ControlFlow flow;
    const auto& body = function.body;
    for (std::size_t index = 0; index < body.size(); ++index) {
        if (index == 0 || body[index].is_label() || ends_block(body[index - 1]))
            flow.blocks.push_back({index});
        flow.blocks.back().end = index + 1;
        if (body[index].is_label()) flow.block_of_label[body[index].label] = flow.blocks.size() - 1;
    }
    for (std::size_t index = 0; index < flow.blocks.size(); ++index) {
        BasicBlock& block = flow.blocks[index];
        const ptx::Instruction& last = body[block.end - 1];
        for (const std::string& label : ptx::branch_labels(function, last))
            if (const auto target = flow.block_of_label.find(label); target != flow.block_of_label.end())
                block.successors.push_back(target->second);
        if (!ends_block(last) || last.guard) {
            block.falls_into = index + 1;
            block.successors.push_back(index + 1);
        }
    }
    LoopOrder(flow).lay_out(0);
    return flow;
}

}  // namespace flagsweep::emulator
