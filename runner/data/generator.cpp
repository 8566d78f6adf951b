#include "data/generator.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

#include "base/digest.hpp"
#include "base/parallel.hpp"
#include "data/draws.hpp"
#include "data/elements.hpp"
#include "data/init_term.hpp"
#include "expr/scalar.hpp"

namespace flagsweep {
namespace {

constexpr std::size_t init_block_size = 256;
constexpr std::size_t init_piece_size = std::size_t{1} << 16;

bool draws_anywhere(const InitTerm& term) {
    return term.kind == InitTerm::Kind::draw ||
           std::any_of(term.operands.begin(), term.operands.end(), draws_anywhere);
}

/// From here on a double may have lost the last digits of an integer.
bool is_past_exact_integers(double x) { return std::fabs(x) >= 0x1p53; }

/// Fills blocks of one buffer on one thread: in doubles, and again in Reals where integers outgrow them.
class BlockFiller {
public:
    BlockFiller(const Expression& init, const InitTerm& root, std::uint64_t key, Array& into)
        : init_(init),
          root_(root),
          key_(key),
          type_(into.type()),
          is_integer_(!traits(type_).is_float),
          floors_(is_integer_ && draws_anywhere(root)),
          specials_(special_values(type_)),
          bytes_(into.bytes().data()),
          stack_(3 * init.root().height + 1) {}

    void fill(std::size_t first, std::size_t count) {
        first_ = first;
        count_ = count;
        redo_.fill(false);
        evaluate(root_, 0);
        Block& values = stack_[0];
        if (is_integer_) set_aside_misfits(values);
        narrow_elements(type_, std::span(values).first(count), address_of(first));
        if (std::memchr(redo_.data(), 1, count) == nullptr) return;
        for (std::size_t k = 0; k < count; ++k)
            if (redo_[k]) store_precisely(first + k);
    }

private:
    using Block = std::array<double, init_block_size>;

    std::byte* address_of(std::size_t index) const { return bytes_ + index * traits(type_).bytes; }

    /// Leaves the values in `stack_[slot]`, and uses the slots above it.
    void evaluate(const InitTerm& term, std::size_t slot) {
        for (std::size_t k = 0; k < term.operands.size(); ++k) evaluate(term.operands[k], slot + 1 + k);
        Block& out = stack_[slot];
        const Block* in = &out + 1;
        switch (term.kind) {
            case InitTerm::Kind::constant: out.fill(term.rounded_constant); break;
            case InitTerm::Kind::index:
                for (int k = 0; k < static_cast<int>(out.size()); ++k)
                    out[k] = static_cast<double>(first_) + k;
                break;
            case InitTerm::Kind::operation: operate(term, in, out); break;
            case InitTerm::Kind::function: call(*term.node->function, in, out); break;
            case InitTerm::Kind::draw:
                draw_words({key_, term.node->draw_number}, first_, words_);
                shape(term.node->distribution, words_.data(), in[0].data(), in[1].data(), out);
                break;
        }
        if (is_integer_ && term.kind != InitTerm::Kind::constant) redo_large(out);
    }

    void operate(const InitTerm& term, const Block* in, Block& out) {
        const Operator op = term.node->op;
        apply_operator(op, in[0].data(), in[1].data(), in[2].data(), out);
        if (!needs_integers(op) && !is_integer_division(op)) return;
        for (std::size_t k = 0; k < term.operands.size(); ++k) redo_large(in[k]);
        for (std::size_t k = 0; k < out.size(); ++k) redo_[k] |= std::isnan(out[k]);
    }

    void call(const MathFunction& function, const Block* in, Block& out) const {
        for (std::size_t k = 0; k < count_; ++k)
            out[k] = correctly_rounded(function, std::array{in[0][k], in[1][k], in[2][k]}.data());
        std::fill(out.begin() + count_, out.end(), 0);
    }

    void shape(Distribution distribution, const std::uint64_t* words, const double* a, const double* b,
               std::span<double> into) const {
        switch (distribution) {
            case Distribution::uniform: return shape_uniform(words, a, b, into);
            case Distribution::normal: return shape_normal(words, a, b, into);
            case Distribution::log_uniform: return shape_log_uniform(words, a, b, into);
            case Distribution::special:
                for (std::size_t k = 0; k < into.size(); ++k)
                    into[k] = static_cast<double>(special(words[k]));
        }
    }

    long double special(std::uint64_t word) const { return specials_[(word >> 32) * specials_.size() >> 32]; }

    void redo_large(const Block& values) {
        for (std::size_t k = 0; k < values.size(); ++k) redo_[k] |= is_past_exact_integers(values[k]);
    }

