#include "studies/diagnose/advice.hpp"

#include <map>

namespace flagsweep {

Diagnosis diagnosis_of(const std::string& name, std::string evidence, SourcePosition position) {
    static const std::map<std::string, std::string> cures{
        {cause::atomic_order,
         "Atomics land in any order, and the result depends on it. For equal bits, write partial results and "
         "combine them in a fixed order."},
        {cause::unexplained_variation,
         "We cannot tell whether this is a bug. Try a smaller case, which the emulator can search, or "
         "compute-sanitizer --tool racecheck."},
        {cause::race,
         "A bug: order the two accesses with __syncthreads() or __syncwarp(), write to a second buffer, or "
         "use an atomic."},
        {cause::summation_order,
         "A floating-point sum depends on its order. Compare with a tolerance, not for equality."},
        {cause::unwritten_output,
         "Check the grid's size and the kernel's bounds test. If it is meant to write only a part, use role "
         "= \"inout\" with an init."},
        {cause::reads_uninitialised,
         "Write before reading; 0 * garbage is NaN if the garbage is. If the kernel adds to its output, use "
         "role = \"inout\" with init = \"0\"."},
        {cause::out_of_bounds,
         "A bug: check the index against the size, and the buffer's shape in the config."},
        {cause::nonfinite,
         "Guard the operation against these operands, or keep them in range: subtract the maximum before an "
         "exponential, clamp before a root, and square or sum in a wider type."},
        {cause::cancellation,
         "Nearly equal numbers are subtracted, and their rounding errors are what is left. Rearrange the "
         "formula: subtract a mean first, use expm1 or log1p, or compute the terms in a wider type. "
         "flagsweep trace shows where those errors come from."},
        {cause::absorption,
         "The sum has grown too large to take in its terms. Add in a wider type or in an integer, add in "
         "pieces or as a tree, or use a compensated sum."},
        {cause::narrowing,
         "A value passes through a type with fewer digits than the result's. Keep the wider type there: look "
         "for a float variable or cast, or a function such as sqrtf."},
        {cause::conversion_range,
         "A GPU gives the nearest integer that fits, and a CPU often another. Clamp the value first, or "
         "convert to a signed or wider integer."},
        {cause::integer_overflow,
         "Widen an operand before the operation, as in (long long)i * n; widening the result is too late."},
        {cause::shuffle_mask,
         "A shuffle may read only lanes that take part in it. Keep every lane alive with a neutral value, or "
         "pass the mask of those that are and ignore what comes from the others."},
        {cause::missing_fence,
         "Call __threadfence() after writing the data and before announcing it, and again in the reader "
         "before it reads."},
        {cause::restrict_alias,
         "__restrict__ and __ldg promise that nothing else writes the memory. Drop them for these pointers, "
         "or give the kernel separate buffers."},
        {cause::lost_value,
         "A halving tree takes in every value only if their count is a power of two. Start from the next "
         "power of two, and test that each partner exists."},
    };
    return {name, std::move(evidence), cures.at(name), std::move(position)};
}

}  // namespace flagsweep
