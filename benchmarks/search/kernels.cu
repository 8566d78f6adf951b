// Each has inputs, inside the ranges of hard.toml, for which one flag does far more harm than random ones
// show.

__device__ int element() { return blockIdx.x * blockDim.x + threadIdx.x; }

extern "C" __global__ void determinant(const float* a, const float* b, const float* c, const float* d,
                                       float* y) {
    const int i = element();
    y[i] = a[i] * d[i] - b[i] * c[i];
}

// The angle between two vectors. Rounding takes the cosine past 1 only where they are parallel.
extern "C" __global__ void angle(const float2* u, const float2* v, float* y) {
    const float2 p = u[element()], q = v[element()];
    y[element()] = acosf((p.x * q.x + p.y * q.y) / sqrtf((p.x * p.x + p.y * p.y) * (q.x * q.x + q.y * q.y)));
}

// The third side of a triangle, by the law of cosines.
extern "C" __global__ void third_side(const float* a, const float* b, const float* turn, float* y) {
    const int i = element();
    y[i] = sqrtf(fmaxf(a[i] * a[i] + b[i] * b[i] - 2 * a[i] * b[i] * cosf(turn[i]), 1e-12f));
}

extern "C" __global__ void variance(const float4* samples, float* y) {
    const float4 x = samples[element()];
    const float mean = (x.x + x.y + x.z + x.w) / 4;
    y[element()] = (x.x * x.x + x.y * x.y + x.z * x.z + x.w * x.w) / 4 - mean * mean;
}

extern "C" __global__ void wave(const float* speed, const float* time, const float* phase, float* y) {
    const int i = element();
    y[i] = sinf(speed[i] * time[i] + phase[i]);
}

// A quotient that is almost whole falls into one cell or the next.
extern "C" __global__ void cell_offset(const float* x, const float* width, float* y) {
    const int i = element();
    y[i] = 1 + x[i] - width[i] * floorf(x[i] / width[i]);
}

// The product is subnormal only in one corner of the ranges.
extern "C" __global__ void likelihood(const float* a, const float* b, const float* c, const float* d,
                                      float* y) {
    const int i = element();
    y[i] = a[i] * b[i] * c[i] * d[i];
}

extern "C" __global__ void curvature(int n, const float* u, float* y) {
    const int i = element();
    if (i < n) y[i] = i == 0 || i == n - 1 ? 0 : 0.3f * u[i - 1] - 0.7f * u[i] + 0.4f * u[i + 1];
}

extern "C" __global__ void row_dot(const float* a, const float* b, float* y) {
    float sum = 0;
    for (int k = 0; k < 32; ++k) sum += a[32 * element() + k] * b[32 * element() + k];
    y[element()] = sum;
}

extern "C" __global__ void residual(const double* a, const double* x, const double* b, double* y) {
    const int i = element();
    y[i] = a[i] * x[i] * x[i] - b[i];
}
