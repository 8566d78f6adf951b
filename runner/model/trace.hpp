#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/errors.hpp"
#include "base/wire.hpp"
#include "model/element_type.hpp"

namespace flagsweep {

/// An output's elements in its buffer, as the kernel finds them.
struct StoredOutput {
    std::string name;
    std::size_t buffer = 0;
    ElementType type = ElementType::f32;
    std::size_t count = 0;
    std::size_t offset = 0;  // in bytes, as is the stride
    std::size_t stride = 0;  // from one run of elements to the next
    std::size_t run = 1;

    std::size_t byte_of(std::size_t element) const {
        return offset + element / run * stride + element % run * traits(type).bytes;
    }
};

enum class TraceGoal : std::uint8_t {
    diagnose,  // hazards, in as many blocks as the budget allows
    truth,     // the outputs' true values
    attribute  // each line's part in their errors
};

struct TraceRequest {
    TraceGoal goal = TraceGoal::diagnose;
    std::vector<StoredOutput> outputs;
    /// Processor time for a diagnosis; for the other goals, the limit for each launch.
    double budget_s = 60;
    std::uint64_t order_seed = 0;
};

/// Something in a run that harms its result, or makes it depend on timing.
struct Hazard {
    /// A cause comes before what can follow from it.
    enum class Kind : std::uint8_t {
        out_of_bounds,
        missing_fence,
        race,
        race_between_blocks,
        stale_read,
        atomic_order,
        unset_read,
        unset_variable,
        shuffle_mask,
        integer_overflow,
        conversion_range,
        lost_value,
        nonfinite,
        narrowing,
        underflow,
        cancellation,
        absorption
    };

    Kind kind = Kind::race;
    std::string evidence;  // one line, with the source lines
    SourcePosition position;
    std::string output;  // the one that it harms; empty if it is about the whole program
    /// False if the trace could not see it do harm, so that it counts only beside another symptom.
    bool is_proven = true;
    bool strays = false;  // it ends in an access outside a buffer
};

/// Where a program first uses a buffer in some way.
struct BufferUse {
    enum Kind : std::uint8_t { read, write, read_back };  // the last: of what the same launch has written

    std::string buffer;  // its name, in single quotes
    Kind kind = read;
    SourcePosition position;
};

struct LineTrace {
    SourcePosition position;
    std::string part;  // where one line rounds in two ways, which of them
    double bits_lost = 0;
    std::string example;  // of the operation that lost most
    /// The first NaN or infinity that was born here.
    std::string nonfinite;
};

struct OutputTrace {
    /// For TraceGoal::truth: each true value is high + low.
    std::vector<double> high;
    std::vector<double> low;
    std::optional<double> rel_l2_err;  // over the finite elements
    std::vector<double> shares;        // by line
    /// The line that the output's first NaN or infinity comes from, even if it was made finite again.
    std::optional<std::size_t> first_nonfinite;
    /// Where the shadow lost track on the way to this output.
    std::vector<std::string> notes;
};

struct TraceReport {
    std::vector<Hazard> hazards;
    std::vector<BufferUse> uses;
    std::vector<LineTrace> lines;
    std::vector<OutputTrace> outputs;
    /// Where the shadow would have decided otherwise.
    std::vector<std::string> notes;
    /// The blocks that ran to their end: for the hazards, or for the shares.
    std::uint64_t blocks_covered = 0;
    std::uint64_t blocks = 0;

    bool is_complete() const { return blocks_covered == blocks; }
};

// clang-format off
template <> inline constexpr int wire::member_count<BufferUse> = 3;
template <> inline constexpr int wire::member_count<Hazard> = 6;
template <> inline constexpr int wire::member_count<LineTrace> = 5;
template <> inline constexpr int wire::member_count<OutputTrace> = 6;
template <> inline constexpr int wire::member_count<StoredOutput> = 7;
template <> inline constexpr int wire::member_count<TraceReport> = 7;
template <> inline constexpr int wire::member_count<TraceRequest> = 4;
// clang-format on

}  // namespace flagsweep
