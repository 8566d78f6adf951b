// Each kernel has one bug. The comment on its line names the kernel and the cause.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#define I (blockIdx.x * blockDim.x + threadIdx.x)

__global__ void small_root(const float* b, float* y) {
  float root = sqrtf(b[I] * b[I] - 4.0f);
  y[I] = (root - b[I]) / 2.0f;  // small_root: cancellation
}

__global__ void one_less_cosine(const float* x, float* y) {
  float c = cosf(x[I]);
  float gap = 1.0f - c;  // one_less_cosine: cancellation
  y[I] = gap / (x[I] * x[I]);
}

__global__ void log_near_one(const float* x, float* y) {
  y[I] = logf(1.0f + x[I]);  // log_near_one: cancellation
}

__global__ void distance_by_norms(const float* a, const float* b, float* y) {
  float aa = 0, bb = 0, ab = 0;
  for (int k = 0; k < 8; ++k) {
    aa += a[8 * I + k] * a[8 * I + k];
    bb += b[8 * I + k] * b[8 * I + k];
    ab += a[8 * I + k] * b[8 * I + k];
  }
  y[I] = aa + bb - 2.0f * ab;  // distance_by_norms: cancellation
}

__global__ void variance_in_f64(const double* x, double* y) {
  double sum = 0, squares = 0;
  for (int k = 0; k < 32; ++k) {
    sum += x[32 * I + k];
    squares += x[32 * I + k] * x[32 * I + k];
  }
  y[I] = squares / 32 - (sum / 32) * (sum / 32);  // variance_in_f64: cancellation
}

__global__ void float_total(const double* x, double* y) {
  float total = 0;
  for (int k = 0; k < 32; ++k)
    total += x[32 * I + k];  // float_total: narrowing
  y[I] = total;
}

__global__ void float_literal(const double* x, double* y) {
  y[I] = x[I] * 3.14159265f + 1;  // float_literal: narrowing
}

__global__ void float_staging(const double* x, double* y) {
  __shared__ float tile[64];
  tile[threadIdx.x] = x[I];  // float_staging: narrowing
  __syncthreads();
  y[I] = x[I] + tile[63 - threadIdx.x];
}

__global__ void half_dot(const __half* x, float* y) {
  __half total = 0;
  for (int k = 0; k < 4096; ++k)
    total = __hfma(x[k], x[(k + I) % 4096], total);  // half_dot: absorption
  y[I] = total;
}

__global__ void half_atomics(const __half* x, __half* y) {
  atomicAdd(y + threadIdx.x % 2, x[I]);  // half_atomics: absorption
}

__global__ void late_clock(const float* start, float* y) {
  float now = start[I];
  for (int step = 0; step < 20000; ++step)
    now += 0.01f;  // late_clock: absorption
  y[I] = now;
}

__global__ void tiny_updates(const float* gradient, __nv_bfloat16* weight) {
  __nv_bfloat16 w = weight[I];
  for (int step = 0; step < 500; ++step)
    w = __float2bfloat16(__bfloat162float(w) + 1e-3f * gradient[I]);  // tiny_updates: absorption
  weight[I] = w;
}

__global__ void plain_softmax(const float* x, float* y) {
  float e = expf(x[I]);  // plain_softmax: nonfinite
  float sum = e;
  for (int step = 16; step > 0; step /= 2) sum += __shfl_xor_sync(~0u, sum, step);
  y[I] = e / sum;
}

__global__ void half_scores(const __half* x, float* y) {
  float dot = 0;
  for (int k = 0; k < 32; ++k) dot += float(x[32 * I + k]) * float(x[32 * I + k]);
  __half score = __float2half(dot);  // half_scores: nonfinite
  y[I] = float(score) / 1024;
}

__global__ void entropy(const float* p, float* y) {
  float l = logf(p[I]);  // entropy: nonfinite
  y[I] = -p[I] * l;
}

__global__ void self_force(const float* x, float* y) {
  float force = 0;
  for (int j = 0; j < 64; ++j) {
    float d = x[j] - x[I];
    float inverse = rsqrtf(d * d);  // self_force: nonfinite
    force += d * inverse * inverse * inverse;
  }
  y[I] = force;
}

__global__ void unit_of_zero(const float* x, float* y) {
  float length = sqrtf(x[2 * I] * x[2 * I] + x[2 * I + 1] * x[2 * I + 1]);
  y[I] = x[2 * I] / length;  // unit_of_zero: nonfinite
}

__global__ void byte_offset(int pitch, long long* y) {
  int row = I;
  long long offset = row * pitch;  // byte_offset: integer_overflow
  y[row] = offset;
}

__global__ void integer_mean(const int* x, float* y) {
  int sum = 0;
  for (int k = 0; k < 32; ++k)
    sum += x[32 * I + k];  // integer_mean: integer_overflow
  y[I] = sum / 32.0f;
}

__global__ void midpoint(const int* low, const int* high, int* y) {
  int sum = low[I] + high[I];  // midpoint: integer_overflow
  y[I] = sum / 2;
}

__global__ void bright_pixel(const float* x, unsigned char* y) {
  y[I] = (unsigned char)(x[I] * 255.0f);  // bright_pixel: conversion_range
}

__global__ void fixed_point(const float* x, float* y) {
  int fixed = (int)(x[I] * 16777216.0f);  // fixed_point: conversion_range
  y[I] = fixed / 16777216.0f;
}

