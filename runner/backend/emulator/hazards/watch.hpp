#pragma once

#include <array>
#include <vector>

#include "backend/emulator/hazards/copies.hpp"
#include "backend/emulator/hazards/reductions.hpp"
#include "backend/emulator/hazards/spare_reads.hpp"

namespace flagsweep::emulator {

/// What the blocks of a run share while it is searched for hazards. They run on one core.
struct HazardSearch {
    /// The latest atomic or volatile access to global memory that one instruction has made.
    struct Signal {
        int location = -1;
        const std::byte* place = nullptr;
        u32 time = 0;
        bool is_atomic = false;
    };

    struct BlockRecord {
        std::array<u32, 3> index{};
        u32 fenced_at = 0;
        std::vector<Signal> sent;
    };

    /// All that came before a launch is ordered before it.
    void start_launch(const Kernel& kernel) {
        global.clear();
        blocks.clear();
        clock = 0;
        spare_reads.start_launch();
        granule_bits = std::countr_zero(kernel.narrowest_store);
    }

    /// False once an earlier launch was cut short. What depends on the data then proves nothing.
    bool trusts_data = true;
    GlobalHistory global;
    std::vector<BlockRecord> blocks;
    u32 clock = 0;
    int granule_bits = 2;
    SpareReads spare_reads;
    Findings findings;
};

/// Sees one block's accesses and synchronisation. So that no sound kernel is accused, synchronisation counts
/// for more than it promises: any barrier orders the whole block, any shuffle or vote the whole warp, and a
/// fence orders its block before every block that then makes an atomic or volatile read.
class BlockWatch {
public:
    BlockWatch(HazardSearch& search, const Environment& launch)
        : search_(search), launch_(launch), reductions_(launch) {}

    void start(const std::array<u32, 3>& index);
    void finish(Context& context);
    void on_barrier() { barrier_at_ = ++search_.clock; }
    void on_warp_meeting(const Context& context) {
        warp_met_at_[context.first_thread / warp_size] = ++search_.clock;
    }
    void on_fence() { search_.blocks[block_].fenced_at = ++search_.clock; }

    /// `on_read` for each of the lanes, but quicker.
    void on_load(Context& context, const Op& op, Mask lanes, const Lanes<std::byte*>& places);
    void on_read(Context& context, const Op& op, unsigned lane, const std::byte* place, u32 bytes);
    void on_matrix_load() { search_.spare_reads.on_matrix_load(); }
    /// When a plain load or a copy has taken its values.
    void after_reading() { search_.spare_reads.restore(); }
    /// An atomic is a read and then a write.
    void on_write(Context& context, const Op& op, unsigned lane, const std::byte* place, u32 bytes,
                  bool changes);
    void on_copy(Context& context, const Op& op, unsigned lane, const std::byte* place);
    void on_commit(const Context& context, Mask lanes);
    /// `spared` is as for CopiesInFlight::wait.
    void on_wait(const Context& context, Mask lanes, s64 spared);
    void on_unset_register(Context& context, const Op& op, unsigned lane);

private:
    struct Site {
        Context& context;
        unsigned lane;
        const std::byte* place;
    };

    Touch touch_of(const Site& site, const Op& op) const;
    bool is_local(const Site& site) const;
    std::span<u8> local_bytes(const Site& site, u32 bytes);
    History& history_of(const Site& site);
    void note_signal(std::vector<HazardSearch::Signal>& signals, const Op& op, const std::byte* place);

    bool is_synchronised(const Touch& earlier, const Touch& now) const;
    bool races(const Touch& earlier, const Touch& now) const;
    void remember_read(History& history, const Touch& now) const;
    Mask read_settled(const Context& context, const Op& op, Mask lanes, const Lanes<std::byte*>& places);
    void read_granule(const Site& site, const Op& op, History& history, const Touch& now);
    void write_granule(const Site& site, History& history, const Touch& now);

    std::string describe(const Touch& touch) const;
    void report_race(const Site& site, const Touch& write, const Touch& other, bool other_writes,
                     bool is_in_flight = false);
    bool report_missing_fence(const Site& site, const Touch& write, const Touch& now);

    HazardSearch& search_;
    const Environment& launch_;
    u32 block_ = 0;
    u32 barrier_at_ = 0;
    u32 acquired_at_ = 0;
    std::array<u32, most_threads_per_block / warp_size> warp_met_at_{};
    std::vector<HazardSearch::Signal> received_;
    std::vector<History> shared_;
    /// For each thread and byte of its stack, whether it was written.
    std::vector<std::vector<u8>> local_;
    ReductionWatch reductions_;
    CopiesInFlight copies_;
    const Region* latest_input_ = nullptr;
};

}  // namespace flagsweep::emulator
