#pragma once

struct Plate {
    float* cells;
    size_t pitch;

    __device__ float& at(int x, int y) const { return reinterpret_cast<float*>(reinterpret_cast<char*>(cells) + y * pitch)[x]; }
};

void add_up_rows(Plate plate, int side, double* heat, cudaStream_t stream);
