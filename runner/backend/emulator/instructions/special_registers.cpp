#include "backend/emulator/instructions/special_registers.hpp"
#include "ptx/inspect.hpp"

#include <algorithm>

namespace flagsweep::emulator {
namespace {

u32 extent_along(const Dim3& size, s64 axis) { return axis == 0 ? size.x : axis == 1 ? size.y : size.z; }

u32 block_index(const Context& context, s64 axis) { return context.block_index[axis]; }
u32 block_extent(const Context& context, s64 axis) { return extent_along(context.launch->block, axis); }
u32 grid_extent(const Context& context, s64 axis) { return extent_along(context.launch->grid, axis); }
u32 lane_number(s64 /*axis*/, unsigned lane) { return lane; }
u32 warp_number(const Context& context, s64 /*axis*/) { return context.first_thread / warp_size; }
u32 multiprocessor(const Context& context, s64 /*axis*/) {
    return context.block_index[0] % multiprocessor_count;
}
u32 dynamic_shared_size(const Context& context, s64 /*axis*/) {
    return context.launch->shared_arrays[0].bytes;
}
u64 elapsed(const Context& context, s64 /*axis*/) { return context.instructions; }

constexpr s64 lanes_below = 1;
constexpr s64 own_lane = 2;
constexpr s64 lanes_above = 4;

u32 lane_mask(s64 parts, unsigned lane) {
    const Mask own = lane_bit<u32>[lane];
    return ((parts & lanes_below) != 0 ? own - 1 : 0) | ((parts & own_lane) != 0 ? own : 0) |
           ((parts & lanes_above) != 0 ? ~(own | (own - 1)) : 0);
}

template <auto value>
FLAGSWEEP_LANE_LOOP void run_by_lane(Context& context, const Op& op, Mask lanes) {
    Lanes<u32> values;
    for (unsigned lane = 0; lane < warp_size; ++lane) values[lane] = value(op.immediate, lane);
    commit(context, op.results[0], values, lanes);
}

template <auto value>
FLAGSWEEP_LANE_LOOP void run_special(Context& context, const Op& op, Mask lanes) {
    commit_to_all(context, op.results[0], value(context, op.immediate), lanes);
}

FLAGSWEEP_LANE_LOOP void run_thread_index(Context& context, const Op& op, Mask lanes) {
    commit(context, op.results[0], &context.launch->thread_index[op.immediate][context.first_thread], lanes);
}

struct SpecialRegister {
    std::string_view name;  // without `.x`, `.y` or `.z`
    Handler run;            // null for a constant
    s64 argument = 0;       // or the constant; the axis is added to the former
    bool is_exact = true;
    Width width = Width::narrow;
};

// A launch without clusters has one block in each.
constexpr SpecialRegister special_registers[] = {
    {"%tid", run_thread_index},
    {"%ntid", run_special<block_extent>},
    {"%ctaid", run_special<block_index>},
    {"%nctaid", run_special<grid_extent>},
    {"%clusterid", run_special<block_index>},
    {"%nclusterid", run_special<grid_extent>},
    {"%cluster_ctaid", nullptr, 0},
    {"%cluster_nctaid", nullptr, 1},
    {"%cluster_ctarank", nullptr, 0},
    {"%cluster_nctarank", nullptr, 1},
    {"%laneid", run_by_lane<lane_number>},
    {"%lanemask_lt", run_by_lane<lane_mask>, lanes_below},
    {"%lanemask_le", run_by_lane<lane_mask>, lanes_below | own_lane},
    {"%lanemask_eq", run_by_lane<lane_mask>, own_lane},
    {"%lanemask_ge", run_by_lane<lane_mask>, lanes_above | own_lane},
    {"%lanemask_gt", run_by_lane<lane_mask>, lanes_above},
    {"%dynamic_smem_size", run_special<dynamic_shared_size>},
    {"%nwarpid", nullptr, 64},
    {"%nsmid", nullptr, multiprocessor_count},
    {"%warpid", run_special<warp_number>, 0, false},
    {"%smid", run_special<multiprocessor>, 0, false},
    {"%clock", run_special<elapsed>, 0, false, Width::wide},
    {"%clock64", run_special<elapsed>, 0, false, Width::wide},
    {"%globaltimer", run_special<elapsed>, 0, false, Width::wide},
    // The address of a cooperative launch's workspace, which an ordinary launch lacks.
    {"%envreg1", nullptr, 0},
    {"%envreg2", nullptr, 0},
};

/// libcu++ reads the time to decide how long to sleep between polls of a barrier, which changes no result.
bool only_paces_a_wait(Emitter& out) {
    return std::ranges::any_of(ptx::inline_stack(*out.symbols().kernel().module, out.instruction().location),
                               [](const SourcePosition& position) {
                                   return position.file.find("/cuda/std/") != std::string::npos &&
                                          position.file.ends_with("/threading_support.h");
                               });
}

}  // namespace

Slot read_special_register(Emitter& out, const std::string& name) {
    if (name == "%reserved_smem_offset_1") return out.constant(out.symbols().reserved_shared_address());
    const bool has_axis = name.ends_with(".x") || name.ends_with(".y") || name.ends_with(".z");
    const std::string stem = name.substr(0, name.size() - (has_axis ? 2 : 0));
    for (const SpecialRegister& special : special_registers) {
        if (special.name != stem) continue;
        if (!special.is_exact && !only_paces_a_wait(out))
            out.note(name + " does not have a GPU's values on the emulator");
        if (special.run == nullptr) return out.constant(special.argument);
        const s64 argument = special.argument + (has_axis ? name.back() - 'x' : 0);
        const Op op{.run = special.run,
                    .results = {out.scratch(special.width)},
                    .immediate = argument,
                    .is_uniform = stem == "%ntid" || stem == "%nctaid"};
        return out.emit(op).results[0];
    }
    throw Refusal("it reads " + name);
}

}  // namespace flagsweep::emulator
