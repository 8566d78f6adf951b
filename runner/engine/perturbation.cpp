#include "engine/perturbation.hpp"

#include <cmath>
#include <cstring>
#include <random>

namespace flagsweep {
namespace {

Array moved_by_one_ulp(const Array& input, std::uint64_t seed) {
    Array moved(input.type(), input.shape(), Sharing::with_workers);
    const std::size_t size = traits(input.type()).bytes;
    std::mt19937_64 coins(seed);
    const auto is_ordinary = [](const Array& array, std::size_t index) {
        double value = 0;
        array.widen(index, {&value, 1});
        return std::isfinite(value) && value != 0;
    };
    for (std::size_t index = 0; index < input.size(); ++index) {
        std::uint64_t bits = 0;
        std::memcpy(&bits, &input.bytes()[index * size], size);
        const auto store = [&](std::uint64_t changed) {
            std::memcpy(&moved.bytes()[index * size], &changed, size);
        };
        const std::uint64_t step = !is_ordinary(input, index) ? 0 : coins() % 2 == 0 ? 1 : ~std::uint64_t{0};
        store(bits + step);
        if (!is_ordinary(moved, index)) store(bits - step);
    }
    return moved;
}

}  // namespace

InputChanges inputs_moved_by_one_ulp(const Case& planned, const CaseData& data) {
    InputChanges changes;
    for (std::size_t index = 0; index < planned.buffers.size(); ++index) {
        const Buffer& buffer = planned.buffers[index];
        if (is_input(buffer.role) && traits(buffer.type).is_float)
            changes[index] = {chain(chain(buffer.initial.identity, "perturbed"), std::to_string(index)),
                              [&data, index] { return moved_by_one_ulp(*data.input(index), index); }};
    }
    return changes;
}

}  // namespace flagsweep
