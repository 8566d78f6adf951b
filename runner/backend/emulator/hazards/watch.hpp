#pragma once

#include <array>
#include <vector>

#include "backend/emulator/hazards/findings.hpp"

namespace flagsweep::emulator {

/// What the blocks of a run share while it is searched for hazards. They run on one core.
struct HazardSearch {
    struct BlockRecord {
        std::array<u32, 3> index{};
        u32 fenced_at = 0;
    };

    /// All that came before a launch is ordered before it.
    void start_launch() {
        global.clear();
        blocks.clear();
        clock = 0;
    }

    GlobalShadow global;
    std::vector<BlockRecord> blocks;
    u32 clock = 0;
    Findings findings;
};

/// Sees one block's accesses and synchronisation. So that no sound kernel is accused, synchronisation counts
/// for more than it promises: any barrier orders the whole block, any shuffle or vote the whole warp, and a
/// fence orders its block before every block that then makes an atomic or volatile read.
class BlockWatch {
public:
    explicit BlockWatch(HazardSearch& search) : search_(search) {}

    void start(const Environment& launch, const std::array<u32, 3>& index);
    void on_barrier() { barrier_at_ = ++search_.clock; }
    void on_warp_meeting(const Context& context) {
        warp_met_at_[context.first_thread / warp_size] = ++search_.clock;
    }
    void on_fence() { search_.blocks[block_].fenced_at = ++search_.clock; }

    void on_read(Context& context, const Op& op, unsigned lane, const std::byte* place, u32 bytes);
    /// An atomic is a read and then a write.
    void on_write(Context& context, const Op& op, unsigned lane, const std::byte* place, u32 bytes,
                  bool changes);

private:
    struct Site {
        Context& context;
        unsigned lane;
        const std::byte* place;
    };

    Touch touch_of(const Site& site, const Op& op, u32 bytes) const;
    bool is_local(const Site& site) const;
    u8& local_word(const Site& site);
    ShadowWord& shadow_of(const Site& site);

    bool is_synchronised(const Touch& earlier, const Touch& now) const;
    bool races(const Touch& earlier, const Touch& now) const;
    void read_word(const Site& site, ShadowWord& word, const Touch& now);
    void write_word(const Site& site, ShadowWord& word, const Touch& now);

    std::string describe(const Site& site, const Touch& touch) const;
    void report_race(const Site& site, const Touch& write, const Touch& other, const char* other_does);

    HazardSearch& search_;
    u32 block_ = 0;
    u32 barrier_at_ = 0;
    u32 acquired_at_ = 0;
    std::array<u32, most_threads_per_block / warp_size> warp_met_at_{};
    std::vector<ShadowWord> shared_;
    /// For each thread and word of its stack, the bytes that were written.
    std::vector<std::vector<u8>> local_;
};

}  // namespace flagsweep::emulator
