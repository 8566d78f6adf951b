#include "plain_loops.hpp"

#include <algorithm>
#include <cmath>

namespace flagsweep::plain_loops {

void tiled_gemm(int n, const float* a, const float* b, float* c) {
    constexpr int tile = 16;
    std::fill_n(c, n * n, 0.0F);
    for (int top = 0; top < n; top += tile)
        for (int left = 0; left < n; left += tile)
            for (int t = 0; t < n; t += tile)
                for (int row = top; row < top + tile; ++row)
                    for (int col = left; col < left + tile; ++col) {
                        float sum = c[row * n + col];
                        for (int k = t; k < t + tile; ++k) sum += a[row * n + k] * b[k * n + col];
                        c[row * n + col] = sum;
                    }
}

void stencil(int n, const float* a, const float* /*unused*/, float* c) {
    for (int row = 0; row < n; ++row)
        for (int col = 0; col < n; ++col) {
            const int at = row * n + col;
            const bool is_inside = row > 0 && row < n - 1 && col > 0 && col < n - 1;
            c[at] = is_inside ? 0.2F * (a[at] + a[at - 1] + a[at + 1] + a[at - n] + a[at + n]) : a[at];
        }
}

void softmax(int n, const float* a, const float* /*unused*/, float* c) {
    for (int row = 0; row < n; ++row, a += n, c += n) {
        float top = a[0];
        for (int i = 0; i < n; ++i) top = std::max(top, a[i]);
        float sum = 0;
        for (int i = 0; i < n; ++i) sum += std::exp(a[i] - top);
        for (int i = 0; i < n; ++i) c[i] = std::exp(a[i] - top) / sum;
    }
}

}  // namespace flagsweep::plain_loops
