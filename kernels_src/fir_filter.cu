// y[i] = sum over t of h[t] x[i + t], for n outputs. x has n + taps - 1 samples.
constexpr int taps = 7;

__global__ void filter_f64(int n, const double* h, const double* x, double* y) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    double sum = 0;
    for (int t = 0; t < taps; ++t) sum += h[t] * x[i + t];
    y[i] = sum;
}

// In units of 2^-63, for magnitudes below 1.
__device__ long long to_fixed(double value) { return __double2ll_rn(value * 0x1p63); }

// A product's upper half, and so y, is in units of 2^-62. The sums are exact, and no flag touches them.
__global__ void filter_fixed(int n, const double* h, const double* x, long long* y) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    long long sum = taps / 2;  // each product is rounded down, by half a unit on average
    for (int t = 0; t < taps; ++t) sum += __mul64hi(to_fixed(h[t]), to_fixed(x[i + t]));
    y[i] = sum;
}
