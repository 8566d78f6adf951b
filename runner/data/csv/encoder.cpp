#include "data/csv/encoder.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstring>

#include "data/csv/cell.hpp"
#include "data/elements.hpp"

namespace flagsweep {
namespace {

/// numpy.savetxt prints a double with 19 digits. Only a longer number is meant to be more than a double.
constexpr std::size_t digits_of_a_printed_double = 19;

template <typename T>
bool parse_all(std::string_view text, T& value) {
    const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
    return error == std::errc() && end == text.end();
}

template <typename T>
bool parse_into(std::string_view text, std::byte* into) {
    T value{};
    if (!parse_all(text, value) || std::isnan(value)) return false;
    std::memcpy(into, &value, sizeof value);
    return true;
}

std::size_t significant_digits(std::string_view plain) {
    plain = plain.substr(0, plain.find_first_of("eE"));
    plain.remove_prefix(std::min(plain.find_first_not_of("-0."), plain.size()));
    return plain.size() - std::count(plain.begin(), plain.end(), '.');
}

}  // namespace

CellEncoder::CellEncoder(ElementType type, CsvElements elements, char decimal_mark, char separator)
    : type_(elements == CsvElements::own_type ? type : ElementType::f64),
      range_(range_of(type_)),
      has_low_part_(elements == CsvElements::double_pairs),
      is_float_(traits(type).is_float),
      element_bytes_(traits(type_).bytes * (has_low_part_ ? 2 : 1)),
      decimal_mark_(decimal_mark),
      separator_(separator) {}

/// False for a comma that could as well group thousands.
bool CellEncoder::learn_decimal_mark(std::string_view cell) {
    const auto mark = std::find_if(cell.rbegin(), cell.rend(), [](char c) { return c == '.' || c == ','; });
    if (mark == cell.rend()) return true;
    if (*mark == ',' && separator_ != ';' && plain_number(cell, '.', separator_)) return false;
    decimal_mark_ = *mark;
    return true;
}

bool CellEncoder::encode(std::string_view cell, std::byte* into) {
    if (decimal_mark_ == 0 && !learn_decimal_mark(cell)) return false;
    if (decimal_mark_ == ',') {
        // Exchanged, so that a point makes the quick way fail.
        with_point_ = cell;
        for (char& c : with_point_) c = c == ',' ? '.' : c == '.' ? ',' : c;
    }
    if (encode_quickly(decimal_mark_ == ',' ? with_point_ : cell, into)) return true;
    const auto plain = plain_number(cell, decimal_mark_ == ',' ? ',' : '.', separator_);
    return plain && (encode_quickly(*plain, into) || encode_exactly(*plain, into));
}

/// False where a closer look is needed.
bool CellEncoder::encode_quickly(std::string_view plain, std::byte* into) const {
    if (type_ == ElementType::f32) return parse_into<float>(plain, into);
    if (has_low_part_) {
        if (!is_float_ || significant_digits(plain) > digits_of_a_printed_double) return false;
        std::fill_n(into + sizeof(double), sizeof(double), std::byte{0});
    }
    if (type_ == ElementType::f64) return parse_into<double>(plain, into);
    if (!is_float_) return encode_integer(plain, into);
    double value = 0;
    if (!parse_all(plain, value)) return false;
    // Rounding the double again is right unless it landed on a tie, which its neighbours would show.
    std::array<std::byte, 4> rounded{};
    narrow_elements(type_, std::array{value * (1 - 0x1p-50), value * (1 + 0x1p-50)}, rounded.data());
    std::memcpy(into, rounded.data(), element_bytes_);
    return std::memcmp(into, rounded.data() + element_bytes_, element_bytes_) == 0 &&
           std::fabs(value) <= range_.highest;
}

bool CellEncoder::encode_integer(std::string_view plain, std::byte* into) const {
    std::int64_t value = 0;
    const auto [end, error] = std::from_chars(plain.begin(), plain.end(), value);
    const std::string_view rest(end, plain.end());
    const bool is_whole =
        rest.empty() || (rest.front() == '.' && rest.find_first_not_of('0', 1) == std::string_view::npos);
    if (error != std::errc() || !is_whole || value < range_.lowest || value > range_.highest) return false;
    for (std::size_t k = 0; k < element_bytes_; ++k) into[k] = static_cast<std::byte>(value >> 8 * k);
    return true;
}

bool CellEncoder::encode_exactly(const std::string& plain, std::byte* into) const {
    const Real value = Real::parse(plain);
    if (!store_element(type_, value, into)) return false;
    if (!has_low_part_) return true;
    const double low = value.is_finite() ? (value - Real(value.to_double())).to_double() : 0;
    std::memcpy(into + sizeof low, &low, sizeof low);
    return true;
}

std::string CellEncoder::refusal(std::string_view cell) const {
    const std::string holds = "holds " + quoted_cell(cell);
    if (decimal_mark_ == 0 && cell.find(',') != std::string_view::npos)
        return holds + ", whose comma could be a decimal mark or group thousands";
    if (const auto plain = plain_number(cell, decimal_mark_ == ',' ? ',' : '.', separator_))
        return fmt::format("{}, which {}", holds, misfit_cause(type_, Real::parse(*plain).to_extended()));
    if (is_missing_mark(cell)) return holds + ", which marks a missing value; write NaN if that is meant";
    if (is_spreadsheet_mark(cell))
        return holds +
               ", which a spreadsheet shows in place of a number; a comment needs a blank after its #";
    if (is_number_cell(cell, separator_))
        return fmt::format("{}, but the file's other numbers have a decimal {}", holds,
                           decimal_mark_ == ',' ? "comma" : "point");
    return holds + ", which is not a number";
}

}  // namespace flagsweep
