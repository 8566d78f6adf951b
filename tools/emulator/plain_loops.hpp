#pragma once

/// The benchmark's kernels as one would write them for a processor. All matrices are n by n.
namespace flagsweep::plain_loops {

void tiled_gemm(int n, const float* a, const float* b, float* c);
void stencil(int n, const float* a, const float* unused, float* c);
void softmax(int n, const float* a, const float* unused, float* c);

}  // namespace flagsweep::plain_loops
