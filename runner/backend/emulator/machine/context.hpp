#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "backend/emulator/machine/addresses.hpp"
#include "backend/emulator/machine/console.hpp"
#include "backend/emulator/machine/kernel.hpp"
#include "base/status.hpp"
#include "model/workload.hpp"

namespace flagsweep::emulator {

constexpr u32 most_threads_per_block = 1024;
constexpr u32 multiprocessor_count = 132;

class Allowance;
class BlockWatch;
class Footprint;
struct HazardSearch;

namespace trace {
class BlockShadow;
class Tracer;
struct ShadowWord;
}  // namespace trace

/// What all the threads of a launch have in common.
struct Environment {
    const Kernel* kernel = nullptr;
    std::vector<CacheLine> constants;  // the kernel's, after its preamble
    std::span<Region* const> regions;
    Console* console = nullptr;
    HazardSearch* hazards = nullptr;  // null unless they are sought
    trace::Tracer* tracer = nullptr;  // null unless the kernel was decoded for tracing
    Allowance* allowance = nullptr;   // null unless a sample of the blocks will do
    Dim3 grid;
    Dim3 block;
    /// What registers, shared memory and local memory hold before they are written.
    u8 poison = 0xff;
    std::vector<SharedArray> shared_arrays;
    u32 shared_bytes = 0;
    /// The x, y and z of each thread of a block.
    std::array<std::array<u32, most_threads_per_block>, 3> thread_index{};
};

/// The local memory of a warp's threads.
class Stacks {
public:
    std::byte* of(unsigned lane) { return bytes_.data() + std::size_t{lane} * stride_; }
    /// Makes room for a frame in these lanes, and fills it with `poison`.
    void open_frame(Extent frame, Mask lanes, u8 poison);

private:
    std::vector<std::byte> bytes_;
    u32 stride_ = 0;
};

/// What an instruction can see of the warp that executes it.
struct Context {
    std::array<std::byte*, 2> banks{};  // by Bank
    const Environment* launch = nullptr;
    std::byte* shared = nullptr;
    Footprint* footprint = nullptr;
    BlockWatch* watch = nullptr;  // null unless hazards are sought
    /// These are null without a tracer. The second goes with the registers.
    trace::BlockShadow* shadow = nullptr;
    trace::ShadowWord* shadows = nullptr;
    Stacks stacks;
    Extent frame;  // of the running function, within each lane's stack
    std::array<u32, 3> block_index{};
    u32 first_thread = 0;
    u64 instructions = 0;
    /// Set by an instruction that a thread might repeat while it waits for another thread.
    bool polled = false;

    template <typename T>
    T* at(Slot slot) const {
        return reinterpret_cast<T*>(banks[static_cast<std::size_t>(slot.bank)] + slot.offset);
    }
};

/// Huge if `place` is before `start`.
inline u64 distance_from(const std::byte* start, const std::byte* place) {
    return reinterpret_cast<std::uintptr_t>(place) - reinterpret_cast<std::uintptr_t>(start);
}

inline bool is_shared(const Context& context, const std::byte* place) {
    return distance_from(context.shared, place) < context.launch->shared_bytes;
}

/// "thread (3, 0, 0) of block (1, 0, 0) at kernel.cu:12"
std::string describe_thread(const Environment& launch, const std::array<u32, 3>& block, u32 thread,
                            int location);
std::string describe_thread(const Context& context, const Op& op, unsigned lane);

/// Ends the run with a `crash` that reads "<what>, by <thread>".
[[noreturn]] void crash(const Context& context, const Op& op, unsigned lane, std::string_view what,
                        Fault fault = Fault::other);

}  // namespace flagsweep::emulator
