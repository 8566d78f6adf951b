// The pull of all n bodies on each one, a thread for each. A body is (x, y, z, mass); `softening` is added to
// each squared distance, which also makes a body's pull on itself 0.
__global__ void nbody(int n, float softening, const float4* bodies, float3* accelerations) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    const float4 self = bodies[i];
    float3 sum = {0, 0, 0};
    for (int j = 0; j < n; ++j) {
        const float4 other = bodies[j];
        const float dx = other.x - self.x;
        const float dy = other.y - self.y;
        const float dz = other.z - self.z;
        const float inverse_distance = 1 / sqrtf(dx * dx + dy * dy + dz * dz + softening);
        const float pull = other.w * inverse_distance * inverse_distance * inverse_distance;
        sum.x += pull * dx;
        sum.y += pull * dy;
        sum.z += pull * dz;
    }
    accelerations[i] = sum;
}
