#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "data/elements.hpp"

namespace flagsweep {

/// What cells become: elements of the buffer's type, or a reference's values, with or without a low part.
enum class CsvElements : std::uint8_t { own_type, doubles, double_pairs };

/// Rounds the text of cells once, straight to the target type.
class CellEncoder {
public:
    CellEncoder(ElementType type, CsvElements elements, char decimal_mark, char separator);

    std::size_t element_bytes() const { return element_bytes_; }

    [[nodiscard]] bool encode(std::string_view cell, std::byte* into);

    /// Why `encode` refused: "holds 'abc', which is not a number".
    std::string refusal(std::string_view cell) const;

private:
    bool learn_decimal_mark(std::string_view cell);
    bool encode_quickly(std::string_view plain, std::byte* into) const;
    bool encode_integer(std::string_view plain, std::byte* into) const;
    bool encode_exactly(const std::string& plain, std::byte* into) const;

    ElementType type_;
    ElementRange range_;
    bool has_low_part_;
    bool is_float_;
    std::size_t element_bytes_;
    char decimal_mark_;
    char separator_;
    std::string with_point_;
};

}  // namespace flagsweep
