#include "harness.hpp"

namespace flagsweep::test {
namespace {

const Module& collective_kernels() {
    return compiled(R"(
#define t ((int)threadIdx.x)
KERNEL shuffle_up(int* out) { out[t] = __shfl_up_sync(~0u, t, 3, 8); }
KERNEL shuffle_down(int* out) { out[t] = __shfl_down_sync(~0u, (double)t, 3, 16); }
KERNEL shuffle_xor(int* out) { out[t] = __shfl_xor_sync(~0u, t, 5); }
KERNEL shuffle_index(int* out) { out[t] = __shfl_sync(~0u, t, t + 9, 4); }
KERNEL across_branches(int* out) {
    if (t % 2) asm volatile("shfl.sync.bfly.b32 %0, %1, 1, 31, -1;" : "=r"(out[t]) : "r"(t));
    else asm volatile("{ shfl.sync.bfly.b32 %0, %1, 1, 31, -1; }" : "=r"(out[t]) : "r"(-t));
}
KERNEL votes(int* out) {
    unsigned half = t < 16 ? 0xffff : 0xffff0000;
    out[t] = __popc(__ballot_sync(half, t % 3 == 0)) + 100 * __any_sync(half, t == 20) +
             1000 * __all_sync(half, t != 20) + 10000 * __uni_sync(half, t > 3);
}
KERNEL matches(int* out) {
    int same;
    __match_all_sync(~0u, t / 40, &same);
    out[t] = __match_any_sync(~0u, (long long)(t % 32 / 8) << 40) ^ same;
}
KERNEL reductions(int* out) { out[t] = __reduce_add_sync(~0u, t) + __reduce_min_sync(~0u, -t) + __reduce_xor_sync(~0u, 1u << t / 31); }
KERNEL counting_barriers(int* out) {
    if (t >= 70) return;
    out[t] = __syncthreads_count(t % 2) + 100 * __syncthreads_and(t < 70) + 1000 * __syncthreads_and(t) + 10000 * __syncthreads_or(t == 69);
}
KERNEL named_barriers(int* out) {
    __shared__ int box[32];
    if (t < 32) {
        box[t] = 7 * t;
        asm volatile("bar.arrive 3, 64;" ::: "memory");
    } else if (t < 64) {
        asm volatile("bar.sync 3, 64;" ::: "memory");
        out[t] = box[t - 32];
    }
}
)");
}

std::vector<int> per_thread(const std::string& entry, std::uint32_t threads) {
    return run_with_ints(collective_kernels(), entry, 1, threads);
}

TEST(Collectives, ShufflesKeepToTheirSegments) {
    EXPECT_EQ(per_thread("shuffle_up", 64), tabulate(64, [](int t) { return t % 8 < 3 ? t : t - 3; }));
    EXPECT_EQ(per_thread("shuffle_down", 64), tabulate(64, [](int t) { return t % 16 > 12 ? t : t + 3; }));
    EXPECT_EQ(per_thread("shuffle_xor", 64), tabulate(64, [](int t) { return t ^ 5; }));
    EXPECT_EQ(per_thread("shuffle_index", 64), tabulate(64, [](int t) { return t / 4 * 4 + (t + 9) % 4; }));
}

TEST(Collectives, LanesMeetAtDifferentInstructions) {
    EXPECT_EQ(per_thread("across_branches", 32),
              tabulate(32, [](int t) { return t % 2 != 0 ? 1 - t : t + 1; }));
}

TEST(Collectives, VotesMatchesAndReductions) {
    EXPECT_EQ(per_thread("votes", 32), tabulate(32, [](int t) { return t < 16 ? 1006 : 10105; }));
    EXPECT_EQ(per_thread("matches", 64), tabulate(64, [](int t) {
                  return static_cast<int>(0xffU << t % 32 / 8 * 8) ^ (t < 32 ? 1 : 0);
              }));
    EXPECT_THAT(per_thread("reductions", 32), testing::Each(496 - 31 + 3));
}

TEST(Collectives, BarriersLeaveOutThreadsThatHaveExited) {
    EXPECT_EQ(per_thread("counting_barriers", 128), tabulate(128, [](int t) { return t < 70 ? 10135 : 0; }));
}

TEST(Collectives, NamedBarriersJoinSomeWarps) {
    for (const std::uint64_t seed : {0, 1})
        EXPECT_EQ(run_with_ints(collective_kernels(), "named_barriers", 1, 96, seed),
                  tabulate(96, [](int t) { return t / 32 == 1 ? 7 * (t - 32) : 0; }));
}

const Module& library_kernels() {
    return compiled(R"(
#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>
#include <cuda/barrier>
#include <cub/block/block_radix_sort.cuh>
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>
#include <cub/warp/warp_reduce.cuh>
#include <cub/warp/warp_scan.cuh>
namespace cg = cooperative_groups;

KERNEL tiles(int* out) {
    auto block = cg::this_thread_block();
    auto tile = cg::tiled_partition<8>(block);
    int t = block.thread_rank();
    out[t] = cg::reduce(tile, (float)t, cg::plus<float>()) + 1000 * cg::inclusive_scan(tile, 1);
}
KERNEL wide_tiles(int* out) {
    auto tile = cg::tiled_partition<64>(cg::this_thread_block());
    out[threadIdx.x] = cg::reduce(tile, (int)threadIdx.x, cg::plus<int>());
}
KERNEL coalesced(int* out) {
    if (threadIdx.x % 3 != 0) return;
    auto group = cg::coalesced_threads();
    out[threadIdx.x] = 100 * group.size() + group.shfl(threadIdx.x, 2) + cg::labeled_partition(group, threadIdx.x % 2).size();
}
KERNEL copies(int* out) {
    __shared__ alignas(16) int staged[64];
    auto block = cg::this_thread_block();
    out[threadIdx.x] = threadIdx.x;
    block.sync();
    cg::memcpy_async(block, staged, out, cuda::aligned_size_t<16>(sizeof staged));
    cg::wait(block);
    out[threadIdx.x] = staged[63 - threadIdx.x];
}
KERNEL cub_block(int* out) {
    using Reduce = cub::BlockReduce<double, 128>;
    using Scan = cub::BlockScan<int, 128>;
    __shared__ Reduce::TempStorage for_reduce;
    __shared__ Scan::TempStorage for_scan;
    int prefix;
    Scan(for_scan).ExclusiveSum(threadIdx.x, prefix);
    double total = Reduce(for_reduce).Sum(threadIdx.x);
    out[threadIdx.x] = threadIdx.x == 0 ? total : prefix;
}
KERNEL cub_warp(int* out) {
    __shared__ cub::WarpReduce<float>::TempStorage for_reduce;
    __shared__ cub::WarpScan<long long>::TempStorage for_scan;
    long long prefix;
    cub::WarpScan<long long>(for_scan).InclusiveSum(threadIdx.x, prefix);
    float total = cub::WarpReduce<float>(for_reduce).Sum((float)threadIdx.x, 20);
    out[threadIdx.x] = threadIdx.x == 0 ? total : prefix;
}
KERNEL cub_sort(int* out) {
    using Sort = cub::BlockRadixSort<int, 128, 1>;
    __shared__ Sort::TempStorage storage;
    int keys[1] = {((int)threadIdx.x * 37 % 128 - 64) * 1001};
    Sort(storage).Sort(keys);
    out[threadIdx.x] = keys[0];
}
)");
}

TEST(Libraries, CooperativeGroups) {
    EXPECT_EQ(run_with_ints(library_kernels(), "tiles", 1, 64),
              tabulate(64, [](int t) { return t / 8 * 64 + 28 + 1000 * (t % 8 + 1); }));
    EXPECT_EQ(run_with_ints(library_kernels(), "wide_tiles", 1, 256),
              tabulate(256, [](int t) { return t / 64 * 4096 + 2016; }));
    EXPECT_EQ(run_with_ints(library_kernels(), "coalesced", 1, 32),
              tabulate(32, [](int t) { return t % 3 != 0 ? 0 : 1106 + (t % 2 != 0 ? 5 : 6); }));
    EXPECT_EQ(run_with_ints(library_kernels(), "copies", 1, 64), tabulate(64, [](int t) { return 63 - t; }));
}

TEST(Libraries, HaveNoRaces) {
    for (const auto& [entry, threads] : {std::pair("tiles", 64),
                                         {"wide_tiles", 256},
                                         {"copies", 64},
                                         {"cub_block", 128},
                                         {"cub_warp", 32},
                                         {"cub_sort", 128}})
        EXPECT_THAT(hazards_with_ints(library_kernels(), entry, 1, threads),
                    testing::Each(testing::Not(testing::StartsWith("race"))))
            << entry;
}

TEST(Libraries, Cub) {
    EXPECT_EQ(run_with_ints(library_kernels(), "cub_block", 1, 128),
              tabulate(128, [](int t) { return t == 0 ? 8128 : t * (t - 1) / 2; }));
    EXPECT_EQ(run_with_ints(library_kernels(), "cub_warp", 1, 32),
              tabulate(32, [](int t) { return t == 0 ? 190 : t * (t + 1) / 2; }));
    EXPECT_EQ(run_with_ints(library_kernels(), "cub_sort", 1, 128),
              tabulate(128, [](int t) { return (t - 64) * 1001; }));
}

}  // namespace
}  // namespace flagsweep::test
