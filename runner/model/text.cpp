#include "model/text.hpp"

#include <fmt/core.h>
#include <unicode/ucnv.h>
#include <unicode/unistr.h>
#include <algorithm>
#include <cmath>

#include <algorithm>
#include <array>
#include <cctype>

#include "model/errors.hpp"

namespace flagsweep {

std::string decode_text(std::string bytes) {
    const auto size = static_cast<std::int32_t>(std::min<std::size_t>(bytes.size(), INT32_MAX / 3));
    UErrorCode status = U_ZERO_ERROR;
    std::int32_t mark = 0;
    const char* encoding = ucnv_detectUnicodeSignature(bytes.data(), size, &mark, &status);
    if (encoding == nullptr) return bytes;
    if (size < std::ssize(bytes))
        throw InputError("a text file with a byte-order mark may have 682 MiB; save it without one");
    std::string text;
    icu::UnicodeString(&bytes[mark], size - mark, encoding).toUTF8String(text);
    return text;
}

std::string_view trim(std::string_view text) {
    constexpr std::string_view blanks = " \t\r\n";
    const std::size_t first = text.find_first_not_of(blanks);
    if (first == std::string_view::npos) return {};
    return text.substr(first, text.find_last_not_of(blanks) - first + 1);
}

bool is_identifier(std::string_view text) {
    const auto fits = [](unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; };
    return !text.empty() && (text[0] < '0' || text[0] > '9') && std::all_of(text.begin(), text.end(), fits);
}

std::string format_bytes(double bytes) {
    constexpr std::array units{"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    std::size_t unit = 0;
    for (; bytes >= 1024 && unit + 1 < units.size(); ++unit) bytes /= 1024;
    return fmt::format("{:.{}f} {}", bytes, unit == 0 ? 0 : 1, units.at(unit));
}

std::string figure(double value, int digits) {
    const std::string text = fmt::format("{:.{}g}", value, digits);
    const double size = std::fabs(value);
    return size >= 1 && size < 1e6 && text.find('e') != std::string::npos ? fmt::format("{:.0f}", value)
                                                                          : text;
}

int digits_telling_apart(double first, double second) {
    const double gap = std::fabs(first - second) / std::max(std::fabs(first), std::fabs(second));
    return gap > 0 ? std::clamp(2 - static_cast<int>(std::floor(std::log10(gap))), 3, 17) : 3;
}

std::string count_of(std::uint64_t count, std::string_view noun) {
    return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace flagsweep
