// Division and square root in f32, a thread for each element.

// As the flags have them.
__global__ void operators(int n, const float* a, const float* b, float* quotient, float* root) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    quotient[i] = a[i] / b[i];
    root[i] = sqrtf(b[i]);
}

// In IEEE 754's four rounding modes. A GPU has no mode register: each instruction names its own.
__global__ void divide_in_modes(int n, const float* a, const float* b, float* nearest, float* toward_zero,
                                float* up, float* down) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    nearest[i] = __fdiv_rn(a[i], b[i]);
    toward_zero[i] = __fdiv_rz(a[i], b[i]);
    up[i] = __fdiv_ru(a[i], b[i]);
    down[i] = __fdiv_rd(a[i], b[i]);
}

__global__ void root_in_modes(int n, const float* b, float* nearest, float* toward_zero, float* up,
                              float* down) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    nearest[i] = __fsqrt_rn(b[i]);
    toward_zero[i] = __fsqrt_rz(b[i]);
    up[i] = __fsqrt_ru(b[i]);
    down[i] = __fsqrt_rd(b[i]);
}
