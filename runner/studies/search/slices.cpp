#include "studies/search/slices.hpp"

#include <algorithm>
#include <span>

#include "ptx/branches.hpp"
#include "ptx/inspect.hpp"
#include "toolchain/words.hpp"

namespace flagsweep::search {
namespace {

using ptx::Instruction;
using ptx::Operand;
using ptx::RegisterId;

bool any_operand(const std::vector<Operand>& operands, const auto& holds) {
    for (const Operand& operand : operands)
        if (holds(operand) || any_operand(operand.elements, holds)) return true;
    return false;
}

/// The grid's size counts too, since a search enlarges it.
bool reads_index(const Instruction& instruction) {
    return any_operand(instruction.operands, [](const Operand& operand) {
        return operand.kind == Operand::Kind::special && !operand.name.starts_with("%ntid");
    });
}

bool reads_other_threads(const Instruction& instruction) {
    return is_one_of(
               instruction.opcode,
               "shfl vote match redux activemask elect atom bar barrier mbarrier mma wmma wgmma ldmatrix "
               "movmatrix tex tld4 suld") ||
           std::ranges::any_of(instruction.modifiers,
                               [](const std::string& word) { return word.starts_with("shared"); });
}

bool is_load(const Instruction& instruction) { return is_one_of(instruction.opcode, "ld ldu"); }

const Operand* address_in(const Instruction& instruction) {
    const auto found = std::ranges::find(instruction.operands, Operand::Kind::address, &Operand::kind);
    return found == instruction.operands.end() ? nullptr : &*found;
}

/// What an address may point into.
struct Origin {
    std::set<std::size_t> buffers;
    bool is_private = false;  // local memory, or the arguments and results of calls
    bool is_table = false;    // the kernel's parameters, or a variable that the config does not fill

    bool is_known() const { return !buffers.empty() || is_private || is_table; }
};

class Slicer {
public:
    Slicer(const ptx::Module& code, const Module& module, const Workload& workload, const Launch& launch,
           const std::vector<Holds>& contents)
        : code_(code),
          kernel_(*code.find_function(module.lowered_names.at(launch.entry))),
          body_(kernel_.body),
          launch_(launch),
          contents_(contents),
          deciders_(ptx::deciding_branches(kernel_)),
          writers_(kernel_.registers.size()),
          origins_(body_.size()) {
        for (std::size_t buffer = 0; buffer < workload.buffers.size(); ++buffer) {
            if (module.lowered_names.contains(workload.buffers[buffer].symbol))
                symbols_[module.lowered_names.at(workload.buffers[buffer].symbol)] = buffer;
        }
        for (std::size_t at = 0; at < body_.size(); ++at)
            for (const RegisterId reg : ptx::registers_written(body_[at])) writers_[reg].push_back(at);
        for (std::size_t at = 0; at < body_.size(); ++at)
            if (const Operand* address = address_in(body_[at])) origins_[at] = origin_of(*address);
        std::size_t values = 0;
        for (std::size_t at = 0; at < body_.size(); ++at) {
            if (body_[at].opcode == "st" && !origins_[at].buffers.empty())
                values += std::max<std::size_t>(body_[at].operands.at(1).elements.size(), 1);
        }
        has_several_stores_ = values > 1;
    }

    std::vector<StoredValue> stored_in(std::size_t buffer) const {
        std::vector<StoredValue> values;
        for (std::size_t at = 0; at < body_.size(); ++at) {
            const Instruction& instruction = body_[at];
            if (instruction.opcode == "st" && origins_[at].buffers.contains(buffer)) {
                const Operand& stored = instruction.operands.at(1);
                for (const Operand& part : stored.elements.empty() ? std::span(&stored, 1) : stored.elements)
                    values.push_back(stored_value(at, part));
            } else if (may_write_unseen(at, buffer)) {
                values.push_back({.slice = {.is_opaque = true}});
            }
        }
        return values;
    }

private:
    /// A walk backwards from some registers.
    struct Walk {
        /// What the branches before the store compare. A load under the same check of bounds is harmless.
        std::vector<std::vector<Operand>> checks;
        Slice slice;
        std::set<std::size_t> seen;
        std::vector<std::size_t> left;

        void reach(std::size_t at) {
            if (seen.insert(at).second) left.push_back(at);
        }
    };

    bool may_write_unseen(std::size_t at, std::size_t buffer) const {
        const Instruction& instruction = body_[at];
        if (instruction.opcode == "call") return !is_pure_call(instruction);
        if (instruction.opcode == "st" && instruction.has("param"))
            return !origin_of(instruction.operands.at(1)).buffers.empty();
        if (address_in(instruction) == nullptr || is_load(instruction) || instruction.opcode == "prefetch")
            return false;
        const bool is_shared = instruction.opcode == "st" && reads_other_threads(instruction);
        return origins_[at].buffers.contains(buffer) ||
               (!is_shared && (origins_[at].is_table || !origins_[at].is_known()));
    }

