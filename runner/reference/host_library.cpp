#include <algorithm>
#include <chrono>

#include "base/parallel.hpp"
#include "base/status.hpp"
#include "metrics/error.hpp"
#include "reference/blas.hpp"
#include "reference/host_operation.hpp"

namespace flagsweep {
namespace {

using HostClock = std::chrono::steady_clock;

/// Runs beyond those that check determinism stop at either limit.
constexpr std::chrono::milliseconds host_time_budget{20};
constexpr int most_host_runs = 16;

void restore_output(Array& output, const Array* initial) {
    parallel_for(output.bytes().size(), std::size_t{1} << 22, [&](std::size_t begin, std::size_t end) {
        if (initial != nullptr)
            std::copy_n(&initial->bytes()[begin], end - begin, &output.bytes()[begin]);
        else
            std::fill_n(&output.bytes()[begin], end - begin, std::byte{0});
    });
}

template <typename T>
double timed_run_us(HostLibrary library, const BlasProblem& problem, const BlasOperands& operands,
                    Array& output) {
    const HostOperation<T> operation{
        .problem = problem,
        .first = operands.first->as<T>().data(),
        .second = operands.second != nullptr ? operands.second->as<T>().data() : nullptr,
        .output = output.as<T>().data()};
    const HostClock::time_point start = HostClock::now();
    if (library == HostLibrary::blis)
        operation.run_in_blis();
    else
        operation.run_serially();
    return std::chrono::duration<double, std::micro>(HostClock::now() - start).count();
}

void require_one_float_type(const BlasOperands& operands) {
    const ElementType type = operands.output_type;
    bool supported = type == ElementType::f32 || type == ElementType::f64;
    for (const Array* array : {operands.first, operands.second, operands.initial})
        supported = supported && (array == nullptr || array->type() == type);
    if (!supported) throw VariantFailure(Status::unsupported, "the operands must be all f32 or all f64");
}

}  // namespace

HostResult run_host_library(HostLibrary library, const BlasProblem& problem, const BlasOperands& operands,
                            int determinism_runs) {
    require_one_float_type(operands);
    const auto timed_run =
        operands.output_type == ElementType::f32 ? timed_run_us<float> : timed_run_us<double>;
    // One thread's plain loop cannot vary, and may take seconds.
    const int checked_runs = library == HostLibrary::serial ? 1 : std::max(determinism_runs, 1);

    HostResult result{.output = Array(operands.output_type, operands.output_shape)};
    std::string first_id;
    const HostClock::time_point deadline = HostClock::now() + host_time_budget;
    for (int run = 0; run < checked_runs || (run < most_host_runs && HostClock::now() < deadline); ++run) {
        restore_output(result.output, operands.initial);
        result.times_us.push_back(timed_run(library, problem, operands, result.output));
        if (run >= checked_runs || checked_runs == 1) continue;
        const std::string id = result_id(result.output);
        if (run == 0) first_id = id;
        result.deterministic = result.deterministic && id == first_id;
    }
    // The first run starts BLIS and its threads, and warms the caches.
    if (result.times_us.size() > 1) result.times_us.erase(result.times_us.begin());
    return result;
}

}  // namespace flagsweep
