// C = A B in f32 for row-major A (m x k), B (k x n) and C (m x n) of any size, without tensor cores.
//
// A block computes a tile of C, and each thread keeps its share of the tile in registers, so that one value
// read from shared memory feeds many FMAs. The block walks along k a slice at a time. While it multiplies
// one slice, the next is on its way from global memory; while a thread multiplies one step of a slice, the
// next is on its way from shared memory. Terms are added in gemm_naive's order, so the results are the same.
#include "packet.cuh"

using Four = Packet<float>;

// A block's tile is Rows x Columns and a thread's share ThreadRows x ThreadColumns; a slice is Depth steps.
template <int Rows, int Columns, int Depth, int ThreadRows, int ThreadColumns>
struct Tiling {
    static constexpr int rows = Rows, columns = Columns, depth = Depth;
    static constexpr int thread_rows = ThreadRows, thread_columns = ThreadColumns;
    static constexpr int threads = Rows * Columns / (ThreadRows * ThreadColumns);
    // As many as fit in a multiprocessor's 65,536 registers when half of those hold sums.
    static constexpr int resident_blocks = 32768 / (Rows * Columns);
    static_assert(ThreadRows % 4 == 0 && ThreadColumns % 4 == 0 && Depth % 4 == 0, "data moves in fours");
    static_assert(resident_blocks > 0, "the tile must fit in registers");
};

// A tile's corner in each matrix, and how many rows and columns C has from there on.
struct Tile {
    const float* a;
    const float* b;
    float* c;
    int rows_left, columns_left;
    int n, k;
};

// In shared memory. A's part is transposed, so that a step of either part is contiguous, and padded, so
// that the writes which transpose it spread over the banks.
template <typename Size>
struct alignas(16) Slice {
    float a[Size::depth][Size::rows + 4];
    float b[Size::depth][Size::columns];
};

// What one thread carries of a slice, from global to shared memory. A Ragged tile is one that reaches past
// an edge or is not aligned: it checks every access, and takes zeros for what is not there.
template <typename Size, bool Ragged>
class Cargo {
public:
    __device__ void fetch(const Tile& tile, int first_step) {
        const int steps_left = tile.k - first_step;
        const float* a_slice = tile.a + first_step;
        const float* b_slice = tile.b + static_cast<size_t>(first_step) * tile.n;
#pragma unroll
        for (int i = 0; i < a_count; ++i) {
            const int row = a_row + i * a_down;
            a[i] = load(a_slice + (static_cast<size_t>(row) * tile.k + a_step),
                        row < tile.rows_left ? steps_left - a_step : 0);
        }
#pragma unroll
        for (int i = 0; i < b_count; ++i) {
            const int step = b_step + i * b_down;
            b[i] = load(b_slice + (static_cast<size_t>(step) * tile.n + b_column),
                        step < steps_left ? tile.columns_left - b_column : 0);
        }
    }

    __device__ void deliver(Slice<Size>& slice) const {
#pragma unroll
        for (int i = 0; i < a_count; ++i)
            for (int j = 0; j < 4; ++j) slice.a[a_step + j][a_row + i * a_down] = a[i].at[j];
#pragma unroll
        for (int i = 0; i < b_count; ++i) store_packet(&slice.b[b_step + i * b_down][b_column], b[i]);
    }

private:
    __device__ static Four load(const float* from, int left) {
        return Ragged ? load_packet(from, left) : load_packet(from);
    }

    // The threads lie over each part `across` to a row and `down` rows at once, `count` times.
    static constexpr int a_across = Size::depth / 4, a_down = Size::threads / a_across;
    static constexpr int b_across = Size::columns / 4, b_down = Size::threads / b_across;
    static constexpr int a_count = Size::rows / a_down, b_count = Size::depth / b_down;
    static_assert(a_count * Size::threads == Size::rows * a_across &&
                      b_count * Size::threads == Size::depth * b_across,
                  "the threads must share a slice evenly");

    const int a_row = threadIdx.x / a_across, a_step = threadIdx.x % a_across * 4;
    const int b_step = threadIdx.x / b_across, b_column = threadIdx.x % b_across * 4;
    Four a[a_count], b[b_count];
};

// One thread's share of a tile. A warp's lanes form a 4 x 8 grid, and each takes squares of 4 x 4 elements,
// a grid apart. So the packets that a warp reads from a slice lie side by side, in distinct banks.
template <typename Size>
class Share {
    static constexpr int rows = Size::thread_rows, columns = Size::thread_columns;
    static constexpr int lane_rows = 4, lane_columns = 8;
    static constexpr int warp_rows = lane_rows * rows, warp_columns = lane_columns * columns;
    static constexpr int warps_across = Size::columns / warp_columns;
    static_assert(Size::rows % warp_rows == 0 && Size::columns % warp_columns == 0,
                  "the warps must fill the tile");

public:
    struct Factors {
        Four a[rows / 4], b[columns / 4];
    };

