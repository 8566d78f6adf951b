#include "backend/emulator/hazards/watch.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "backend/emulator/machine/lanes.hpp"
#include "ptx/inspect.hpp"

namespace flagsweep::emulator {
namespace {

bool is_atomic(Access kind) { return kind >= Access::commuting; }
bool depends_on_order(Access kind) { return kind >= Access::ordered; }

/// Such updates usually start from a plain read, and come out right however stale that is.
bool tolerates_stale_reads(Access kind) { return kind == Access::extremum || kind == Access::retried; }

bool is_untouched_input(const Region* region, const std::byte* place) {
    return region != nullptr && distance_from(region->data, place) < region->bytes && !region->written &&
           !(region->writable && region->expects_writes);
}

/// The same in every run.
u64 byte_of(const Context& context, const std::byte* place) {
    return distance_from(is_shared(context, place) ? context.shared : nullptr, place);
}

}  // namespace

void BlockWatch::start(const std::array<u32, 3>& index) {
    block_ = static_cast<u32>(search_.blocks.size());
    search_.blocks.push_back({index});
    barrier_at_ = acquired_at_ = 0;
    warp_met_at_ = {};
    received_.clear();
    copies_.start_block();
    shared_.assign((launch_.shared_bytes >> search_.granule_bits) + 1, {});
    local_.resize(launch_.block.volume());
    for (auto& bytes : local_) bytes.clear();
    if (launch_.shared_bytes > 0) reductions_.start();
}

void BlockWatch::finish(Context& context) {
    if (launch_.shared_bytes > 0 && search_.trusts_data)
        reductions_.report(context, shared_, 1U << search_.granule_bits, search_.findings);
}

Touch BlockWatch::touch_of(const Site& site, const Op& op) const {
    return {block_, search_.clock, op.location, static_cast<u16>(site.context.first_thread + site.lane),
            true,   op.access};
}

bool BlockWatch::is_local(const Site& site) const {
    const Extent frame = site.context.frame;
    return distance_from(site.context.stacks.of(site.lane), site.place) < frame.offset + frame.bytes;
}

std::span<u8> BlockWatch::local_bytes(const Site& site, u32 bytes) {
    auto& written = local_[site.context.first_thread + site.lane];
    const u64 offset = distance_from(site.context.stacks.of(site.lane), site.place);
    written.resize(std::max<u64>(written.size(), offset + bytes));
    return std::span(written).subspan(offset, bytes);
}

History& BlockWatch::history_of(const Site& site) {
    if (is_shared(site.context, site.place))
        return shared_[distance_from(site.context.shared, site.place) >> search_.granule_bits];
    return search_.global.at(reinterpret_cast<std::uintptr_t>(site.place) >> search_.granule_bits);
}

void BlockWatch::note_signal(std::vector<HazardSearch::Signal>& signals, const Op& op,
                             const std::byte* place) {
    auto known = std::ranges::find(signals, op.location, &HazardSearch::Signal::location);
    if (known == signals.end()) known = signals.emplace(known);
    *known = {op.location, place, search_.clock, is_atomic(op.access)};
}

inline void BlockWatch::remember_read(History& history, const Touch& now) const {
    const Touch& latest = history.reads[0];
    const bool is_other_warp = latest.block != block_ || latest.thread / warp_size != now.thread / warp_size;
    if (!is_synchronised(latest, now) && (is_other_warp || is_synchronised(history.reads[1], now)))
        history.reads[1] = latest;
    history.reads[0] = now;
    history.read_since_write = true;
}

/// Most reads of shared memory find what was written before the last barrier. Gives the other lanes.
Mask BlockWatch::read_settled(const Context& context, const Op& op, Mask lanes,
                              const Lanes<std::byte*>& places) {
    const std::size_t granules = std::max<std::size_t>(op.access_bytes >> search_.granule_bits, 1);
    const auto is_settled = [&](const History& history) {
        return history.initialised && history.copies_in_flight == 0 && history.write.time < barrier_at_;
    };
    // Whoever writes it now races with one of two warps anyway.
    const auto is_crowded = [&](const History& history) {
        const auto& [latest, other] = history.reads;
        return other.time >= barrier_at_ && latest.thread / warp_size != other.thread / warp_size;
    };
    Touch now{block_, search_.clock, op.location, 0, true, op.access};
    std::array<const std::byte*, 2> before{};
    Mask others = 0;
    for (const unsigned lane : LanesIn(lanes)) {
        if (places[lane] == before[0] && places[lane] == before[1]) continue;
        const u64 byte = distance_from(context.shared, places[lane]);
        const std::span own = byte < launch_.shared_bytes
                                  ? std::span(shared_).subspan(byte >> search_.granule_bits, granules)
                                  : std::span<History>();
        if (own.empty() || !std::ranges::all_of(own, is_settled)) {
            others |= Mask{1} << lane;
            continue;
        }
        before = {before[1], places[lane]};
        if (lane != first_lane(lanes) && std::ranges::all_of(own, is_crowded)) continue;
        now.thread = static_cast<u16>(context.first_thread + lane);
        reductions_.on_read(own.front(), now);
        for (History& history : own) remember_read(history, now);
    }
    return others;
}

void BlockWatch::on_load(Context& context, const Op& op, Mask lanes, const Lanes<std::byte*>& places) {
    if (op.access == Access::argument) return;
    const std::byte* first = places[first_lane(lanes)];
    if (op.access == Access::plain && !is_shared(context, first)) {
        if (!is_untouched_input(latest_input_, first)) {
            const auto found = std::ranges::find_if(
                launch_.regions, [&](const Region* region) { return is_untouched_input(region, first); });
            latest_input_ = found != launch_.regions.end() ? *found : nullptr;
        }
        if (latest_input_ != nullptr) return search_.findings.add_use(context, op, first, BufferUse::read);
    }
    if (op.access == Access::plain && is_shared(context, first) && !search_.spare_reads.spoils())
        lanes = read_settled(context, op, lanes, places);
    // Two readers of one place are enough to remember.
    std::array<const std::byte*, 2> before{};
    for (const unsigned lane : LanesIn(lanes)) {
        if (places[lane] == before[0] && places[lane] == before[1]) continue;
        before = {before[1], places[lane]};
        on_read(context, op, lane, places[lane], op.access_bytes);
    }
}

void BlockWatch::on_read(Context& context, const Op& op, unsigned lane, const std::byte* place, u32 bytes) {
    if (op.access == Access::argument) return;
    const bool in_shared = is_shared(context, place);
    // A structure's padding is copied with it, so one written byte excuses the rest.
    bool initialised = false;
    if (op.access == Access::signal) acquired_at_ = ++search_.clock;
    if (const Site whole{context, lane, place}; !in_shared && is_local(whole)) {
        initialised = std::ranges::count(local_bytes(whole, bytes), 1) > 0;
    } else {
        if (!in_shared) search_.findings.add_use(context, op, place, BufferUse::read);
        if (!in_shared && op.access == Access::signal) note_signal(received_, op, place);
        const Touch now = touch_of(whole, op);
        for (u32 offset = 0; offset < bytes; offset += 1U << search_.granule_bits) {
            const Site site{context, lane, place + offset};
            History& history = history_of(site);
            initialised |= history.initialised || !in_shared;
            if (in_shared && offset == 0) reductions_.on_read(history, now);
            if (!in_shared && history.write.happened)
                search_.findings.add_use(context, op, place, BufferUse::read_back);
            read_granule(site, op, history, now);
            search_.spare_reads.before_read(now, site.place, byte_of(context, site.place),
                                            std::min(bytes, 1U << search_.granule_bits));
        }
    }
    // Calls write their arguments unseen, but leave no poison.
    const auto is_poison = [&](std::byte byte) { return byte == std::byte{launch_.poison}; };
    if (initialised || !search_.trusts_data || !std::all_of(place, place + bytes, is_poison)) return;
    search_.findings.add(
        in_shared ? Hazard::Kind::unset_read : Hazard::Kind::unset_variable, *launch_.kernel, op.location,
        op.location,
        [&] {
            return fmt::format("{} reads {} before anything is written there",
                               describe_thread(context, op, lane), describe_place(context, lane, place));
        },
        false);
}

void BlockWatch::on_unset_register(Context& context, const Op& op, unsigned lane) {
    if (!search_.trusts_data) return;
    search_.findings.add(
        Hazard::Kind::unset_variable, *launch_.kernel, op.location, op.location,
        [&] { return describe_thread(context, op, lane) + " uses a local variable before it is set"; },
        false);
}

void BlockWatch::on_write(Context& context, const Op& op, unsigned lane, const std::byte* place, u32 bytes,
                          bool changes) {
    const Site whole{context, lane, place};
    const bool in_shared = is_shared(context, place);
    if (!in_shared && is_local(whole)) {
        std::ranges::fill(local_bytes(whole, bytes), 1);
        return;
    }
    if (is_atomic(op.access)) acquired_at_ = ++search_.clock;
    if (!in_shared) {
        search_.findings.add_use(context, op, place, BufferUse::write);
        if (op.access == Access::signal) ++search_.clock;
        if (depends_on_order(op.access)) note_signal(received_, op, place);
        if (op.access != Access::plain && changes) note_signal(search_.blocks[block_].sent, op, place);
    }
    const Touch now = touch_of(whole, op);
    for (u32 offset = 0; offset < bytes; offset += 1U << search_.granule_bits) {
        const Site site{context, lane, place + offset};
        History& history = history_of(site);
        if (in_shared && offset == 0)
            reductions_.on_write(history, now, op, distance_from(context.shared, place), barrier_at_);
        if (changes)
            write_granule(site, history, now);
        else if (!is_atomic(now.kind))
            history.confirmed = true;
        history.initialised = true;
        history.read_since_write = false;
    }
}

void BlockWatch::on_copy(Context& context, const Op& op, unsigned lane, const std::byte* place) {
    on_write(context, op, lane, place, op.access_bytes, true);
    copies_.start(context.first_thread + lane,
                  std::span(shared_).subspan(distance_from(context.shared, place) >> search_.granule_bits,
                                             op.access_bytes >> search_.granule_bits));
}

void BlockWatch::on_commit(const Context& context, Mask lanes) {
    for (const unsigned lane : LanesIn(lanes)) copies_.commit(context.first_thread + lane);
}

void BlockWatch::on_wait(const Context& context, Mask lanes, s64 spared) {
    for (const unsigned lane : LanesIn(lanes))
        copies_.wait(context.first_thread + lane, spared, search_.clock);
}

bool BlockWatch::is_synchronised(const Touch& earlier, const Touch& now) const {
    if (!earlier.happened) return true;
    if (earlier.block != block_) return false;
    if (earlier.thread == now.thread || earlier.time < barrier_at_) return true;
    return earlier.thread / warp_size == now.thread / warp_size &&
           earlier.time < warp_met_at_[now.thread / warp_size];
}

bool BlockWatch::races(const Touch& earlier, const Touch& now) const {
    if (is_synchronised(earlier, now) || (earlier.kind != Access::plain && now.kind != Access::plain))
        return false;
    return earlier.time >= search_.blocks[earlier.block].fenced_at || earlier.time >= acquired_at_;
}

void BlockWatch::read_granule(const Site& site, const Op& op, History& history, const Touch& now) {
    history.read_since_write = true;
    if (is_atomic(now.kind)) return;
    const Touch& write = history.write;
    if (history.copies_in_flight > 0)
        report_race(site, write, now, false, true);
    else if (!history.confirmed && !tolerates_stale_reads(write.kind) && races(write, now))
        report_race(site, write, now, false);
    else if (write.kind == Access::signal && now.kind == Access::signal && write.block != block_)
        report_missing_fence(site, write, now);
    else if (op.is_noncoherent && write.happened && search_.trusts_data)
        search_.findings.add(Hazard::Kind::stale_read, *launch_.kernel, now.location, write.location, [&] {
            return fmt::format(
                "{} reads {} through the read-only cache, which need not see that {} has written it",
                describe(now), describe_place(site.context, site.lane, site.place), describe(write));
        });
    remember_read(history, now);
}

void BlockWatch::write_granule(const Site& site, History& history, const Touch& now) {
    const Touch& earlier = history.write;
    // A block that has waited for a flag may reset it.
    const auto has_polled = [&](const HazardSearch::Signal& received) {
        return received.place == site.place && !received.is_atomic && received.time > earlier.time;
    };
    if (races(earlier, now) && (earlier.kind == Access::plain || std::ranges::none_of(received_, has_polled)))
        report_race(site, earlier, now, true);
    for (const Touch& read : history.reads)
        if (!tolerates_stale_reads(now.kind) && races(read, now)) report_race(site, now, read, false);
    if (is_atomic(earlier.kind) && is_atomic(now.kind) &&
        (depends_on_order(earlier.kind) || depends_on_order(now.kind)) && !is_synchronised(earlier, now))
        search_.findings.add(
            Hazard::Kind::atomic_order, *launch_.kernel, earlier.location, now.location, [&] {
                return fmt::format(
                    "{} and {} update {} atomically, and the result depends on which comes first",
                    describe(earlier), describe(now), describe_place(site.context, site.lane, site.place));
            });
    history.write = now;
    history.confirmed = false;
}

std::string BlockWatch::describe(const Touch& touch) const {
    return describe_thread(launch_, search_.blocks[touch.block].index, touch.thread, touch.location);
}

/// Whether the writer's block went on to send a signal that this block has received, with no fence before it.
bool BlockWatch::report_missing_fence(const Site& site, const Touch& write, const Touch& now) {
    const HazardSearch::BlockRecord& writer = search_.blocks[write.block];
    if (write.time < writer.fenced_at || !search_.trusts_data) return false;
    const HazardSearch::Signal* first = nullptr;
    for (const HazardSearch::Signal& sent : writer.sent) {
        const auto answers = [&](const HazardSearch::Signal& received) {
            return received.place == sent.place && received.time > sent.time;
        };
        // One volatile word after another is how many a sound protocol works.
        const bool can_publish = sent.time > write.time && sent.place != site.place &&
                                 (sent.is_atomic || write.kind == Access::plain);
        if (can_publish && std::ranges::any_of(received_, answers) &&
            (first == nullptr || sent.time < first->time))
            first = &sent;
    }
    if (first == nullptr) return false;
    search_.findings.add(Hazard::Kind::missing_fence, *launch_.kernel, first->location, first->location, [&] {
        return fmt::format(
            "{} writes {}, and its block announces that at {} with no fence in between, so {} may find the "
            "old value",
            describe(write), describe_place(site.context, site.lane, site.place),
            ptx::describe_location(*launch_.kernel->module, first->location), describe(now));
    });
    return true;
}

void BlockWatch::report_race(const Site& site, const Touch& write, const Touch& other, bool other_writes,
                             bool is_in_flight) {
    if (!search_.trusts_data && (other_writes || !is_shared(site.context, site.place))) return;
    if (write.block != block_ && report_missing_fence(site, write, other)) return;
    const Hazard::Kind kind =
        write.block == other.block ? Hazard::Kind::race : Hazard::Kind::race_between_blocks;
    const bool may_be_dropped = !other_writes && kind == Hazard::Kind::race &&
                                search_.spare_reads.suspect(other, byte_of(site.context, site.place),
                                                            is_shared(site.context, site.place));
    search_.findings.add(
        kind, *launch_.kernel, write.location, other.location,
        [&] {
            if (is_in_flight)
                return fmt::format(
                    "{} copies to {}, and {} reads it before that thread has waited for the copy",
                    describe(write), describe_place(site.context, site.lane, site.place), describe(other));
            return fmt::format("{} writes {}, and {} {} it, with no synchronisation between them",
                               describe(write), describe_place(site.context, site.lane, site.place),
                               describe(other), other_writes ? "writes" : "reads");
        },
        !may_be_dropped);
}

}  // namespace flagsweep::emulator