__global__ void short_maximum(int n, const float* x, float* y) {
  if (threadIdx.x < n) {
    float v = x[threadIdx.x];
    for (int step = 16; step > 0; step /= 2)
      v = fmaxf(v, __shfl_xor_sync(__activemask(), v, step));  // short_maximum: shuffle_mask
    if (threadIdx.x == 0) *y = v;
  }
}

__global__ void branch_broadcast(const float* x, float* y) {
  float v = x[I];
  if (threadIdx.x % 2 == 1)
    v *= __shfl_sync(0xaaaaaaaa, v, 0);  // branch_broadcast: shuffle_mask
  y[I] = v;
}

__global__ void flag_without_fence(const float* x, float* mail, int* ready, float* y) {
  if (threadIdx.x != 0) return;
  float before = 0;
  if (blockIdx.x > 0) {
    while (atomicAdd(ready + blockIdx.x - 1, 0) == 0) {}
    before = mail[blockIdx.x - 1];
  }
  mail[blockIdx.x] = before + x[blockIdx.x];
  atomicExch(ready + blockIdx.x, 1);  // flag_without_fence: missing_fence
  y[blockIdx.x] = before;
}

__global__ void lock_without_fence(const int* x, int* lock, int* y) {
  if (threadIdx.x != 0) return;
  while (atomicCAS(lock, 0, 1) != 0) {}
  *y += x[blockIdx.x];
  atomicExch(lock, 0);  // lock_without_fence: missing_fence
}

__global__ void stale_reread(const float* __restrict__ from, float* __restrict__ to) {
  to[I] = 2 * from[I];
  to[I] += from[I];  // stale_reread: restrict_alias
}

__global__ void odd_maximum(const float* x, float* y) {
  extern __shared__ float best[];
  best[threadIdx.x] = x[I];
  __syncthreads();
  for (unsigned half = blockDim.x >> 1; half > 0; half >>= 1) {  // odd_maximum: lost_value
    if (threadIdx.x < half) best[threadIdx.x] = fmaxf(best[threadIdx.x], best[threadIdx.x + half]);
    __syncthreads();
  }
  if (threadIdx.x == 0) y[blockIdx.x] = best[0];
}

__global__ void odd_count(int n, const int* x, int* y) {
  __shared__ int part[128];
  int t = threadIdx.x;
  if (t < n) part[t] = x[t];
  __syncthreads();
  for (int half = n / 2; half > 0; half /= 2) {  // odd_count: lost_value
    if (t < half) {
      int other = part[t + half];
      part[t] += other;
    }
    __syncthreads();
  }
  if (t == 0) *y = part[0];
}

__global__ void odd_carried(const float* x, float* y) {
  __shared__ float part[96];
  float sum = part[threadIdx.x] = x[I];
  __syncthreads();
  for (int half = blockDim.x / 2; half > 0; half /= 2) {  // odd_carried: lost_value
    if (threadIdx.x < half) part[threadIdx.x] = sum = sum + part[threadIdx.x + half];
    __syncthreads();
  }
  if (threadIdx.x == 0) y[blockIdx.x] = sum;
}

__global__ void odd_argmax(const float* x, int* y) {
  __shared__ float best[96];
  __shared__ int where[96];
  int t = threadIdx.x;
  best[t] = x[I];
  where[t] = t;
  __syncthreads();
  for (int half = blockDim.x / 2; half > 0; half /= 2) {  // odd_argmax: lost_value
    if (t < half && best[t + half] > best[t]) {
      best[t] = best[t + half];
      where[t] = where[t + half];
    }
    __syncthreads();
  }
  if (t == 0) y[blockIdx.x] = where[0];
}

__global__ void shift_in_place(float* x) {
  x[threadIdx.x] = x[threadIdx.x + 1];  // shift_in_place: race
}

__global__ void wait_too_short(const float* x, float* y) {
  __shared__ float stage[2][64];
  for (int k = 0; k < 2; ++k) {
    unsigned to = __cvta_generic_to_shared(&stage[k][threadIdx.x]);
    asm volatile("cp.async.ca.shared.global [%0], [%1], 4;" ::"r"(to), "l"(x + 64 * k + threadIdx.x));  // wait_too_short: race
    asm volatile("cp.async.commit_group;");
  }
  asm volatile("cp.async.wait_group 1;" ::: "memory");
  __syncthreads();
  y[I] = stage[1][63 - threadIdx.x];
}

__global__ void wait_after_barrier(const float* x, float* y) {
  __shared__ float stage[2][64];
  for (int k = 0; k < 2; ++k) {
    unsigned to = __cvta_generic_to_shared(&stage[k][threadIdx.x]);
    asm volatile("cp.async.ca.shared.global [%0], [%1], 4;" ::"r"(to), "l"(x + 64 * k + threadIdx.x));  // wait_after_barrier: race
    asm volatile("cp.async.commit_group;");
  }
  __syncthreads();
  asm volatile("cp.async.wait_group 0;" ::: "memory");
  y[I] = stage[1][63 - threadIdx.x];
}

__global__ void reused_slot(const float* x, float* y) {
  __shared__ float slot;
  float total = 0;
  for (int k = 0; k < 4; ++k) {
    if (threadIdx.x == 0) slot = x[4 * blockIdx.x + k];  // reused_slot: race
    __syncthreads();
    total += slot;
  }
  y[I] = total;
}