    void set_aside_misfits(Block& values) {
        const auto lowest = static_cast<double>(range_of(type_).lowest);
        const auto highest = static_cast<double>(range_of(type_).highest);
        redo_large(values);
        for (std::size_t k = 0; k < values.size(); ++k) {
            const double whole = std::floor(values[k]);
            redo_[k] |= !(whole >= lowest && whole <= highest) || (!floors_ && whole != values[k]);
            values[k] = redo_[k] ? 0 : whole;
        }
    }

    void store_precisely(std::size_t index) const {
        const Real value = floors_ ? floor(precisely(root_, index)) : snapped(precisely(root_, index));
        if (store_element(type_, value, address_of(index))) return;
        if (!is_integer_) return narrow_elements(type_, std::array{value.to_double()}, address_of(index));
        throw init_.error_at(
            0, fmt::format("at i = {} this gives {}, which {}", index, to_string(Value(value.to_extended())),
                           misfit_cause(type_, value.to_extended())));
    }

    Real precisely(const InitTerm& term, std::size_t index) const {
        if (term.kind == InitTerm::Kind::constant) return term.constant;
        if (term.kind == InitTerm::Kind::index) return Real(static_cast<double>(index));
        const ExpressionNode& node = *term.node;
        if (term.kind == InitTerm::Kind::operation && node.op == Operator::choose)
            return precisely(term.operands[precisely(term.operands[0], index).is_zero() ? 2 : 1], index);
        std::array<Real, 3> x;
        for (std::size_t k = 0; k < term.operands.size(); ++k) x.at(k) = precisely(term.operands[k], index);
        if (term.kind == InitTerm::Kind::function) return node.function->precise(x.data());
        if (term.kind == InitTerm::Kind::draw) return draw_precisely(node, x[0], x[1], index);
        const Real result = apply_operator(node.op, x.data());
        if (needs_integers(node.op) && result.is_nan()) throw bits_error(init_, node);
        return result;
    }

    Real draw_precisely(const ExpressionNode& draw, const Real& a, const Real& b, std::size_t index) const {
        std::array<std::uint64_t, 2> words{};
        draw_words({key_, draw.draw_number}, index / 2 * 2, words);
        const std::uint64_t word = words.at(index % 2);
        if (draw.distribution == Distribution::special) return Real(special(word));
        if (draw.distribution == Distribution::uniform && is_integer_)
            return a + (b - a) * Real(word * 0x1p-64L);
        std::array<double, 2> values{};
        shape(draw.distribution, words.data(), std::array{a.to_double(), a.to_double()}.data(),
              std::array{b.to_double(), b.to_double()}.data(), values);
        return Real(values.at(index % 2));
    }

    const Expression& init_;
    const InitTerm& root_;
    std::uint64_t key_;
    ElementType type_;
    bool is_integer_;
    bool floors_;  // an integer buffer rounds draws down, and refuses any other fraction
    std::vector<long double> specials_;
    std::byte* bytes_;

    std::size_t first_ = 0;
    std::size_t count_ = 0;
    std::vector<Block> stack_;
    std::array<std::uint64_t, init_block_size> words_{};
    std::array<bool, init_block_size> redo_{};
};

}  // namespace

void check_generator(const Expression& init, const Scope& scope, ElementType type) {
    prepare_init(init, scope, type);
}

void generate(const Expression& init, const Scope& scope, std::uint64_t seed, std::string_view name,
              Array& into) {
    InitTerm root = prepare_init(init, scope, into.type());
    if (root.kind == InitTerm::Kind::constant && traits(into.type()).is_float) {
        // Rounded once, where going through a double would round twice.
        std::array<std::byte, 8> element{};
        if (store_element(into.type(), root.constant, element.data()))
            root.rounded_constant = static_cast<double>(load_element(into.type(), element.data()));
    }
    const std::uint64_t key = digest_of(fmt::format("{} {}", seed, name)).low;
    parallel_for(into.size(), init_piece_size, [&](std::size_t begin, std::size_t end) {
        BlockFiller filler(init, root, key, into);
        for (std::size_t first = begin; first < end; first += init_block_size)
            filler.fill(first, std::min(init_block_size, end - first));
    });
}

void encode_scalar(const Expression& value, const Scope& scope, ElementType type, std::span<std::byte> into) {
    const Real number = ScalarEvaluator(value, scope).number(value.root());
    if (store_element(type, number, into.data())) return;
    throw value.error_at(0, fmt::format("{} {}", to_string(Value(number.to_extended())),
                                        misfit_cause(type, number.to_extended())));
}

}  // namespace flagsweep
