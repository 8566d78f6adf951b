#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "base/mapped_memory.hpp"
#include "model/element_type.hpp"

namespace flagsweep {

using Shape = std::vector<std::size_t>;

std::size_t element_count(const Shape& shape);

/// "[512, 64]"
std::string to_string(const Shape& shape);

/// Numbers in their logical, row-major order, with no padding. Vector lanes are a last axis.
class Array {
public:
    Array() = default;
    /// All zeros.
    Array(ElementType type, Shape shape, Sharing sharing = Sharing::this_process);
    /// Takes over memory that already holds the elements.
    Array(ElementType type, Shape shape, MappedMemory memory);

    ElementType type() const { return type_; }
    const Shape& shape() const { return shape_; }
    std::size_t size() const { return element_count(shape_); }
    const MappedMemory& memory() const { return memory_; }
    std::span<std::byte> bytes() { return memory_.bytes(); }
    std::span<const std::byte> bytes() const { return memory_.bytes(); }

    template <typename T>
    std::span<T> as() {
        return {reinterpret_cast<T*>(bytes().data()), bytes().size() / sizeof(T)};
    }
    template <typename T>
    std::span<const T> as() const {
        return {reinterpret_cast<const T*>(bytes().data()), bytes().size() / sizeof(T)};
    }

    /// To a shape of as many elements.
    void reshape(Shape shape) { shape_ = std::move(shape); }

    /// Fills `into` from element `first` on. Exact, but for 64-bit integers beyond 2^53.
    void widen(std::size_t first, std::span<double> into) const;

private:
    ElementType type_ = ElementType::f32;
    Shape shape_{0};
    MappedMemory memory_;
};

/// An unrounded reference: each element is high + low.
struct TrueValues {
    Array high;  // f64
    Array low;   // f64; empty where `high` alone is well beyond the output's precision
    /// For the `reference` column: which one, and its precision.
    std::string description;
};

}  // namespace flagsweep
