#include "ptx/branches.hpp"

#include <map>
#include <utility>

#include "ptx/inspect.hpp"

namespace flagsweep::ptx {
namespace {

/// By instruction. One more node, after the last, stands for the function's end.
using Edges = std::vector<std::vector<std::size_t>>;

constexpr std::size_t no_node = SIZE_MAX;

Edges successors_in(const Function& function) {
    const std::size_t end = function.body.size();
    std::map<std::string, std::size_t> labels;
    for (std::size_t at = 0; at < end; ++at)
        if (function.body[at].is_label()) labels[function.body[at].label] = at;
    Edges successors(end + 1);
    for (std::size_t at = 0; at < end; ++at) {
        const Instruction& instruction = function.body[at];
        for (const std::string& label : branch_labels(function, instruction))
            successors[at].push_back(labels.contains(label) ? labels[label] : end);
        if (instruction.opcode == "ret" || instruction.opcode == "exit" || instruction.opcode == "trap")
            successors[at].push_back(end);
        if (successors[at].empty() || instruction.guard) successors[at].push_back(at + 1);
    }
    return successors;
}

/// Of a walk backwards from the end, which so comes last.
std::vector<std::size_t> postorder_from_end(const Edges& successors) {
    Edges unvisited(successors.size());
    for (std::size_t at = 0; at < successors.size(); ++at)
        for (const std::size_t next : successors[at]) unvisited[next].push_back(at);
    std::vector<bool> is_seen(successors.size());
    std::vector<std::size_t> order;
    for (std::vector path{successors.size() - 1}; !path.empty();) {
        std::vector<std::size_t>& left = unvisited[path.back()];
        if (left.empty()) {
            order.push_back(path.back());
            path.pop_back();
            continue;
        }
        if (!is_seen[left.back()]) path.push_back(left.back());
        is_seen[left.back()] = true;
        left.pop_back();
    }
    return order;
}

/// The immediate post-dominators, by Cooper, Harvey and Kennedy's iteration. None in an endless loop.
std::vector<std::size_t> meeting_points(const Edges& successors) {
    const std::vector<std::size_t> order = postorder_from_end(successors);
    std::vector<std::size_t> rank(successors.size());
    for (std::size_t place = 0; place < order.size(); ++place) rank[order[place]] = place;
    std::vector<std::size_t> meets(successors.size(), no_node);
    meets.back() = order.back();
    for (bool has_changed = true; std::exchange(has_changed, false);) {
        for (auto node = order.rbegin() + 1; node != order.rend(); ++node) {
            std::size_t common = no_node;
            for (std::size_t next : successors[*node]) {
                if (meets[next] == no_node) continue;
                while (common != no_node && common != next) {
                    std::size_t& earlier = rank[common] < rank[next] ? common : next;
                    earlier = meets[earlier];
                }
                common = next;
            }
            has_changed |= std::exchange(meets[*node], common) != common;
        }
    }
    return meets;
}

}  // namespace

std::vector<std::vector<std::size_t>> deciding_branches(const Function& function) {
    const Edges successors = successors_in(function);
    const std::vector<std::size_t> meets = meeting_points(successors);
    Edges deciders(successors.size());
    for (std::size_t branch = 0; branch < function.body.size(); ++branch) {
        if (successors[branch].size() < 2) continue;
        for (std::vector<std::size_t> left = successors[branch]; !left.empty();) {
            const std::size_t at = left.back();
            left.pop_back();
            if (at == meets[branch] || (!deciders[at].empty() && deciders[at].back() == branch)) continue;
            deciders[at].push_back(branch);
            left.insert(left.end(), successors[at].begin(), successors[at].end());
        }
    }
    deciders.pop_back();
    return deciders;
}

}  // namespace flagsweep::ptx
