// Read only in a branch that is never taken. Variants that differ in TAG alone have the same machine code
// and other data, so flagsweep times them apart.
__device__ int tag = TAG;

// Bound by one chain of dependent operations, so its time follows ROUNDS.
extern "C" __global__ void chain(float* y) {
    float x = threadIdx.x;
#pragma unroll 20
    for (int round = 0; round < ROUNDS; ++round) x = x * 0.999f + 1.0f;
    if (gridDim.y > 1) x = tag;
    y[blockIdx.x * blockDim.x + threadIdx.x] = x;
}

// Bound by memory.
extern "C" __global__ void stream(const float* x, float* y) {
    const size_t i = blockIdx.x * size_t{256} + threadIdx.x;
    y[i] = gridDim.y > 1 ? tag : 2 * x[i];
}

// Bound by memory too, but its time follows ROUNDS, the number of float4 that it reads.
extern "C" __global__ void gather(const float4* x, float* y) {
    const int thread = blockIdx.x * blockDim.x + threadIdx.x;
    float sum = 0;
    for (int i = thread; i < ROUNDS; i += gridDim.x * blockDim.x) sum += x[i].x + x[i].y + x[i].z + x[i].w;
    y[thread] = gridDim.y > 1 ? tag : sum;
}
