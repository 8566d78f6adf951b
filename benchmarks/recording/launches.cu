#include <chrono>
#include <cstdio>
#include <cstdlib>

__global__ void fill(unsigned* x, unsigned seed) {
    const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    x[i] = (i + seed) * 2654435761u >> 9 | 0x3f800000;
}

__global__ void divide(const float* x, float* y) {
    const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    y[i] = x[i] / 3;
}

template <typename Launch>
double seconds_for(int count, Launch launch) {
    cudaDeviceSynchronize();
    const auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < count; ++i) launch();
    if (cudaDeviceSynchronize() != cudaSuccess) std::exit(1);
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() / count;
}

// Prints the seconds of a tiny launch, and of one with 1 GiB of buffers.
int main() {
    constexpr unsigned count = 1 << 27;
    unsigned *x, *y;
    cudaMalloc(&x, count * sizeof *x);
    cudaMalloc(&y, count * sizeof *y);
    fill<<<count / 256, 256>>>(x, 1);
    fill<<<count / 256, 256>>>(y, 2);
    const double tiny = seconds_for(200000, [&] { fill<<<1, 32>>>(x, 1); });
    const double large = seconds_for(1, [&] { divide<<<count / 256, 256>>>((float*)x, (float*)y); });
    std::printf("seconds %g %g\n", tiny, large);
}
