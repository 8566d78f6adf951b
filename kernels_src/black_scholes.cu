// The Black-Scholes price of a European call, a thread for each option.
template <typename T>
__device__ T normal_cdf(T x) {
    return erfc(x * T(-0.70710678118654752)) / 2;
}

template <typename T>
__global__ void black_scholes(int n, T rate, T volatility, const T* spot, const T* strike, const T* years,
                              T* call) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    const T spread = volatility * sqrt(years[i]);
    const T d = (log(spot[i] / strike[i]) + rate * years[i]) / spread;
    // Far out of the money, these two terms are tiny and nearly equal.
    call[i] =
        spot[i] * normal_cdf(d + spread / 2) - strike[i] * exp(-rate * years[i]) * normal_cdf(d - spread / 2);
}
