#include "backend/emulator/instructions/basic.hpp"
#include "backend/emulator/instructions/table.hpp"

namespace flagsweep::emulator {
namespace {

void run_copy_predicate(Context& context, const Op& op, Mask lanes) {
    commit_predicate(context, op.results[0], *context.at<Mask>(op.sources[0]), lanes);
}

/// Not `simd<cast>`, which compilers turn into narrow moves that the wide ones after them must wait for.
template <typename W>
FLAGSWEEP_LANE_LOOP void run_copy_words(Context& context, const Op& op, Mask lanes) {
    commit(context, op.results[0], context.at<W>(op.sources[0]), lanes);
}

u64 insert_piece(u64 whole, u32 piece, u32 shift) {
    return (whole & ((u64{1} << shift % 64) - 1)) | u64{piece} << shift % 64;
}
u32 extract_piece(u64 whole, u32 shift) { return static_cast<u32>(whole >> shift % 64); }
u64 pack_words(u32 low, u32 high) { return low | u64{high} << 32; }

u32 piece_bits(const Emitter& out, const ptx::Operand& vector) {
    const std::size_t count = vector.elements.size();
    const u32 bits = count == 2 || count == 4 ? 8 * ptx::size_of(out.type()) / static_cast<u32>(count) : 0;
    if (bits < 8) throw Refusal();
    return bits;
}

void decode_pack(Emitter& out) {
    const u32 bits = piece_bits(out, out.operand(1));
    Slots pieces;
    for (const ptx::Operand& element : out.operand(1).elements)
        pieces.push_back(out.read(element, Type::b32));
    if (pieces.size() == 2 && bits >= 16)
        return out.assign(out.apply(bits == 32 ? simd<pack_words> : simd<pack_halves>, pieces));
    Slot whole = out.constant(0, Width::wide);
    for (u32 index = 0; index < pieces.size(); ++index)
        whole = out.apply(simd<insert_piece>, {whole, pieces[index], out.constant(u64{index} * bits)});
    out.assign(whole);
}

void decode_unpack(Emitter& out) {
    const u32 bits = piece_bits(out, out.operand(0));
    const Slot whole = out.resize(out.source(1, out.type()), Width::wide);
    u32 shift = 0;
    for (const ptx::Operand& element : out.operand(0).elements) {
        out.write(element, out.apply(simd<extract_piece>, {whole, out.constant(shift)}));
        shift += bits;
    }
}

void decode_move(Emitter& out, const Operation& /*unused*/) {
    const ptx::Operand& value = out.operand(1);
    if (out.operand(0).kind == ptx::Operand::Kind::vector) return decode_unpack(out);
    if (value.kind != ptx::Operand::Kind::vector) return out.assign(out.read(value, out.type()));
    if (value.elements.size() == 1) return out.assign(out.read(value.elements[0], out.type()));
    decode_pack(out);
}

/// Global, constant and parameter addresses are generic as they stand.
void decode_address_conversion(Emitter& out, const Operation& add) {
    const Slot address = out.source(1, Type::u64);
    if (out.has("global") || out.has("const") || out.has("param")) return out.assign(address);
    const u64 window = region_start(out.has("local") ? local_region : shared_region);
    out.assign(out.apply(add, {address, out.constant(out.has("to") ? 0 - window : window, Width::wide)}));
}

void run_space_test(Context& context, const Op& op, Mask lanes) {
    const auto regions = context.launch->regions;
    for (const unsigned lane : LanesIn(lanes)) {
        const u64 region = region_of(context.at<u64>(op.sources[0])[lane]);
        ptx::Space space = ptx::Space::global;
        if (region == shared_region) space = ptx::Space::shared;
        if (region == local_region) space = ptx::Space::local;
        if (region == parameter_region) space = ptx::Space::param;
        if (region >= first_buffer_region && region < regions.size() && !regions[region]->writable)
            space = ptx::Space::constant;
        // The windows of constants and parameters lie inside the global one.
        const auto asked = static_cast<ptx::Space>(op.immediate);
        const bool is_global = space != ptx::Space::shared && space != ptx::Space::local;
        write_lane(context, op.results[0], lane,
                   (asked == ptx::Space::global ? is_global : space == asked) ? 1 : 0);
    }
}

void decode_space_test(Emitter& out, const Operation& /*unused*/) {
    const ptx::Space space = ptx::parse_space(out.instruction().modifiers[0]).value_or(ptx::Space::shared);
    const Slot result = out.scratch(Width::predicate);
    out.emit({.run = run_space_test,
              .sources = {out.source(1, Type::u64)},
              .results = {result},
              .immediate = static_cast<s64>(space)});
    out.assign(result);
}

constexpr Row move_table[] = {
    {"mov pred|b16|b32|b64|u16|u32|u64|s16|s32|s64|f32|f64", {}, decode_move},
    {"cvta to? global|const|param|shared|shared::cta|local u64", simd<wrapping_add<u64>>,
     decode_address_conversion},
    {"isspacep global|const|param|shared|shared::cta|shared::cluster|local", {}, decode_space_test},
};

}  // namespace

const Operation& copy_of(Width width) {
    static constexpr Operation copy_predicate{run_copy_predicate, Type::pred, {Type::pred}, 1};
    if (width == Width::predicate) return copy_predicate;
    static constexpr Operation copy_narrow{run_copy_words<u32>, Type::u32, {Type::u32}, 1, true};
    static constexpr Operation copy_wide{run_copy_words<u64>, Type::u64, {Type::u64}, 1, true};
    return width == Width::wide ? copy_wide : copy_narrow;
}

std::span<const Row> move_rows() { return move_table; }

}  // namespace flagsweep::emulator
