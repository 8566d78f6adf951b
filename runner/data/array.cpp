#include "data/array.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <functional>
#include <numeric>

#include "base/clones.hpp"
#include "model/small_floats.hpp"

namespace flagsweep {
namespace {

template <typename T, typename Convert = std::identity>
void widen_as(const Array& array, std::size_t first, std::span<double> into, Convert convert = {}) {
    const auto from = array.as<T>().subspan(first, into.size());
    std::transform(from.begin(), from.end(), into.begin(),
                   [&](T value) { return static_cast<double>(convert(value)); });
}

FLAGSWEEP_IN_VECTORS
void widen_floats(const Array& array, std::size_t first, std::span<double> into) {
    widen_as<float>(array, first, into);
}

}  // namespace

std::size_t element_count(const Shape& shape) {
    return std::accumulate(shape.begin(), shape.end(), std::size_t{1}, std::multiplies<>());
}

std::string to_string(const Shape& shape) { return fmt::format("[{}]", fmt::join(shape, ", ")); }

Array::Array(ElementType type, Shape shape, Sharing sharing)
    : type_(type), shape_(std::move(shape)), memory_(size() * traits(type).bytes, sharing) {}

Array::Array(ElementType type, Shape shape, MappedMemory memory)
    : type_(type), shape_(std::move(shape)), memory_(std::move(memory)) {}

void Array::widen(std::size_t first, std::span<double> into) const {
    switch (type_) {
        case ElementType::f16: return widen_as<std::uint16_t>(*this, first, into, f16_to_float);
        case ElementType::bf16: return widen_as<std::uint16_t>(*this, first, into, bf16_to_float);
        case ElementType::e4m3: return widen_as<std::uint8_t>(*this, first, into, e4m3_to_float);
        case ElementType::e5m2: return widen_as<std::uint8_t>(*this, first, into, e5m2_to_float);
        case ElementType::f32: return widen_floats(*this, first, into);
        case ElementType::f64: return widen_as<double>(*this, first, into);
        case ElementType::i8: return widen_as<std::int8_t>(*this, first, into);
        case ElementType::i16: return widen_as<std::int16_t>(*this, first, into);
        case ElementType::u16: return widen_as<std::uint16_t>(*this, first, into);
        case ElementType::i32: return widen_as<std::int32_t>(*this, first, into);
        case ElementType::u32: return widen_as<std::uint32_t>(*this, first, into);
        case ElementType::i64: return widen_as<std::int64_t>(*this, first, into);
        case ElementType::u64: return widen_as<std::uint64_t>(*this, first, into);
        case ElementType::u8:
        case ElementType::boolean: return widen_as<std::uint8_t>(*this, first, into);
    }
}

}  // namespace flagsweep
