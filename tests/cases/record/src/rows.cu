#include "include/plate.cuh"

namespace heat {
template <typename Sum, int power>
__global__ void add_row(Plate plate, int side, Sum* sums) {
    for (int x = 0; x < side; ++x) sums[threadIdx.x] += powf(plate.at(x, threadIdx.x), power) * SCALE;
}
}  // namespace heat

void add_up_rows(Plate plate, int side, double* heat, cudaStream_t stream) {
    heat::add_row<double, 3><<<1, side, 0, stream>>>(plate, side, heat);
}
