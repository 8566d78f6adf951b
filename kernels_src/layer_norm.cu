#include "reduce.cuh"

// Scales each row of n numbers to mean 0 and variance 1, then applies a gain and a bias. A block for each
// row.
template <int Passes>
__global__ void layer_norm(int n, float epsilon, const float* x, const float* gain, const float* bias,
                           float* y) {
    x += static_cast<size_t>(blockIdx.x) * n;
    y += static_cast<size_t>(blockIdx.x) * n;

    float sum = 0;
    float squares = 0;
    for (int i = threadIdx.x; i < n; i += blockDim.x) {
        sum += x[i];
        if (Passes == 1) squares += x[i] * x[i];
    }
    const float mean = block_sum(sum) / n;

    float variance;
    if (Passes == 1) {
        variance = block_sum(squares) / n - mean * mean;  // cancels when the mean is large
    } else {
        for (int i = threadIdx.x; i < n; i += blockDim.x) squares += (x[i] - mean) * (x[i] - mean);
        variance = block_sum(squares) / n;
    }

    const float scale = 1 / sqrtf(variance + epsilon);
    for (int i = threadIdx.x; i < n; i += blockDim.x) y[i] = (x[i] - mean) * scale * gain[i] + bias[i];
}
