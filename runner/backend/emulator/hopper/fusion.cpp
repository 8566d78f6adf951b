#include <algorithm>
#include <array>
#include <map>

#include "backend/emulator/hopper/loops.hpp"
#include "backend/emulator/hopper/passes.hpp"
#include "backend/emulator/hopper/rewriter.hpp"
#include "backend/emulator/hopper/values.hpp"

namespace flagsweep::hopper {
namespace {

/// A multiply that adds may absorb.
struct Product {
    std::size_t multiply = 0;
    Values::Trace trace;
    std::size_t use_count = 0;  // once loops are unrolled
    std::vector<Use> fused;
    /// Set once an fma takes the rounded product as its addend; no later add then absorbs it.
    bool is_rounded = false;
};

struct Term {
    Product* product = nullptr;
    Use use;
};

class Fuser {
public:
    explicit Fuser(ptx::Function& function)
        : function_(function),
          values_(function),
          loops_(counted_loops(function, values_.flow())),
          rewriter_(function) {}

    void run() {
        for (std::size_t index = 0; index < function_.body.size(); ++index) consider(index);
        choose(true);
        choose(false);
        for (const auto& [index, product] : products_) rewrite(product);
        rewriter_.commit();
    }

private:
    void consider(std::size_t index) {
        const ptx::Instruction& multiply = function_.body[index];
        if (!is_fusable_multiply(multiply) || values_.unit_multiplicand(index)) return;
        Product candidate = {.multiply = index, .trace = values_.trace(index)};
        std::vector<Use> sums = absorbing_uses(candidate);
        const auto is_reachable = [&](const Use& use) { return can_move(index, use.instruction); };
        if (sums.size() == candidate.trace.uses.size() &&
            std::all_of(sums.begin(), sums.end(), is_reachable)) {
            for (const Use& use : sums) candidate.use_count += copies_of(use, index);
        } else if (is_read_only_by_flushing_sign_change(candidate)) {
            candidate.use_count = 1;
        } else {
            return;
        }
        Product& product = products_[index] = std::move(candidate);
        for (const Use& use : sums) open_sums_[use.instruction][use.operand - 1] = {&product, use};
    }

    /// The adds that take the product as one term, not as both.
    std::vector<Use> absorbing_uses(const Product& product) const {
        std::map<std::size_t, int> terms;
        for (const Use& use : product.trace.uses) ++terms[use.instruction];
        std::vector<Use> sums;
        for (const Use& use : product.trace.uses) {
            if (!use.merged && terms[use.instruction] == 1 &&
                can_absorb(function_.body[use.instruction], function_.body[product.multiply])) {
                sums.push_back(use);
            }
        }
        return sums;
    }

    /// Moving a multiply to another block keeps two registers alive for one, unless a factor needs none.
    bool can_move(std::size_t multiply, std::size_t reader) const {
        return values_.flow().in_one_block(multiply, reader) || values_.is_in_constant_bank(multiply, 1) ||
               values_.is_in_constant_bank(multiply, 2);
    }

    /// A `neg.ftz` or `abs.ftz` is itself an add to ptxas. Once it has absorbed the multiply, every add that
    /// reads it does the same, whatever else needs its result.
    bool is_read_only_by_flushing_sign_change(const Product& product) const {
        if (values_.flow().readers(product.multiply).size() != 1 || product.trace.copies.empty())
            return false;
        const std::size_t first = product.trace.copies.front();
        const ptx::Instruction& reader = function_.body[first];
        return (reader.opcode == "neg" || reader.opcode == "abs") && reader.has("ftz") &&
               can_move(product.multiply, first);
    }

    std::size_t copies_of(const Use& use, std::size_t multiply) const {
        constexpr std::size_t unrolled_copies = 4 + 2 + 1;
        const bool is_copied = std::any_of(loops_.begin(), loops_.end(), [&](const CountedLoop& loop) {
            return loop.share_of_limit <= 1 && loop.holds(use.instruction) && !loop.holds(multiply);
        });
        return is_copied ? unrolled_copies : 1;
    }

    /// Goes through the adds in order. Of two products, each takes the one with fewer uses, or else the left.
    void choose(bool only_single_uses) {
        const auto use_count = [](const Term& term) { return term.product->use_count; };
        const auto is_available = [&](const Term& term) {
            return term.product != nullptr && !term.product->is_rounded &&
                   (!only_single_uses || use_count(term) == 1);
        };
        for (auto& [sum, terms] : open_sums_) {
            const bool left = is_available(terms[0]);
            const bool right = is_available(terms[1]);
            if (!left && !right) continue;
            const std::size_t taken = left && (!right || use_count(terms[0]) <= use_count(terms[1])) ? 0 : 1;
            terms[taken].product->fused.push_back(terms[taken].use);
            if (Product* other = terms[1 - taken].product) other->is_rounded = true;
            terms = {};
        }
    }

    /// A factor as the fused adds will find it: copied aside if its register may change before them.
    ptx::Operand lasting_factor(const Product& product, std::size_t operand) {
        const ptx::Operand& factor = function_.body[product.multiply].operands[operand];
        const bool lasts = std::all_of(product.fused.begin(), product.fused.end(), [&](const Use& use) {
            return !factor.is_register() ||
                   values_.flow().keeps_value(factor.reg, product.multiply, use.instruction);
        });
        if (lasts) return factor;
        const ptx::Type type = function_.registers[factor.reg].type;
        return rewriter_.compute_before(product.multiply, "mov.b" + std::to_string(8 * ptx::size_of(type)),
                                        type, {factor});
    }

    void rewrite(const Product& product) {
        if (product.fused.empty()) return;
        const ptx::Operand left = lasting_factor(product, 1);
        const ptx::Operand right = lasting_factor(product, 2);
        for (const Use& use : product.fused) {
            const ptx::Instruction& sum = function_.body[use.instruction];
            const bool subtracts = sum.opcode == "sub";
            std::vector<ptx::Operand> sources = {left, right, sum.operands[3 - use.operand]};
            sources[0].negated = left.negated != (use.negated != (subtracts && use.operand == 2));
            sources[2].negated = sources[2].negated != (subtracts && use.operand == 1);
            rewriter_.replace(use.instruction, "fma.rn" + sum.name().substr(sum.opcode.size()),
                              std::move(sources));
        }
        if (product.fused.size() < product.trace.uses.size()) return;
        rewriter_.erase(product.multiply);
        for (const std::size_t copy : product.trace.copies) rewriter_.erase(copy);
    }

    ptx::Function& function_;
    Values values_;
    std::vector<CountedLoop> loops_;
    Rewriter rewriter_;
    std::map<std::size_t, Product> products_;
    std::map<std::size_t, std::array<Term, 2>> open_sums_;
};

}  // namespace

void forbid_fusion(ptx::Function& function) {
    for (ptx::Instruction& instruction : function.body) {
        if (is_contractible(instruction)) instruction.modifiers.insert(instruction.modifiers.begin(), "rn");
    }
}

void fuse_multiplies(ptx::Function& function) { Fuser(function).run(); }

}  // namespace flagsweep::hopper
