// Code that looks like a bug to a careless search, and is none.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#define I (blockIdx.x * blockDim.x + threadIdx.x)

__global__ void causal_softmax(const float* x, float* y) {
  float score = threadIdx.x % 32 <= blockIdx.x ? x[I] : -INFINITY;
  float top = score;
  for (int step = 16; step > 0; step /= 2) top = fmaxf(top, __shfl_xor_sync(~0u, top, step));
  float e = expf(score - top), sum = e;
  for (int step = 16; step > 0; step /= 2) sum += __shfl_xor_sync(~0u, sum, step);
  y[I] = e / sum;
}

__global__ void half_mask(const float* x, __half* y) { y[I] = I % 2 ? x[I] : -1e9f; }

__global__ void saturating_sigmoid(const float* x, float* y) { y[I] = 1 / (1 + expf(-200 * x[I])); }

__global__ void guarded_quotient(const float* x, float* y) {
  float ratio = sinf(x[I] * (I % 4)) / (x[I] * (I % 4));
  y[I] = isnan(ratio) ? 1 : ratio;
}

__global__ void gelu(const float* x, float* y) {
  float v = 6 * x[I];
  y[I] = 0.5f * v * (1 + tanhf(0.7978845608f * (v + 0.044715f * v * v * v)));
}

__global__ void softplus(const float* x, float* y) { y[I] = logf(1 + expf(10 * x[I])); }

__global__ void hashes(const int* x, int* y) {
  unsigned h = x[I] * 2654435761u;
  h = (h ^ h >> 15) * 0x85ebca6bu;
  int g = 17;
  for (int k = 0; k < 16; ++k) g = 31 * g + x[(I + k) % 64];
  y[I] = (h ^ h >> 13) % 1000 + (g & 1023);
}

__global__ void congruential(const int* x, float* y) {
  unsigned state = x[I];
  for (int k = 0; k < 8; ++k) state = state * 1664525u + 1013904223u;
  y[I] = state * 2.3283064e-10f + (int)state * 1e-10f;
}

__global__ void checksum(const int* x, unsigned* y) {
  unsigned sum = 0;
  for (int k = 0; k < 64; ++k) sum += x[k] * (I + 1);
  y[I] = sum;
}

__global__ void compensated(const float* x, float* y) {
  float sum = 1e7f, lost = 0;
  for (int k = 0; k < 2048; ++k) {
    float term = fabsf(x[(k + I) % 64]) - lost, next = sum + term;
    lost = (next - sum) - term;
    sum = next;
  }
  y[I] = sum;
}

__global__ void rounding_residue(const float* x, float* y) {
  float a = x[I], b = x[63 - I % 64] * 1e-3f, sum = a + b, b_kept = sum - a;
  y[I] = (a - (sum - b_kept)) + (b - b_kept);
}

__global__ void split_into_halves(const float* x, float* y) {
  __half high = x[I];
  y[I] = x[I] - float(high);
}

__global__ void narrow_result(const float* x, __nv_bfloat16* y) {
  float sum = 0;
  for (int k = 0; k < 64; ++k) sum += x[k] * x[(k + I) % 64];
  y[I] = sum;
}

__global__ void tiny_narrow_result(const float* x, __half* y) { y[I] = x[I] * 1e-7f; }

__global__ void centred(const float* x, float* y) {
  float mean = 0;
  for (int k = 0; k < 64; ++k) mean += x[k] / 64;
  y[I] = x[I % 64] - mean;
}

__global__ void exact_difference(const float* x, float* y) { y[I] = (x[I] + 1000.0f) * 0 + x[I] - x[(I + 1) % 64]; }

__global__ void second_difference(const float* x, float* y) {
  auto wave = [](int i) { return sinf(0.1f * i); };
  y[I] = x[I] * (wave(I - 1) - 2 * wave(I) + wave(I + 1));
}

__global__ void refined_seed(const double* x, double* y) {
  double r = rsqrtf(x[I]);
  for (int k = 0; k < 2; ++k) r *= 1.5 - 0.5 * x[I] * r * r;
  y[I] = r;
}

__global__ void exact_float_constant(const double* x, double* y) { y[I] = 0.5f * x[I] + 0.375f; }

__global__ void clamped_pixel(const float* x, unsigned char* y) { y[I] = fminf(fmaxf(x[I] * 400, 0), 255); }

__global__ void clamped_integer(const float* x, int* y) { y[I] = min(max(int(x[I] * 1e12f), -127), 127); }

__global__ void bit_trick_root(const float* x, float* y) {
  float v = x[I] * x[I] + 0.1f, r = __int_as_float(0x5f375a86 - (__float_as_int(v) >> 1));
  y[I] = r * (1.5f - 0.5f * v * r * r);
}

__global__ void magic_rounding(const float* x, float* y) {
  float v = 100 * x[I];
  y[I] = __fadd_rn(__fadd_rn(v, 12582912.0f), -12582912.0f);
}

__global__ void chaotic_map(const float* x, float* y) {
  float v = fabsf(x[I]);
  for (int k = 0; k < 200; ++k) v = 3.9f * v * (1 - v);
  y[I] = v;
}

