#include "backend/emulator/instructions/mbarrier.hpp"
#include "backend/emulator/trace/rules.hpp"

namespace flagsweep::emulator::trace {
namespace {

void run_traced_bulk_copy(Context& context, const Op& real, Mask lanes) {
    for (const unsigned lane : LanesIn(lanes))
        if (const auto [from, to, bytes] = locate_bulk_copy(context, real, lane); bytes > 0)
            copy_cells(context.shadow->area_of(context, lane, from), from,
                       context.shadow->area_of(context, lane, to), to, bytes);
}

}  // namespace

void trace_bulk_copy(Instrumenter& in) {
    in.execute();
    // A prefetch has no op.
    if (const auto index = in.own_op([](const Op& op) { return op.detail != nullptr; }))
        in.emit<run_traced_bulk_copy>(in.out().function().ops[*index]);
}

}  // namespace flagsweep::emulator::trace
