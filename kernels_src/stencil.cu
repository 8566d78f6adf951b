// One leapfrog step of the wave equation on a periodic n x n grid. `older` holds the step before `now`, and
// is overwritten with the step after it; the caller then swaps the two. `courant2` is (c dt / dx)^2.
__global__ void wave_step(int n, float courant2, const float* now, float* older) {
    const int x = blockIdx.x * blockDim.x + threadIdx.x;
    const int y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= n || y >= n) return;
    const auto at = [&](int row, int column) { return now[(row + n) % n * n + (column + n) % n]; };
    const float centre = now[y * n + x];
    const float laplacian = at(y, x - 1) + at(y, x + 1) + at(y - 1, x) + at(y + 1, x) - 4 * centre;
    older[y * n + x] = 2 * centre - older[y * n + x] + courant2 * laplacian;
}
