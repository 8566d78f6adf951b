#include "backend/emulator/hazards/watch.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace flagsweep::emulator {
namespace {

constexpr u32 shadow_word_bytes = 4;

bool is_atomic(Access kind) { return kind >= Access::commuting; }
bool depends_on_order(Access kind) { return kind >= Access::ordered; }

/// Such updates usually start from a plain read, and come out right however stale that is.
bool tolerates_stale_reads(Access kind) { return kind == Access::extremum || kind == Access::retried; }

}  // namespace

void BlockWatch::start(const Environment& launch, const std::array<u32, 3>& index) {
    block_ = static_cast<u32>(search_.blocks.size());
    search_.blocks.push_back({index});
    barrier_at_ = acquired_at_ = 0;
    warp_met_at_ = {};
    shared_.assign(launch.shared_bytes / shadow_word_bytes + 1, {});
    local_.resize(launch.block.volume());
    for (auto& words : local_) words.clear();
}

Touch BlockWatch::touch_of(const Site& site, const Op& op, u32 bytes) const {
    const u32 first = reinterpret_cast<std::uintptr_t>(site.place) % shadow_word_bytes;
    return {block_,
            search_.clock,
            op.location,
            static_cast<u16>(site.context.first_thread + site.lane),
            static_cast<u8>(((1U << std::min(bytes, shadow_word_bytes)) - 1) << first),
            op.access};
}

bool BlockWatch::is_local(const Site& site) const {
    const Extent frame = site.context.frame;
    return distance_from(site.context.stacks.of(site.lane), site.place) < frame.offset + frame.bytes;
}

u8& BlockWatch::local_word(const Site& site) {
    auto& words = local_[site.context.first_thread + site.lane];
    const u64 index = distance_from(site.context.stacks.of(site.lane), site.place) / shadow_word_bytes;
    words.resize(std::max<u64>(words.size(), index + 1));
    return words[index];
}

ShadowWord& BlockWatch::shadow_of(const Site& site) {
    if (!is_shared(site.context, site.place)) return search_.global.at(site.place);
    return shared_[distance_from(site.context.shared, site.place) / shadow_word_bytes];
}

void BlockWatch::on_read(Context& context, const Op& op, unsigned lane, const std::byte* place, u32 bytes) {
    if (op.access == Access::argument) return;
    search_.findings.add_use(context, op, place, false);
    if (op.access == Access::signal) acquired_at_ = ++search_.clock;
    // A structure's padding is copied with it, so one written byte excuses the rest.
    bool initialised = false;
    for (u32 offset = 0; offset < bytes; offset += shadow_word_bytes) {
        const Site site{context, lane, place + offset};
        const Touch now = touch_of(site, op, bytes);
        if (is_local(site)) {
            initialised |= (local_word(site) & now.bytes) != 0;
        } else {
            ShadowWord& word = shadow_of(site);
            initialised |= (word.initialised & now.bytes) != 0 || !is_shared(context, place);
            read_word(site, word, now);
        }
    }
    // Calls write their arguments unseen, but leave no poison.
    const auto is_poison = [&](std::byte byte) { return byte == std::byte{context.launch->poison}; };
    if (initialised || !std::all_of(place, place + bytes, is_poison)) return;
    search_.findings.add(
        Hazard::Kind::uninitialised_read, *context.launch->kernel, op.location, op.location, [&] {
            return fmt::format("{} reads {} before anything is written there",
                               describe_thread(context, op, lane), describe_place(context, lane, place));
        });
}

void BlockWatch::on_write(Context& context, const Op& op, unsigned lane, const std::byte* place, u32 bytes,
                          bool changes) {
    search_.findings.add_use(context, op, place, true);
    if (is_atomic(op.access)) acquired_at_ = ++search_.clock;
    for (u32 offset = 0; offset < bytes; offset += shadow_word_bytes) {
        const Site site{context, lane, place + offset};
        const Touch now = touch_of(site, op, bytes);
        if (is_local(site)) {
            local_word(site) |= now.bytes;
            continue;
        }
        ShadowWord& word = shadow_of(site);
        word.initialised |= now.bytes;
        if (changes)
            write_word(site, word, now);
        else if (!is_atomic(now.kind))
            word.confirmed = true;
    }
}

bool BlockWatch::is_synchronised(const Touch& earlier, const Touch& now) const {
    if ((earlier.bytes & now.bytes) == 0) return true;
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

void BlockWatch::read_word(const Site& site, ShadowWord& word, const Touch& now) {
    if (is_atomic(now.kind)) return;
    if (!word.confirmed && !tolerates_stale_reads(word.write.kind) && races(word.write, now))
        report_race(site, word.write, now, "reads");
    const Touch& latest = word.reads[0];
    const bool is_other_warp = latest.block != block_ || latest.thread / warp_size != now.thread / warp_size;
    if (!is_synchronised(latest, now) && (is_other_warp || is_synchronised(word.reads[1], now)))
        word.reads[1] = latest;
    word.reads[0] = now;
}

void BlockWatch::write_word(const Site& site, ShadowWord& word, const Touch& now) {
    const Touch& earlier = word.write;
    if (races(earlier, now)) report_race(site, earlier, now, "writes");
    for (const Touch& read : word.reads)
        if (!tolerates_stale_reads(now.kind) && races(read, now)) report_race(site, now, read, "reads");
    if (is_atomic(earlier.kind) && is_atomic(now.kind) &&
        (depends_on_order(earlier.kind) || depends_on_order(now.kind)) && !is_synchronised(earlier, now))
        search_.findings.add(
            Hazard::Kind::atomic_order, *site.context.launch->kernel, earlier.location, now.location, [&] {
                return fmt::format(
                    "{} and {} update {} atomically, and the result depends on which comes first",
                    describe(site, earlier), describe(site, now),
                    describe_place(site.context, site.lane, site.place));
            });
    word.write = now;
    word.confirmed = false;
}

std::string BlockWatch::describe(const Site& site, const Touch& touch) const {
    return describe_thread(*site.context.launch, search_.blocks[touch.block].index, touch.thread,
                           touch.location);
}

void BlockWatch::report_race(const Site& site, const Touch& write, const Touch& other,
                             const char* other_does) {
    search_.findings.add(
        Hazard::Kind::race, *site.context.launch->kernel, write.location, other.location, [&] {
            return fmt::format("{} writes {}, and {} {} it, with no synchronisation between them",
                               describe(site, write), describe_place(site.context, site.lane, site.place),
                               describe(site, other), other_does);
        });
}

}  // namespace flagsweep::emulator