__global__ void chaos_from_integers(const int* x, double* y) {
  double v = x[I] % 97 / 100.0;
  for (int k = 0; k < 200; ++k) v = 1 - 1.99 * v * v;
  y[I] = v;
}

__global__ void too_large_to_store(const float* x, __half* y) { y[I] = x[I] * 1e5f; }

__global__ void clamped_unrolling(const float* x, float* y) {
  float* row = y + blockIdx.x * 64;
  row[threadIdx.x] = x[I];
  __syncthreads();
  volatile float loaded[2];
  for (int k = 0; k < 2; ++k) loaded[k] = row[min(63, threadIdx.x + 64 * k)];
  row[threadIdx.x] = 2 * loaded[0];
}

__global__ void two_stages(const float* x, float* y) {
  __shared__ float stage[2][64];
  for (int k = 0; k < 2; ++k) {
    unsigned to = __cvta_generic_to_shared(&stage[k][threadIdx.x]);
    asm volatile("cp.async.ca.shared.global [%0], [%1], 4;" ::"r"(to), "l"(x + 64 * k + threadIdx.x));
    asm volatile("cp.async.commit_group;");
  }
  asm volatile("cp.async.wait_group 1;" ::: "memory");
  __syncthreads();
  y[I] = stage[0][63 - threadIdx.x];
  asm volatile("cp.async.wait_group 0;" ::: "memory");
  y[I] += stage[1][threadIdx.x];
}

__global__ void short_warp_sum(const float* x, float* y) {
  int lane = threadIdx.x % 32;
  unsigned mask = __ballot_sync(~0u, lane < 21);
  float v = x[I];
  if (lane < 21) {
    for (int step = 16; step > 0; step /= 2) {
      float other = __shfl_down_sync(mask, v, step);
      if (lane + step < 21) v = fminf(v, other);
    }
  }
  y[I] = v;
}

__global__ void tree_of_any_size(const float* x, float* y) {
  __shared__ float part[64];
  int t = threadIdx.x;
  if (t < 50) part[t] = x[I];
  __syncthreads();
  for (int count = 50; count > 1; count = (count + 1) / 2) {
    if (t < count / 2) part[t] += part[t + (count + 1) / 2];
    __syncthreads();
  }
  y[I] = part[0];
}

__global__ void last_of_a_scan(const float* x, float* y) {
  __shared__ float part[64];
  int t = threadIdx.x;
  part[t] = x[I];
  for (int step = 1; step < 64; step *= 2) {
    __syncthreads();
    float before = t >= step ? part[t - step] : 0;
    __syncthreads();
    part[t] += before;
  }
  __syncthreads();
  y[I] = part[63];
}

__global__ void tree_then_shuffles(const float* x, float* y) {
  __shared__ float part[64];
  int t = threadIdx.x;
  float sum = part[t] = x[I];
  __syncthreads();
  for (int half = blockDim.x / 2; half > 8; half /= 2) {
    if (t < half) part[t] = sum += part[t + half];
    __syncthreads();
  }
  for (int step = 8; step > 0; step /= 2) sum += __shfl_down_sync(~0u, sum, step);
  y[I] = sum;
}

__global__ void argmax(const float* x, int* y) {
  __shared__ float best[64];
  __shared__ int where[64];
  int t = threadIdx.x;
  best[t] = x[I];
  where[t] = t;
  __syncthreads();
  for (int half = blockDim.x / 2; half > 0; half /= 2) {
    if (t < half && best[t + half] > best[t]) {
      best[t] = best[t + half];
      where[t] = where[t + half];
    }
    __syncthreads();
  }
  y[I] = t == 0 ? where[0] : 0;
}

__global__ void systolic_line(const float* x, float* y) {
  __shared__ float passed[2][64];
  int t = threadIdx.x;
  float own = passed[0][t] = x[I];
  for (int step = 0; step < 128; ++step) {
    __syncthreads();
    if (step < t + 64) passed[1 - step % 2][t] = own = fmaxf(own, t > 0 ? passed[step % 2][t - 1] : 0) + 1;
  }
  y[I] = own;
}

__device__ unsigned finished;
__device__ float partial[2];
__global__ void fenced_sum(const float* x, float* y) {
  y[I] = 0;
  __syncthreads();
  if (threadIdx.x != 0) return;
  partial[blockIdx.x] = x[I];
  __threadfence();
  if (atomicInc(&finished, gridDim.x) == gridDim.x - 1) *y = partial[0] + partial[1];
}

__global__ void in_place(const float* __restrict__ x, float* __restrict__ y) { y[I] = 2 * x[I]; }

// Each thread refills its own 16 bytes just after reading another's, as a step of a tree would.
__global__ void wide_copies(const float* x, float* y) {
  __shared__ __align__(16) float tile[2][256];
  int t = threadIdx.x;
  float sum = 0;
  for (int step = 0; step < 4; ++step) {
    unsigned to = __cvta_generic_to_shared(&tile[step % 2][4 * t]);
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16; cp.async.wait_all;" ::"r"(to), "l"(x + 256 * step + 4 * t) : "memory");
    __syncthreads();
    sum += tile[step % 2][4 * (63 - t) + 1];
  }
  y[I] = sum;
}
