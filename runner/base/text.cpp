#include "base/text.hpp"

#include <fmt/core.h>
#include <iconv.h>
#include <algorithm>
#include <cmath>
#include <memory>

#include <algorithm>
#include <array>
#include <cctype>

namespace flagsweep {

std::string decode_text(std::string bytes) {
    if (bytes.starts_with("\xef\xbb\xbf")) return bytes.erase(0, 3);
    if (!bytes.starts_with("\xff\xfe") && !bytes.starts_with("\xfe\xff")) return bytes;
    const std::unique_ptr<void, decltype(&iconv_close)> converter(iconv_open("UTF-8", "UTF-16"), iconv_close);
    std::string text(bytes.size() / 2 * 3, '\0');
    char* in = bytes.data();
    char* out = text.data();
    std::size_t in_left = bytes.size();
    std::size_t out_left = text.size();
    iconv(converter.get(), &in, &in_left, &out, &out_left);
    text.resize(text.size() - out_left);
    return in_left == 0 ? text
                        : bytes;  // what is no UTF-16 is left for its reader to refuse, with a position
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
