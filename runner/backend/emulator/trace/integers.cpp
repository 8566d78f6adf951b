#include <fmt/core.h>

#include "backend/emulator/trace/rules.hpp"
#include "ptx/inspect.hpp"

// The rules for instructions on integers and bits. PTX does not say whether a sum or a product is signed, so
// an overflow counts only once an instruction reads the result's sign.
namespace flagsweep::emulator::trace {
namespace {

struct BitOperation {
    Site site;
    std::vector<Traced> sources;
    std::vector<Traced> results;
    bool is_bitwise = false;
    bool reads_sign = false;
    bool is_sum = false;
    bool clamps = false;
    bool resizes = false;
    bool takes_sign_bit = false;  // as a division by 2 does first
};

/// The 32 bits of one operand in one lane.
struct ShadowedWord {
    u32 bits = 0;
    Cell cell;
    unsigned pieces = 2;
};

Cell with_sign_changed(Cell cell, bool changes) {
    if (changes) cell.value = -cell.value;
    return cell;
}

/// Finds the result's bits among the operands', but for a float's sign: as a word, or else 16 at a time.
Cell follow_bits(const Context& context, const BitOperation& operation, unsigned lane,
                 std::span<const ShadowedWord> words, u32 bits, unsigned pieces, Taint inherited) {
    bool has_float = false;
    for (const ShadowedWord& word : words) {
        has_float |= word.cell.is_float();
        const Shape shape = word.cell.piece(0).shape();
        if (pieces == 2 && word.pieces == 2 && (shape == Shape::single || shape == Shape::wide) &&
            ((word.bits ^ bits) << 1) == 0)
            return with_sign_changed(word.cell, word.bits != bits);
    }
    if (!has_float) return Cell::of(Shape::none, inherited);
    std::array<Piece, 2> made{};
    for (unsigned index = 0; index < pieces; ++index) {
        const u32 wanted = bits >> 16 * index & 0xffff;
        std::optional<Piece> found;
        if ((wanted & 0x7fff) == 0) found = Piece{inherited};
        for (const ShadowedWord& word : words) {
            for (unsigned own = 0; operation.is_bitwise && own < word.pieces; ++own) {
                const u32 difference = (word.bits >> 16 * own ^ wanted) & 0xffff;
                const Piece piece = word.cell.piece(own);
                if ((difference & 0x7fff) != 0 || (found && (!piece.is_float() || (wanted & 0x7fff) == 0)))
                    continue;
                found = {piece.tag, difference != 0 ? -piece.value : piece.value};
            }
        }
        if (!found)
            return Cell::of(Shape::none, std::max(inherited, lose_track(context, operation.site, lane)));
        made[index] = *found;
    }
    return Cell::of(made[0], made[1]);
}

Taint passed_on(const Context& context, const BitOperation& operation, Taint taint) {
    const Mishap mishap = mishap_of(taint);
    if (mishap == Mishap::wrapped && operation.takes_sign_bit) return 0;
    if (mishap == Mishap::wrapped && operation.is_bitwise && !operation.reads_sign && !operation.resizes)
        return least_taint(Mishap::hashed);
    if ((mishap == Mishap::conversion && operation.clamps) ||
        (mishap == Mishap::absent_zero && operation.is_sum))
        return 0;
    return is_degraded(mishap) ? 0 : taint_after_reading(context, taint, operation.reads_sign);
}

void run_bits_in_lane(const Context& context, const BitOperation& operation, unsigned lane) {
    constexpr std::size_t most_words = 12;
    std::array<ShadowedWord, most_words> words;
    std::size_t count = 0;
    Taint inherited = 0;
    for (const Traced& source : operation.sources) {
        const auto cells = source.cells(context, lane);
        const u64 bits = read_lane(context, source.real, lane);
        for (unsigned word = 0; word < words_in(source.real); ++word) {
            inherited = std::max(inherited, passed_on(context, operation, cells[word].taint()));
            if (count < most_words || cells[word].is_float())
                words[std::min(count++, most_words - 1)] = {static_cast<u32>(bits >> 32 * word), cells[word],
                                                            ptx::size_of(source.type) < 4 ? 1U : 2U};
        }
    }
    if (operation.resizes && mishap_of(words[0].cell.taint()) == Mishap::converted)
        return operation.results[0].set(context, lane, {words[0].cell});
    for (const Traced& result : operation.results) {
        std::array<Cell, 2> cells{};
        for (unsigned word = 0; word < words_in(result.real); ++word)
            cells[word] =
                follow_bits(context, operation, lane, std::span(words).first(std::min(count, most_words)),
                            static_cast<u32>(read_lane(context, result.real, lane) >> 32 * word),
                            ptx::size_of(result.type) < 4 ? 1 : 2, inherited);
        result.set(context, lane, cells);
    }
}

Mask marked_in(const Context& context, const BitOperation& operation) {
    Mask marked = 0;
    for (const Traced& source : operation.sources) marked |= source.marked(context);
    return marked;
}

void run_bits(Context& context, const BitOperation& operation, Mask lanes) {
    const Mask marked = marked_in(context, operation) & lanes;
    for (const Traced& result : operation.results) result.clear(context, lanes & ~marked);
    for (const unsigned lane : LanesIn(marked)) run_bits_in_lane(context, operation, lane);
}

/// `a * b + sign * c` in 32 bits. A sum has no `b`, and a product no `c`.
struct Wrapping {
    BitOperation bits;
    std::array<Traced, 3> operands;
    bool multiplies = false;
    double sign = 1;
    bool has_hash_constant = false;
};

FLAGSWEEP_LANE_LOOP Mask overflowing_lanes(const Context& context, const Wrapping& wrapping) {
    const s32* a = context.at<s32>(wrapping.operands[0].real);
    const s32* b = context.at<s32>(wrapping.operands[1].real);
    const s32* c = context.at<s32>(wrapping.operands[2].real);
    const s32* result = context.at<s32>(wrapping.bits.results[0].real);
    const double sign = wrapping.sign;
    Mask overflowing = 0;
    for (unsigned lane = 0; lane < warp_size; ++lane)
        overflowing |=
            lane_bit<u32>[lane] &
            (static_cast<double>(a[lane]) * b[lane] + sign * c[lane] != result[lane] ? all_lanes : 0);
    return overflowing;
}

void run_wrapping(Context& context, const Wrapping& wrapping, Mask lanes) {
    const Traced& result = wrapping.bits.results[0];
    const Mask unusual = (marked_in(context, wrapping.bits) | overflowing_lanes(context, wrapping)) & lanes;
    result.clear(context, lanes & ~unusual);
    for (const unsigned lane : LanesIn(unusual)) {
        std::array<double, 3> values{};
        Taint inherited = 0;
        bool has_float = false;
        for (std::size_t index = 0; index < values.size(); ++index) {
            const Cell cell = wrapping.operands[index].cells(context, lane)[0];
            values[index] = cell.piece(0).shape() == Shape::integer
                                ? cell.value
                                : context.at<s32>(wrapping.operands[index].real)[lane];
            has_float |= cell.is_float();
            // Nobody multiplies by an overflow again and again, but to mix bits.
            const bool mixes = mishap_of(cell.taint()) == Mishap::wrapped && wrapping.multiplies &&
                               index < 2 && std::fabs(values[index]) > 0x1p40;
            const bool is_harmless = mishap_of(cell.taint()) == Mishap::absent_zero && wrapping.sign != 0;
            inherited = std::max(inherited, mixes         ? least_taint(Mishap::hashed)
                                            : is_harmless ? 0
                                                          : cell.taint());
        }
        if (has_float) {
            run_bits_in_lane(context, wrapping.bits, lane);
            continue;
        }
        const double truth = values[0] * values[1] + wrapping.sign * values[2];
        const bool fits = truth == context.at<s32>(result.real)[lane];
        if (wrapping.has_hash_constant && !fits) inherited = std::max(inherited, least_taint(Mishap::hashed));
        result.set(context, lane, {integer_result(context, wrapping.bits.site, lane, truth, inherited, [&] {
                       const std::string product = wrapping.multiplies
                                                       ? fmt::format("{:.0f} * {:.0f}", values[0], values[1])
                                                       : fmt::format("{:.0f}", values[0]);
                       return wrapping.sign == 0 ? product
                                                 : fmt::format("{} {} {:.0f}", product,
                                                               wrapping.sign < 0 ? '-' : '+', values[2]);
                   })});
    }
}

BitOperation begin_bits(Instrumenter& in) {
    Emitter& out = in.out();
    const std::string& opcode = out.instruction().opcode;
    const auto is_one_of = [&](std::initializer_list<std::string_view> names) {
        return std::ranges::count(names, opcode) != 0;
    };
    const auto type = out.instruction().type();
    BitOperation operation{
        .site = in.site(),
        .is_bitwise = is_one_of({"and", "or", "xor", "not", "lop3", "prmt", "shl", "shr", "shf", "bfi", "bfe",
                                 "cvt", "mov", "selp", "slct", "min", "max"}),
        .reads_sign =
            type == Type::s32 && (is_one_of({"div", "rem", "min", "max", "abs", "shr"}) || out.has("wide") ||
                                  out.has("hi") || (opcode == "cvt" && ptx::size_of(out.result_type()) == 8)),
        .is_sum = is_one_of({"add", "sub", "or", "xor"}),
        .clamps = is_one_of({"min", "max"}),
        .resizes = opcode == "cvt" && !ptx::is_float(out.type()) && !out.has("sat"),
        .takes_sign_bit =
            opcode == "shr" && type == Type::u32 && in.literal(out.operand(2), Type::u32) == 31};
    const auto& registers = out.source_function().registers;
    for (const ptx::RegisterId read : ptx::registers_read(out.instruction()))
        if (registers[read].type != Type::pred)
            operation.sources.push_back(in.source(ptx::Operand::of_register(read), registers[read].type));
    return operation;
}

void finish_bits(Instrumenter& in, BitOperation& operation) {
    in.execute();
    const auto& registers = in.out().source_function().registers;
    for (const ptx::RegisterId written : ptx::registers_written(in.out().instruction()))
        if (registers[written].type != Type::pred)
            operation.results.push_back(
                in.result(ptx::Operand::of_register(written), registers[written].type));
}

}  // namespace

Taint taint_after_reading(const Context& context, Taint taint, bool reads_sign) {
    const Mishap mishap = mishap_of(taint);
    if (mishap != Mishap::wrapped || !reads_sign) return mishap < Mishap::hashed ? 0 : taint;
    const Event& origin = tracer_of(context).origin_of(taint);
    return tracer_of(context).note(Mishap::overflow, origin.line, context,
                                   [&](Event& event) { event.what = origin.what; });
}

Cell integer_result(const Context& context, const Site& site, unsigned lane, double truth, Taint inherited,
                    const std::function<std::string()>& operation) {
    const Mishap mishap = mishap_of(inherited);
    if (mishap >= Mishap::hashed) return Cell::of(Shape::none, is_degraded(mishap) ? 0 : inherited);
    if (truth >= INT32_MIN && truth <= INT32_MAX)
        return mishap == Mishap::converted ? Cell::of(Shape::integer, inherited, truth) : Cell();
    if (mishap == Mishap::wrapped) return Cell::of(Shape::integer, inherited, truth);
    return Cell::of(Shape::integer,
                    tracer_of(context).note(
                        Mishap::wrapped, site, context, lane,
                        [&] {
                            return fmt::format("{} is {:.0f}, which does not fit an int and wraps around",
                                               operation(), truth);
                        }),
                    truth);
}

void trace_bits(Instrumenter& in) {
    BitOperation operation = begin_bits(in);
    finish_bits(in, operation);
    if (!operation.results.empty()) in.emit<run_bits>(std::move(operation));
}

void trace_integer(Instrumenter& in) {
    Emitter& out = in.out();
    const std::string& opcode = out.instruction().opcode;
    const bool multiplies = (opcode == "mul" || opcode == "mad") && out.has("lo");
    const bool is_plain = out.instruction().modifiers.size() == (multiplies ? 2 : 1) && out.has("s32");
    if (!in.diagnoses() || !is_plain || !(multiplies || opcode == "add" || opcode == "sub"))
        return trace_bits(in);

    Wrapping wrapping{.bits = begin_bits(in),
                      .multiplies = multiplies,
                      .sign = opcode == "sub"   ? -1.0
                              : opcode == "mul" ? 0.0
                                                : 1.0};
    wrapping.operands = {Traced{}, Traced{out.constant(1)}, Traced{out.constant(0)}};
    for (std::size_t index = 1; index < out.operand_count(); ++index) {
        const std::size_t role = multiplies || index == 1 ? index - 1 : 2;
        wrapping.operands.at(role) = in.source(out.operand(index), Type::s32);
        // Sizes and rates are small or even, and only mixing adds a number near the ends of the range.
        const s64 size =
            std::abs(s64{static_cast<s32>(in.literal(out.operand(index), Type::s32).value_or(0))});
        wrapping.has_hash_constant |=
            multiplies && role < 2 ? size > 1 << 12 && size % 2 == 1 : size >= 1 << 28;
    }
    finish_bits(in, wrapping.bits);
    in.emit<run_wrapping>(std::move(wrapping));
}

}  // namespace flagsweep::emulator::trace
