#pragma once

#include <cstddef>
#include <span>

namespace flagsweep {

template <typename T>
struct StridedMatrix {
    const T* start = nullptr;
    std::size_t rows = 0;
    std::size_t columns = 0;
    std::size_t row_stride = 0;
    std::size_t column_stride = 1;

    /// op(A), `rows` x `columns`, of a row-major A with no padding.
    static StridedMatrix of(const T* start, std::size_t rows, std::size_t columns, bool transpose = false) {
        return {start, rows, columns, transpose ? 1 : columns, transpose ? rows : 1};
    }

    const T& operator()(std::size_t row, std::size_t column) const {
        return start[row * row_stride + column * column_stride];
    }

    StridedMatrix part(std::size_t row, std::size_t column, std::size_t height, std::size_t width) const {
        return {&(*this)(row, column), height, width, row_stride, column_stride};
    }
};

/// BLIS for `float` and `double`. Results are row-major with no padding; only gemm has threads of its own.
template <typename T>
struct Blis {
    static void gemm(T alpha, const StridedMatrix<T>& a, const StridedMatrix<T>& b, T beta, T* c,
                     unsigned threads);
    static void gemv(T alpha, const StridedMatrix<T>& a, const T* x, T beta, T* y);
    static void axpy(T alpha, std::span<const T> x, T* y);
    static T dot(std::span<const T> x, const T* y);
    static T nrm2(std::span<const T> x);
    static T asum(std::span<const T> x);
    static void trsv(const StridedMatrix<T>& a, bool upper, T* x);
};

}  // namespace flagsweep
