#include "backend/emulator/instructions/mbarrier.hpp"

#include <fmt/core.h>

#include "backend/emulator/hazards/watch.hpp"
#include "backend/emulator/instructions/access.hpp"
#include "backend/emulator/instructions/table.hpp"

// Barriers in shared memory, and the bulk copies that report to them.
namespace flagsweep::emulator {
namespace {
namespace mbarriers {

constexpr u32 most_arrivals = (1U << 20) - 1;
constexpr u32 bulk_alignment = 16;

/// PTX keeps these 8 bytes opaque, so the layout is our own. An arrival's token is the state before it.
struct State {
    /// Unlike any byte that fills memory before it is written.
    static constexpr u64 valid = 1;

    u64 pending : 20;
    u64 expected : 20;
    u64 bytes_awaited : 21;  // negative while a copy is ahead of its announcement
    u64 parity : 1;
    u64 mark : 2;
};

/// One lane's use of a barrier.
class Visit {
public:
    Visit(Context& context, const Op& op, unsigned lane, std::byte* place)
        : context_(context), op_(op), lane_(lane), place_(place) {
        if (!is_shared(context, place)) fail("an mbarrier must be in shared memory");
        std::memcpy(&state_, place, sizeof state_);
    }

    u32 operand(std::size_t index) const { return context_.at<u32>(op_.sources[index])[lane_]; }

    void initialise() {
        const u32 count = operand(1);
        if (count == 0 || count > most_arrivals)
            fail(fmt::format("an mbarrier cannot expect {} arrivals", count));
        state_ = {count & most_arrivals, count & most_arrivals, 0, 0, State::valid};
        store();
    }

    void invalidate() {
        state_ = {};
        store();
    }

    void expect_bytes() { update(0, operand(1)); }
    void complete_bytes() { update(0, -s64{operand(1)}); }

    /// Sources after the address: the arrivals, the bytes to expect, and the arrivals to drop from later
    /// phases.
    void arrive() {
        write_lane(context_, op_.results[0], lane_, std::bit_cast<u64>(state_));
        state_.expected = (state_.expected - operand(3)) & most_arrivals;
        update(operand(1), operand(2));
    }

    void test_parity() { test(operand(1) & 1U); }
    void test_token() { test(std::bit_cast<State>(context_.at<u64>(op_.sources[1])[lane_]).parity); }

private:
    [[noreturn]] void fail(std::string_view what) const { crash(context_, op_, lane_, what); }

    void require_valid() const {
        if (state_.mark != State::valid) fail("an mbarrier is used before it is initialised");
    }

    void store() {
        if (context_.watch != nullptr)
            context_.watch->on_write(context_, op_, lane_, place_, sizeof state_,
                                     std::memcmp(place_, &state_, sizeof state_) != 0);
        std::memcpy(place_, &state_, sizeof state_);
    }

    void update(u32 arrivals, s64 bytes) {
        require_valid();
        if (arrivals > state_.pending) fail("more threads arrive at an mbarrier than it expects");
        const s64 awaited = (static_cast<s64>(u64{state_.bytes_awaited} << 43) >> 43) + bytes;
        if (std::abs(awaited) > most_arrivals)
            fail(fmt::format("an mbarrier cannot wait for {} bytes", awaited));
        state_.pending = (state_.pending - arrivals) & most_arrivals;
        state_.bytes_awaited = static_cast<u64>(awaited) & (2 * most_arrivals + 1);
        const bool completes = state_.pending == 0 && awaited == 0;
        if (completes) {
            state_.parity ^= 1U;
            state_.pending = state_.expected;
        }
        store();
        if (completes && context_.watch != nullptr) context_.watch->on_barrier();
    }

    void test(u64 awaited_parity) {
        require_valid();
        const bool is_over = state_.parity != awaited_parity;
        context_.polled = context_.polled || !is_over;
        write_lane(context_, op_.results[0], lane_, is_over ? 1 : 0);
    }