    /// Whether it computes from its arguments and the module's tables alone, as the math library's do.
    bool is_pure_call(const Instruction& call, int depth = 0) const {
        constexpr int deepest_call = 8;
        const auto name = std::ranges::find(call.operands, Operand::Kind::symbol, &Operand::kind);
        if (name == call.operands.end() || depth > deepest_call) return false;
        if (is_one_of(name->name, "vprintf __assertfail")) return true;
        const ptx::Function* callee = code_.find_function(name->name);
        const auto is_impure = [&](const Instruction& instruction) {
            return reads_index(instruction) || reads_other_threads(instruction) ||
                   (instruction.has("global") && is_one_of(instruction.opcode, "st red")) ||
                   any_operand(instruction.operands,
                               [&](const Operand& each) { return symbols_.contains(each.name); }) ||
                   (instruction.opcode == "call" && !is_pure_call(instruction, depth + 1));
        };
        return callee != nullptr && callee->is_defined && std::ranges::none_of(callee->body, is_impure);
    }

    std::optional<std::size_t> parameter_named(const std::string& name) const {
        const auto found = std::ranges::find(kernel_.parameters, name, &ptx::Variable::name);
        if (found == kernel_.parameters.end()) return std::nullopt;
        return found - kernel_.parameters.begin();
    }

    void add_symbol(const std::string& name, Origin& origin) const {
        const auto own = std::ranges::find(kernel_.variables, name, &ptx::Variable::name);
        const auto outer = std::ranges::find(code_.variables, name, &ptx::Variable::name);
        if (symbols_.contains(name))
            origin.buffers.insert(symbols_.at(name));
        else if (own != kernel_.variables.end())
            origin.is_private |= own->space == ptx::Space::local || own->space == ptx::Space::param;
        else
            origin.is_table |= outer == code_.variables.end() || outer->space != ptx::Space::shared;
    }

    /// Of other loads, the result is an index, or a pointer that cannot be followed.
    void add_pointers(const Instruction& load, RegisterId reg, Origin& origin) const {
        const Operand& address = load.operands.at(1);
        const auto parameter = parameter_named(address.elements.at(0).name);
        if (!parameter) return;
        const std::vector<RegisterId> parts = ptx::registers_written(load);
        const std::size_t offset = address.bits + (std::ranges::find(parts, reg) - parts.begin()) *
                                                      ptx::size_of(load.type().value());
        for (const Relocation& pointer : launch_.parameters.at(*parameter).pointers)
            if (pointer.at == offset) origin.buffers.insert(pointer.buffer);
    }

    Origin origin_of(const Operand& address) const {
        Origin origin;
        std::set<RegisterId> seen;
        for (std::vector left{&address}; !left.empty();) {
            const Operand& operand = *left.back();
            left.pop_back();
            for (const Operand& element : operand.elements) left.push_back(&element);
            if (operand.kind == Operand::Kind::symbol) add_symbol(operand.name, origin);
            if (!operand.is_register() || kernel_.registers[operand.reg].type == ptx::Type::pred ||
                !seen.insert(operand.reg).second)
                continue;
            for (const std::size_t writer : writers_[operand.reg]) {
                if (is_load(body_[writer]))
                    add_pointers(body_[writer], operand.reg, origin);
                else
                    for (const Operand& source : std::span(body_[writer].operands).subspan(1))
                        left.push_back(&source);
            }
        }
        return origin;
    }

    /// The compiler repeats a comparison where it is needed, perhaps the other way round.
    std::vector<Operand> compared_by(RegisterId predicate) const {
        if (writers_[predicate].size() != 1 || body_[writers_[predicate].front()].opcode != "setp")
            return {Operand::of_register(predicate)};
        const std::vector<Operand>& operands = body_[writers_[predicate].front()].operands;
        return {operands.begin() + 1, operands.end()};
    }

    bool is_checked_again(const Instruction& instruction, const Walk& walk) const {
        return instruction.guard && std::ranges::count(walk.checks, compared_by(instruction.guard->reg)) > 0;
    }

    void reach_writer(std::size_t writer, std::size_t reader, Walk& walk) const {
        walk.reach(writer);
        for (const std::size_t branch : deciders_[writer])
            if (!std::ranges::binary_search(deciders_[reader], branch)) walk.reach(branch);
    }

