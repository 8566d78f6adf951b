#pragma once

#include <atomic>
#include <deque>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "backend/emulator/trace/cells.hpp"
#include "base/mapped_memory.hpp"
#include "model/trace.hpp"

namespace flagsweep::emulator::trace {

/// What decoding a program for tracing asks for, and finds.
struct Instrumentation {
    struct Line {
        SourcePosition position;
        std::string part;
        bool rounds = false;
    };

    TraceGoal goal = TraceGoal::diagnose;
    /// Whether an f32 in the code, or among its literals, is out of place.
    bool is_all_f64 = false;
    std::vector<Line> lines;
    /// By Site::gauge: its line.
    std::vector<u32> gauges;
    /// Of the narrowest format that the program rounds to.
    int coarsest_precision = 53;
};

/// Where an instruction is in the user's source.
struct Site {
    u32 line = 0;  // index into Instrumentation::lines
    int location = -1;
    u32 gauge = 0;  // for one that gives a float
};

/// The relative error that rounding to this precision does not explain.
double harmful_error(int precision);

/// The first time that a line had a mishap.
struct Event {
    std::atomic<Taint> taint = 0;
    std::atomic<u64> moment = ~u64{0};
    std::atomic<u64> count = 0;  // of decisions that diverged
    u32 line = 0;
    std::string what;
    int precision = 0;  // of the operation
    bool is_conversion = false;
    bool is_stalled = false;  // a sum that has not moved at all
    Taint because = 0;        // the mishap that led to it
};

/// How many bits of an instruction's operands and results were right, summed over a sample.
struct Gauge {
    static constexpr double unit = 16;  // to a bit: whole numbers add up alike in any order

    u64 steps = 0;
    u64 samples = 0;  // the steps whose results have digits to count
    u64 bits_out = 0;
    u64 samples_in = 0;
    u64 bits_in = 0;
    /// The sample that lost most.
    double loss = -1;
    u64 moment = 0;
    std::string example;

    bool is_beaten_by(double other_loss, u64 other_moment) const {
        return other_loss > loss || (other_loss == loss && other_moment < moment);
    }
};

/// A stretch of memory, and its shadow.
struct Area {
    const std::byte* start = nullptr;
    u64 bytes = 0;
    Cells cells;
    std::atomic<bool>* has_marks = nullptr;
    std::optional<ElementType> type;

    bool holds(const std::byte* place) const { return distance_from(start, place) < bytes; }
    bool is_marked() const { return has_marks->load(std::memory_order_relaxed); }
    void mark() const {
        if (!is_marked()) has_marks->store(true, std::memory_order_relaxed);
    }

    /// Of the 1, 2, 4 or 8 bytes at `place`, laid out as in a register.
    std::array<Cell, 2> read(const std::byte* place, u32 size) const;
    void write(const std::byte* place, u32 size, const std::array<Cell, 2>& written) const;
};

void copy_cells(const Area& from, const std::byte* source, const Area& to, const std::byte* target,
                u64 bytes);

/// The shadow of a Region.
struct RegionShadow {
    MappedMemory planes;
    Cells cells;
    std::atomic<bool> has_marks = false;
    std::optional<ElementType> type;  // of a buffer
};

/// What the blocks of one traced run share. They may run on several cores.
class Tracer {
public:
    Tracer(const Instrumentation& code, std::span<Region* const> regions);

    /// Only this line's roundings also happen in the shadow, which then shows what they alone do.
    std::optional<u32> rounding_line;
    /// The relative amount by which the true values of inputs are moved.
    double perturbation = 0;
    /// What else is moved in a program with no float inputs, and in one with no inputs at all.
    bool perturbs_degraded = false;
    bool perturbs_integers = false;

    const Instrumentation& code() const { return code_; }
    bool diagnoses() const { return code_.goal == TraceGoal::diagnose; }
    /// The passes that measure one line's share need no gauges.
    bool gauges_steps() const { return code_.goal == TraceGoal::attribute && !rounding_line; }
    /// The relative error at which a value counts as degraded.
    double limit() const { return limit_; }

    void start_launch() { ++launches_; }
    /// Orders blocks, whichever core runs them.
    u64 moment(const Context& context) const;

