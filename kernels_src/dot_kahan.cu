#include "reduce.cuh"

// Kahan's summation: what one addition rounds away goes into the next.
struct KahanSum {
    double sum;
    double lost;

    __device__ void add(double term) {
        const double corrected = term + lost;
        const double next = sum + corrected;
        lost = corrected - (next - sum);
        sum = next;
    }
};

// A plain tree over the threads' sums would lose more than the threads saved, so this is compensated too.
__device__ KahanSum join(int count, const KahanSum* parts) {
    KahanSum total{};
    for (int i = 0; i < count; ++i) {
        total.lost += parts[i].lost;
        total.add(parts[i].sum);
    }
    return total;
}

// x . y, with any grid of Threads a block. Each block leaves two doubles.
template <int Threads>
__global__ void kahan_partials(int n, const double* x, const double* y, double* partials) {
    __shared__ KahanSum of_thread[Threads];
    KahanSum own{};
    for (long long i = thread_index(); i < n; i += thread_total()) own.add(x[i] * y[i]);
    of_thread[threadIdx.x] = own;
    __syncthreads();
    if (threadIdx.x == 0) reinterpret_cast<KahanSum*>(partials)[blockIdx.x] = join(Threads, of_thread);
}

// One thread.
__global__ void kahan_finish(int count, const double* partials, double* result) {
    const KahanSum total = join(count, reinterpret_cast<const KahanSum*>(partials));
    *result = total.sum + total.lost;
}
