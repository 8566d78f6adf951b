// y = alpha x + y, a thread for each element. Fused, it rounds once; with -fmad=false, twice.
template <typename T>
__global__ void axpy(int n, T alpha, const T* x, T* y) {
    const size_t i = static_cast<size_t>(blockIdx.x) * blockDim.x + threadIdx.x;
    if (i < n) y[i] = alpha * x[i] + y[i];
}
