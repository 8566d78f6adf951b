// Three ways to a dot product of four terms, from NVIDIA's paper "Floating Point and IEEE 754".
// The compiler never fuses or splits these intrinsics, so no flag changes the three results.

__global__ void serial(const float* a, const float* b, float* result) {
    float sum = 0;
    for (int i = 0; i < 4; ++i) sum = __fadd_rn(sum, __fmul_rn(a[i], b[i]));
    *result = sum;
}

__global__ void fused(const float* a, const float* b, float* result) {
    float sum = 0;
    for (int i = 0; i < 4; ++i) sum = __fmaf_rn(a[i], b[i], sum);
    *result = sum;
}

__global__ void pairwise(const float* a, const float* b, float* result) {
    const float left = __fadd_rn(__fmul_rn(a[0], b[0]), __fmul_rn(a[1], b[1]));
    const float right = __fadd_rn(__fmul_rn(a[2], b[2]), __fmul_rn(a[3], b[3]));
    *result = __fadd_rn(left, right);
}

// The loop as anyone would write it: -fmad decides whether it is `fused` or `serial`.
__global__ void plain(const float* a, const float* b, float* result) {
    float sum = 0;
    for (int i = 0; i < 4; ++i) sum += a[i] * b[i];
    *result = sum;
}
