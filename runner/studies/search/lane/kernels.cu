#include "studies/search/lane/tactics.hpp"

using namespace flagsweep::search;

__device__ u32 this_thread() { return blockIdx.x * blockDim.x + threadIdx.x; }

extern "C" __global__ void propose_tries(Arena arena) {
    if (this_thread() < arena.lanes) propose(arena, this_thread());
}

extern "C" __global__ void judge_tries(Arena arena) {
    if (this_thread() < arena.lanes) judge(arena, this_thread());
}

// Launched in each generation, since a workload repeats all of its launches.
extern "C" __global__ void hand_in_tries(Arena arena) {
    if (arena.states[0].generation == arena.brief->generations &&
        this_thread() < arena.stripes() * record_count)
        hand_in(arena, this_thread() / record_count, this_thread() % record_count);
}
