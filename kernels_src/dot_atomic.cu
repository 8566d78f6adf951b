#include "reduce.cuh"

// x . y, added to *result by every thread in whatever order they get there.
__global__ void dot_atomic(int n, const double* x, const double* y, double* result) {
    double sum = 0;
    for (long long i = thread_index(); i < n; i += thread_total()) sum += x[i] * y[i];
    atomicAdd(result, sum);
}