    __device__ Factors read(const Slice<Size>& slice, int step) const {
        Factors factors;
#pragma unroll
        for (int i = 0; i < rows; i += 4) factors.a[i / 4] = load_packet(&slice.a[step][row(i)]);
#pragma unroll
        for (int j = 0; j < columns; j += 4) factors.b[j / 4] = load_packet(&slice.b[step][column(j)]);
        return factors;
    }

    // Down one column and up the next: each FMA reuses a factor of the last, which saves a register read.
    __device__ void add_products(const Factors& factors) {
#pragma unroll
        for (int j = 0; j < columns; ++j)
#pragma unroll
            for (int nth = 0; nth < rows; ++nth) {
                const int i = j % 2 == 0 ? nth : rows - 1 - nth;
                sums[i][j] += factors.a[i / 4].at[i % 4] * factors.b[j / 4].at[j % 4];
            }
    }

    // Not in packets: those need adjacent registers, which then clash with the factors' register banks.
    template <bool Ragged>
    __device__ void write(const Tile& tile) const {
#pragma unroll
        for (int i = 0; i < rows; ++i) {
            float* to = tile.c + static_cast<size_t>(row(i)) * tile.n + first_column;
#pragma unroll
            for (int j = 0; j < columns; ++j)
                if (!Ragged || (row(i) < tile.rows_left && column(j) < tile.columns_left))
                    to[column(j) - first_column] = sums[i][j];
        }
    }

private:
    __device__ int row(int i) const { return first_row + i / 4 * 4 * lane_rows + i % 4; }
    __device__ int column(int j) const { return first_column + j / 4 * 4 * lane_columns + j % 4; }

    // Lanes zigzag along two rows of the grid, so that any four neighbours read two packets of each part.
    const int warp = threadIdx.x / 32, lane = threadIdx.x % 32;
    const int first_row = warp / warps_across * warp_rows + (lane % 2 + lane / (2 * lane_columns) * 2) * 4;
    const int first_column = warp % warps_across * warp_columns + lane / 2 % lane_columns * 4;
    float sums[rows][columns] = {};
};

// Two slices take turns, so one barrier for each is enough: nobody writes the one that others may be reading.
template <typename Size, bool Ragged>
__device__ void multiply_tile(const Tile& tile, Slice<Size> (&slices)[2]) {
    const unsigned slice_count = (static_cast<unsigned>(tile.k) + Size::depth - 1) / Size::depth;
    Cargo<Size, Ragged> cargo;
    Share<Size> share;
    int current = 0;
    // The fetch comes before the barrier, or the compiler would put it off until its values are needed.
    // Past the end it takes the first slice again, which costs less than a branch.
    const auto deliver_and_fetch = [&](unsigned slice) {
        cargo.deliver(slices[current]);
        cargo.fetch(tile, slice < slice_count ? slice * Size::depth : 0);
        __syncthreads();
    };

    cargo.fetch(tile, 0);
    deliver_and_fetch(1);
    auto factors = share.read(slices[current], 0);
    for (unsigned slice = 0; slice < slice_count; ++slice) {
#pragma unroll
        for (int step = 0; step < Size::depth; ++step) {
            if (step == Size::depth - 1) {
                current ^= 1;
                deliver_and_fetch(slice + 2);
            }
            const auto next = share.read(slices[current], (step + 1) % Size::depth);
            share.add_products(factors);
            factors = next;
        }
    }
    share.template write<Ragged>(tile);
}

// A block of Size::threads threads for each tile; the grid's x runs along C's columns and y along its rows.
template <typename Size>
__global__ void __launch_bounds__(Size::threads, Size::resident_blocks)
    gemm_tuned(int m, int n, int k, const float* a, const float* b, float* c) {
    __shared__ Slice<Size> slices[2];
    const int row = blockIdx.y * Size::rows;
    const int column = blockIdx.x * Size::columns;
    const size_t rows_above = row;
    const Tile tile{a + rows_above * k, b + column, c + rows_above * n + column, m - row, n - column, n, k};
    const bool inside = tile.rows_left >= Size::rows && tile.columns_left >= Size::columns;
    const bool whole_slices = k > 0 && k % Size::depth == 0;
    if (inside && whole_slices && n % 4 == 0 && is_aligned(a) && is_aligned(b))
        multiply_tile<Size, false>(tile, slices);
    else
        multiply_tile<Size, true>(tile, slices);
}
