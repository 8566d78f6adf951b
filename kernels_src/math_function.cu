// Applies FUNCTION, which the config defines, to each element: to x, or to x and y.
template <typename... Arrays>
__global__ void apply(int n, float* result, const Arrays*... arguments) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) result[i] = FUNCTION(arguments[i]...);
}
