// A small heat solver that uses what a recording must keep: pitched, pooled and stream-ordered memory, pointers in
// structs and in device memory, variables, a second file, and a time loop with copies and memsets.
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <vector>

#include "include/plate.cuh"

struct Probe {
    float weight;
    short row, column;
    const float* gain;
    double seen;
};

static __constant__ float diffusivity;
__device__ unsigned probes_read;

namespace {
__global__ void diffuse(Plate from, Plate to, float time) {
    const int x = threadIdx.x + 1, y = blockIdx.x + 1;
    const float around = from.at(x - 1, y) + from.at(x + 1, y) + from.at(x, y - 1) + from.at(x, y + 1);
    to.at(x, y) = from.at(x, y) + diffusivity * (around - 4 * from.at(x, y)) + 0.01f * sinf(900 * time + 40 * x);
}
}  // namespace

static __global__ void read_probes(Probe* probes, Plate plate, const float* offset) {
    Probe& probe = probes[threadIdx.x];
    probe.seen += probe.weight * *probe.gain / plate.at(probe.column, probe.row) + (offset ? *offset : 0);
    atomicAdd(&probes_read, 1);
}

int main(int argc, char** argv) {
    constexpr int side = 18, probe_count = 4;
    std::vector<float> host(side * side);
    for (int i = 0; i < side * side; ++i) host[i] = 2 + std::sin(0.7f * i);
    Plate plates[2];
    for (Plate& plate : plates) {
        cudaMallocPitch(&plate.cells, &plate.pitch, side * sizeof(float), side);
        cudaMemset2D(plate.cells, plate.pitch, 0, plate.pitch, side);
        cudaMemcpy2D(plate.cells, plate.pitch, host.data(), side * sizeof(float), side * sizeof(float), side, cudaMemcpyHostToDevice);
    }
    cudaStream_t stream;
    cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
    char* pool;
    cudaMallocAsync(&pool, 1024, stream);
    cudaMemsetAsync(pool, 0, 1024, stream);
    float* gains = reinterpret_cast<float*>(pool);
    double* heat = reinterpret_cast<double*>(pool + 256);
    Probe* probes = reinterpret_cast<Probe*>(pool + 512);
    std::vector<Probe> placed;
    for (short i = 0; i < probe_count; ++i) placed.push_back({0.3f + i, short(2 + i), short(9 - i), gains + i, 0});
    cudaMemcpyAsync(gains, host.data(), probe_count * sizeof(float), cudaMemcpyHostToDevice, stream);
    cudaMemcpyAsync(probes, placed.data(), sizeof(Probe) * probe_count, cudaMemcpyHostToDevice, stream);

    for (int step = 0; step < 4; ++step) {
        const float rate = 0.2f / (1 + step);
        cudaMemcpyToSymbolAsync(diffusivity, &rate, sizeof rate, 0, cudaMemcpyHostToDevice, stream);
        diffuse<<<side - 2, side - 2, 0, stream>>>(plates[0], plates[1], 0.5f * step);
        cudaMemcpy2DAsync(plates[0].cells, plates[0].pitch, plates[1].cells, plates[1].pitch, side * sizeof(float), side, cudaMemcpyDeviceToDevice, stream);
        cudaMemsetAsync(heat, 0, side * sizeof(double), stream);
        add_up_rows(plates[0], side, heat, stream);
        read_probes<<<1, probe_count, 0, stream>>>(probes, plates[0], nullptr);
        if (argc > 1 && argv[1][0] == 'c' && step == 1) std::abort();
    }
    double first_row = 0;
    cudaMemcpyAsync(&first_row, heat + 1, sizeof first_row, cudaMemcpyDeviceToHost, stream);
    cudaStreamSynchronize(stream);
    std::printf("%a %s\n", first_row, cudaGetErrorString(cudaGetLastError()));
    return argc > 1 ? std::atoi(argv[1]) : 0;
}
