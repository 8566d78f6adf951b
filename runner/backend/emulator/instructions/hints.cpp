#include "backend/emulator/instructions/table.hpp"

// Instructions with nothing to do where there is no cache, copies are made at once, and launches never
// overlap.
namespace flagsweep::emulator {
namespace {
namespace hints {

void decode_nothing(Emitter& /*out*/, const Operation& /*unused*/) {}

void decode_policy(Emitter& out, const Operation& /*unused*/) { out.assign(out.constant(0, Width::wide)); }

constexpr Row rows[] = {
    {"createpolicy fractional|range global? "
     "L2::evict_last|L2::evict_normal|L2::evict_first|L2::evict_unchanged "
     "L2::evict_first|L2::evict_unchanged? b64",
     {},
     decode_policy},
    {"createpolicy cvt L2 b64", {}, decode_policy},
    {"applypriority global? L2::evict_normal", {}, decode_nothing},
    {"discard global? L2", {}, decode_nothing},
    {"cp async bulk prefetch L2 global", {}, decode_nothing},
    {"cp async bulk commit_group|wait_group read?", {}, decode_nothing},
    {"fence proxy async global|shared::cta|shared::cluster?", {}, decode_nothing},
    {"fence mbarrier_init release cluster", {}, decode_nothing},
    {"griddepcontrol launch_dependents|wait", {}, decode_nothing},
    {"pmevent mask?", {}, decode_nothing},
};

}  // namespace hints
}  // namespace

std::span<const Row> hint_rows() { return hints::rows; }

}  // namespace flagsweep::emulator
