#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

namespace flagsweep {

/// | op         | computes                                   | first     | second    | output |
/// |------------|--------------------------------------------|-----------|-----------|--------|
/// | gemm       | C = alpha op(A) op(B) + beta C             | op: m x k | op: k x n | m x n  |
/// | gemv       | y = alpha op(A) x + beta y                 | op: m x n | n         | m      |
/// | axpy       | y = alpha x + y                            | n         |           | n      |
/// | dot        | x . y                                      | n         | n         | 1      |
/// | nrm2, asum | the 2-norm or the 1-norm of x              | n         |           | 1      |
/// | trsv       | x = op(A)^-1 x, from one triangle of A     | n x n     |           | n      |
enum class BlasOp : std::uint8_t { gemm, gemv, axpy, dot, nrm2, asum, trsv };

struct BlasProblem {
    BlasOp op = BlasOp::gemm;
    std::size_t m = 1;
    std::size_t n = 1;
    std::size_t k = 1;
    double alpha = 1;
    double beta = 0;  // as in BLAS, 0 means that the output is not read
    bool trans_a = false;
    bool trans_b = false;
    bool upper = false;  // of A as it is given, before any transposition
};

/// Where a library finds an operand among a workload's buffers.
struct DeviceOperand {
    std::size_t buffer = 0;
    bool column_major = false;
    std::size_t leading_dimension = 1;
};

/// A cuBLAS row: the operation of a case's reference, on the case's own buffers.
struct DeviceBlasCall {
    BlasProblem problem;
    DeviceOperand first;
    std::optional<DeviceOperand> second;
    DeviceOperand output;
    bool allow_tf32 = false;
};

}  // namespace flagsweep