    Context& context_;
    const Op& op_;
    unsigned lane_;
    std::byte* place_;
    State state_{};
};

template <void (Visit::*action)()>
void run_visits(Context& context, const Op& op, Mask lanes) {
    Lanes<std::byte*> places;
    op.locate(context, op, lanes, places);
    for (const unsigned lane : LanesIn(lanes)) (Visit(context, op, lane, places[lane]).*action)();
}

/// A block is its own cluster here.
Op begin_visit(Emitter& out, std::size_t operand, Handler run) {
    const bool is_shared_address = out.has("shared") || out.has("shared::cta") || out.has("shared::cluster");
    Op op = begin_access(out, out.operand(operand),
                         is_shared_address ? ptx::Space::shared : ptx::Space::generic, sizeof(State), true);
    op.run = run;
    op.access = Access::commuting;
    return op;
}

void decode_update(Emitter& out, const Operation& operation) {
    Op op = begin_visit(out, 0, operation.run);
    if (out.has("init")) op.access = Access::plain;
    if (out.operand_count() > 1) op.sources[1] = out.source(1, Type::u32);
    out.emit(op);
}

void emit_arrival(Emitter& out, std::size_t address, Slot arrivals, Slot bytes) {
    Op op = begin_visit(out, address, run_visits<&Visit::arrive>);
    op.sources = {op.sources[0], arrivals, bytes, out.has("arrive_drop") ? arrivals : out.constant(0)};
    op.results[0] = out.scratch(Width::wide);
    out.emit(op);
    if (address > 0) out.assign(op.results[0]);
}

void decode_arrive(Emitter& out, const Operation& /*unused*/) {
    const Slot count = out.operand_count() > 2 ? out.source(2, Type::u32) : out.constant(1);
    if (out.has("expect_tx")) return emit_arrival(out, 1, out.constant(1), count);
    emit_arrival(out, 1, count, out.constant(0));
}

/// Copies are made at once, so only the search for races cares about these two.
void run_commit(Context& context, const Op& /*op*/, Mask lanes) {
    if (context.watch != nullptr) context.watch->on_commit(context, lanes);
}

void run_wait_for_copies(Context& context, const Op& op, Mask lanes) {
    if (context.watch != nullptr) context.watch->on_wait(context, lanes, op.immediate);
}

void decode_copy_group(Emitter& out, const Operation& /*unused*/) {
    out.emit({.run = out.has("commit_group") ? run_commit : run_wait_for_copies,
              .immediate = out.has("wait_group") ? static_cast<s64>(out.operand(0).bits) : -1});
}

/// Copies are made at once, so this arrives at once. Without `noinc` it first adds the arrival that it makes.
void decode_arrive_after_copies(Emitter& out, const Operation& /*unused*/) {
    out.emit({.run = run_wait_for_copies, .immediate = -1});
    emit_arrival(out, 0, out.constant(out.has("noinc") ? 1 : 0), out.constant(0));
}

void decode_test(Emitter& out, const Operation& operation) {
    Op op = begin_visit(out, 1, operation.run);
    op.sources[1] = out.source(2, out.has("parity") ? Type::u32 : Type::u64);
    op.results[0] = out.scratch(Width::predicate);
    out.assign(out.emit(op).results[0]);
}

u32 pending_count(u64 token) { return std::bit_cast<State>(token).pending; }

/// Checks the first and the last 16 bytes of one lane's range.
std::byte* locate_range(Context& context, const Op& op, unsigned lane, u32 bytes) {
    Lanes<std::byte*> places;
    op.locate(context, op, Mask{1} << lane, places);
    std::byte* const start = places[lane];
    Op last = op;
    last.immediate += bytes - bulk_alignment;
    op.locate(context, last, Mask{1} << lane, places);
    return start;
}

void run_bulk_copy(Context& context, const Op& op, Mask lanes) {
    for (const unsigned lane : LanesIn(lanes)) {
        const auto [from, to, bytes] = locate_bulk_copy(context, op, lane);
        if (bytes == 0) continue;
        for (u32 offset = 0; context.watch != nullptr && offset < bytes; offset += bulk_alignment) {
            context.watch->on_read(context, op, lane, from + offset, bulk_alignment);
            context.watch->on_write(context, op, lane, to + offset, bulk_alignment,
                                    std::memcmp(to + offset, from + offset, bulk_alignment) != 0);
        }
        std::memcpy(to, from, bytes);
        if (context.watch != nullptr) context.watch->after_reading();
    }
}

void decode_bulk_copy(Emitter& out, const Operation& /*unused*/) {
    const bool is_inward = !out.has("bulk_group");
    const auto space = [](bool is_shared_side) {
        return is_shared_side ? ptx::Space::shared : ptx::Space::global;
    };
    Op reading = begin_access(out, out.operand(1), space(!is_inward), bulk_alignment, false);
    reading.location = out.instruction().location;
    Op op = begin_access(out, out.operand(0), space(is_inward), bulk_alignment, true);
    op.run = run_bulk_copy;
    op.sources[1] = out.source(2, Type::u32);
    op.detail = out.keep(reading);
    out.emit(op);
    if (!is_inward) return;
    Op report = begin_visit(out, 3, run_visits<&Visit::complete_bytes>);
    report.sources[1] = op.sources[1];
    out.emit(report);
}

#define BARRIER " relaxed|acquire|release? cta|cluster? shared|shared::cta|shared::cluster? b64"

constexpr Row rows[] = {
    {"mbarrier init" BARRIER, {run_visits<&Visit::initialise>}, decode_update},
    {"mbarrier inval" BARRIER, {run_visits<&Visit::invalidate>}, decode_update},
    {"mbarrier expect_tx" BARRIER, {run_visits<&Visit::expect_bytes>}, decode_update},
    {"mbarrier complete_tx" BARRIER, {run_visits<&Visit::complete_bytes>}, decode_update},
    {"mbarrier arrive|arrive_drop expect_tx|noComplete?" BARRIER, {}, decode_arrive},
    {"mbarrier test_wait|try_wait" BARRIER, {run_visits<&Visit::test_token>}, decode_test},
    {"mbarrier test_wait|try_wait parity" BARRIER, {run_visits<&Visit::test_parity>}, decode_test},
    {"mbarrier pending_count b64", scalar<pending_count>},
    {"cp async commit_group|wait_group|wait_all", {}, decode_copy_group},
    {"cp async mbarrier arrive noinc? shared|shared::cta? b64", {}, decode_arrive_after_copies},

    {"cp async bulk shared::cta|shared::cluster global mbarrier::complete_tx::bytes", {}, decode_bulk_copy},
    {"cp async bulk global shared::cta bulk_group", {}, decode_bulk_copy},
};

#undef BARRIER

}  // namespace mbarriers
}  // namespace

/// The op writes, its detail is an op that reads, and its second source is the size.
BulkCopy locate_bulk_copy(Context& context, const Op& op, unsigned lane) {
    using namespace mbarriers;
    const u32 bytes = context.at<u32>(op.sources[1])[lane];
    if (bytes % bulk_alignment != 0)
        crash(context, op, lane, fmt::format("a bulk copy of {} bytes, which is no multiple of 16", bytes));
    if (bytes == 0) return {};
    return {locate_range(context, *static_cast<const Op*>(op.detail), lane, bytes),
            locate_range(context, op, lane, bytes), bytes};
}

std::span<const Row> mbarrier_rows() { return mbarriers::rows; }

}  // namespace flagsweep::emulator
