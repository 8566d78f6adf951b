#include <fmt/core.h>

#include <algorithm>
#include <climits>

#include "backend/gpu/cublas_api.hpp"
#include "backend/gpu/runnable.hpp"
#include "base/status.hpp"

namespace flagsweep::gpu {
namespace {

int cublas_int(std::size_t size) {
    if (size > INT_MAX)
        throw VariantFailure(Status::unsupported,
                             fmt::format("a size of {} is beyond cuBLAS's 32-bit interface", size));
    return static_cast<int>(size);
}

int cublas_type(ElementType type) {
    if (type == ElementType::f16) return cublas::real_f16;
    return type == ElementType::bf16 ? cublas::real_bf16 : cublas::real_f32;
}

/// cuBLAS is column-major: to it, a row-major matrix is its own transpose.
int operation_on(const DeviceOperand& matrix, bool transposed) {
    return transposed == matrix.column_major ? cublas::transposed : cublas::as_is;
}

/// `Real` is the type of the factors: float for every type but f64.
template <typename Real>
class CublasCall final : public Runnable {
public:
    CublasCall(const DeviceBlasCall& call, const Workload& workload)
        : call_(call),
          input_type_(workload.buffers[call.first.buffer].type),
          output_type_(workload.buffers[call.output.buffer].type),
          alpha_(static_cast<Real>(call.problem.alpha)),
          beta_(static_cast<Real>(call.problem.beta)) {}

    void prepare(const Buffers& /*buffers*/) override {
        const BlasOp op = call_.problem.op;
        const bool reduces = op == BlasOp::dot || op == BlasOp::nrm2 || op == BlasOp::asum;
        call_cublas("cublasSetPointerMode_v2", reduces ? cublas::on_device : cublas::on_host);
        // By default, a product that is split along k may add up its parts in the output's 16 bits.
        call_cublas("cublasSetMathMode", (call_.allow_tf32 ? cublas::tf32_math : cublas::default_math) |
                                             cublas::full_precision_reductions);
    }

    void enqueue(Buffers& buffers, const AfterLaunch& after_launch) override {
        const BlasProblem& problem = call_.problem;
        const int n = cublas_int(problem.n);
        void* first = pointer(buffers, call_.first);
        void* second = pointer(buffers, call_.second.value_or(call_.first));
        void* output = pointer(buffers, call_.output);
        const int operation = operation_on(call_.first, problem.trans_a);
        const int leading = cublas_int(call_.first.leading_dimension);
        switch (problem.op) {
            case BlasOp::gemm: multiply(buffers); break;
            case BlasOp::gemv: {
                const int m = cublas_int(problem.m);
                const bool as_is = operation == cublas::as_is;
                call_cublas(name("gemv"), operation, as_is ? m : n, as_is ? n : m, &alpha_, first, leading,
                            second, 1, &beta_, output, 1);
                break;
            }
            case BlasOp::axpy: call_cublas(name("axpy"), n, &alpha_, first, 1, output, 1); break;
            case BlasOp::dot: call_cublas(name("dot"), n, first, 1, second, 1, output); break;
            case BlasOp::nrm2: call_cublas(name("nrm2"), n, first, 1, output); break;
            case BlasOp::asum: call_cublas(name("asum"), n, first, 1, output); break;
            case BlasOp::trsv:
                call_cublas(name("trsv"),
                            problem.upper == call_.first.column_major ? cublas::upper : cublas::lower,
                            operation, cublas::non_unit_diagonal, n, first, leading, output, 1);
                break;
        }
        after_launch("cuBLAS");
    }

private:
    static std::string name(std::string_view routine) {
        return fmt::format("cublas{}{}_v2", sizeof(Real) == 4 ? 'S' : 'D', routine);
    }

    static void* pointer(const Buffers& buffers, const DeviceOperand& operand) {
        return reinterpret_cast<void*>(buffers.address(operand.buffer));
    }

    void multiply(const Buffers& buffers) {
        // A row-major C is computed as its transpose, op(B)^T op(A)^T.
        const BlasProblem& problem = call_.problem;
        const bool flip = !call_.output.column_major;
        const DeviceOperand& left = flip ? *call_.second : call_.first;
        const DeviceOperand& right = flip ? call_.first : *call_.second;
        const int left_operation = operation_on(left, flip ? !problem.trans_b : problem.trans_a);
        const int right_operation = operation_on(right, flip ? !problem.trans_a : problem.trans_b);
        const int m = cublas_int(flip ? problem.n : problem.m);
        const int n = cublas_int(flip ? problem.m : problem.n);
        const int k = cublas_int(problem.k);
        const auto leading = [](const DeviceOperand& matrix) { return cublas_int(matrix.leading_dimension); };
        void* output = pointer(buffers, call_.output);
        if (traits(input_type_).bytes == sizeof(Real))
            return call_cublas(name("gemm"), left_operation, right_operation, m, n, k, &alpha_,
                               pointer(buffers, left), leading(left), pointer(buffers, right), leading(right),
                               &beta_, output, leading(call_.output));
        call_cublas("cublasGemmEx", left_operation, right_operation, m, n, k, &alpha_, pointer(buffers, left),
                    cublas_type(input_type_), leading(left), pointer(buffers, right),
                    cublas_type(input_type_), leading(right), &beta_, output, cublas_type(output_type_),
                    leading(call_.output), cublas::compute_f32, cublas::default_algorithm);
    }

    DeviceBlasCall call_;
    ElementType input_type_;
    ElementType output_type_;
    Real alpha_;
    Real beta_;
};

}  // namespace

std::unique_ptr<Runnable> load_cublas_call(const DeviceBlasCall& call, const Workload& workload) {
    cublas_handle();
    if (workload.buffers[call.first.buffer].type == ElementType::f64)
        return std::make_unique<CublasCall<double>>(call, workload);
    return std::make_unique<CublasCall<float>>(call, workload);
}

}  // namespace flagsweep::gpu