    /// The taint for a mishap on a line. `describe` fills in the Event if this is the earliest so far.
    template <typename Describe>
    Taint note(Mishap mishap, u32 line, const Context& context, Describe describe) {
        Event& event = event_at(line, mishap);
        if (const u64 now = moment(context); now < event.moment.load(std::memory_order_acquire)) {
            const std::lock_guard lock(mutex_);
            if (event.taint == 0) enrol(event, mishap, line);
            if (now < event.moment) {
                describe(event);
                event.moment.store(now, std::memory_order_release);
            }
        }
        return event.taint.load(std::memory_order_relaxed);
    }
    /// Likewise, with the thread's name after the text.
    template <typename Text>
    Taint note(Mishap mishap, const Site& site, const Context& context, unsigned lane, Text text) {
        return note(mishap, site.line, context,
                    [&](Event& event) { event.what = in_thread(text(), site, context, lane); });
    }
    static std::string in_thread(const std::string& text, const Site& site, const Context& context,
                                 unsigned lane);

    Event& event_at(u32 line, Mishap mishap) {
        return events_[line * mishap_count + static_cast<u32>(mishap)];
    }
    const Event& origin_of(Taint taint) const { return *origins_[taint]; }

    Area area(std::size_t region);
    void set_type(std::size_t region, ElementType type) { shadows_[region].type = type; }
    /// For a copy between buffers.
    void copy(std::size_t from, u64 from_offset, std::size_t to, u64 to_offset, u64 bytes);

    void add_gauges(const std::vector<Gauge>& gauges);
    const std::vector<Gauge>& gauges() const { return gauges_; }
    /// Whether any step on the line was gauged.
    bool has_run(u32 line) const;

    /// The worst taint on the addresses of the latest access, which tells why it strayed. One core sets it.
    Taint address_taint = 0;

private:
    static constexpr u32 mishap_count = static_cast<u32>(Mishap::diverged) + 1;

    void enrol(Event& event, Mishap mishap, u32 line);

    const Instrumentation& code_;
    double limit_;
    u64 launches_ = 0;
    std::vector<Event> events_;
    std::span<Region* const> regions_;
    std::deque<RegionShadow> shadows_;
    std::mutex mutex_;
    std::vector<const Event*> origins_;  // by taint
    std::array<u32, mishap_count> enrolled_{};
    std::vector<Gauge> gauges_;
};

/// Moved up or down by this share of it. `coin` chooses which.
DoubleDouble perturbed(DoubleDouble value, double amount, u64 coin);

/// The shadows of one block's shared and local memory.
class BlockShadow {
public:
    BlockShadow(Tracer& tracer, const Environment& launch);
    ~BlockShadow() { tracer_.add_gauges(gauges_); }
    BlockShadow(const BlockShadow&) = delete;
    BlockShadow& operator=(const BlockShadow&) = delete;

    Tracer& tracer() const { return tracer_; }
    Gauge& gauge(const Site& site) { return gauges_[site.gauge]; }
    bool shared_is_marked() const { return shared_.has_marks; }

    void start() { shared_.clear(0); }
    void open_frame(const Context& context, Extent frame, Mask lanes);
    /// Within a lane's stack.
    void copy_variable(const Context& context, unsigned lane, u32 from, u32 to, u32 bytes);

    /// For a host address that the lane has located.
    Area area_of(Context& context, unsigned lane, const std::byte* place);

    /// Where the lanes of a warp leave a shadow for each other.
    ShadowWord& tray(const Context& context) { return trays_[context.first_thread / warp_size]; }

private:
    struct Store {
        std::vector<u32> tags;
        std::vector<double> values;
        std::vector<double> uppers;
        std::vector<u8> touched;
        std::atomic<bool> has_marks = false;

        void reserve(u64 bytes);
        void clear(u64 from_byte);
        Area area(const std::byte* start, u64 bytes);
    };

    Tracer& tracer_;
    Store shared_;
    std::vector<Store> stacks_;  // by thread
    std::vector<ShadowWord> trays_;
    std::vector<Gauge> gauges_;
    std::size_t latest_region_ = 0;
};

inline Tracer& tracer_of(const Context& context) { return *context.launch->tracer; }

}  // namespace flagsweep::emulator::trace