    void read(RegisterId reg, std::size_t reader, Walk& walk) const {
        for (const std::size_t writer : writers_[reg]) {
            reach_writer(writer, reader, walk);
            for (const std::size_t buffer : origins_[writer].buffers) {
                if (contents_[buffer] == Holds::varying_values && is_load(body_[writer]))
                    walk.slice.loads[buffer][{writer, reg}] = ptx::size_of(body_[writer].type().value());
            }
        }
    }

    /// Whether the address is part of the value: it is not where it only picks the thread's own element.
    bool follow_load(std::size_t at, Walk& walk) const {
        const Origin& origin = origins_[at];
        walk.slice.is_opaque |= !origin.is_known();
        walk.slice.has_strangers |= origin.is_private && has_several_stores_;
        for (std::size_t writer = 0; origin.is_private && writer < body_.size(); ++writer) {
            if (body_[writer].opcode != "st" || !origins_[writer].is_private) continue;
            // The branches before another copy of the code say nothing of this one.
            reach_writer(writer, has_several_stores_ ? writer : at, walk);
        }
        return origin.is_private || origin.is_table ||
               std::ranges::any_of(origin.buffers, [&](std::size_t buffer) {
                   return contents_[buffer] == Holds::fixed_values;
               });
    }

    void follow(Walk& walk) const {
        while (!walk.left.empty()) {
            const std::size_t at = walk.left.back();
            walk.left.pop_back();
            const Instruction& instruction = body_[at];
            walk.slice.reads_index |= reads_index(instruction);
            walk.slice.is_opaque |= reads_other_threads(instruction);
            note_arithmetic(instruction, walk.slice);
            if (instruction.guard && !is_checked_again(instruction, walk))
                read(instruction.guard->reg, at, walk);
            if (is_load(instruction) && !follow_load(at, walk)) continue;
            const std::vector<RegisterId> sources = ptx::registers_read(instruction);
            for (const RegisterId reg : std::span(sources).subspan(instruction.guard ? 1 : 0))
                read(reg, at, walk);
        }
    }

    static void note_arithmetic(const Instruction& instruction, Slice& slice) {
        if (!ptx::is_float(instruction.type().value_or(ptx::Type::b32))) return;
        if (!is_one_of(instruction.opcode, "ld ldu st mov selp")) slice.arithmetic.insert(instruction.opcode);
        for (const Operand& operand : instruction.operands)
            if (operand.is_immediate()) slice.arithmetic.insert(std::to_string(operand.bits));
    }

    Slice slice_of(const std::vector<RegisterId>& registers, std::size_t reader) const {
        Walk walk;
        for (const RegisterId reg : registers) read(reg, reader, walk);
        follow(walk);
        return walk.slice;
    }

    /// An address that depends on the inputs may lead to any lane.
    bool goes_astray(std::size_t access) const {
        const Operand& base = address_in(body_[access])->elements.at(0);
        return base.is_register() && !slice_of({base.reg}, access).loads.empty();
    }

    StoredValue stored_value(std::size_t store, const Operand& part) const {
        StoredValue value{.bytes = ptx::size_of(body_[store].type().value())};
        Walk walk;
        std::vector<std::size_t> deciders = deciders_[store];
        if (body_[store].guard) deciders.push_back(store);
        for (const std::size_t decider : deciders) {
            const RegisterId condition = ptx::registers_read(body_[decider]).at(0);
            if (slice_of({condition}, decider).loads.empty()) {
                value.index_branches.push_back(decider);
                walk.checks.push_back(compared_by(condition));
            } else {
                value.is_conditional = true;
                read(condition, decider, walk);
            }
        }
        if (part.is_register()) read(part.reg, store, walk);
        follow(walk);
        value.slice = std::move(walk.slice);
        value.slice.is_opaque |= goes_astray(store);
        for (const auto& [buffer, loads] : value.slice.loads)
            for (const auto& [load, bytes] : loads) value.slice.is_opaque |= goes_astray(load.first);
        return value;
    }

    const ptx::Module& code_;
    const ptx::Function& kernel_;
    const std::vector<Instruction>& body_;
    const Launch& launch_;
    const std::vector<Holds>& contents_;
    std::vector<std::vector<std::size_t>> deciders_;  // by instruction
    std::vector<std::vector<std::size_t>> writers_;   // by register
    std::vector<Origin> origins_;                     // by instruction
    std::map<std::string, std::size_t> symbols_;      // the variables that are buffers
    bool has_several_stores_ = false;
};

}  // namespace

std::vector<StoredValue> values_stored(const ptx::Module& code, const Module& module,
                                       const Workload& workload, const Launch& launch,
                                       const std::vector<Holds>& contents, std::size_t buffer) {
    return Slicer(code, module, workload, launch, contents).stored_in(buffer);
}

}  // namespace flagsweep::search
