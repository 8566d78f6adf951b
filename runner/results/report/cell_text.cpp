#include "results/report/cell_text.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cmath>

#include "base/text.hpp"

namespace flagsweep {
namespace {

bool is_plain_byte(unsigned char byte) {
    return (byte >= ' ' && byte < 0x7f) || byte == '\t' || byte == '\n' || byte == '\r';
}

/// The length of the character that starts the text, or 0 if UTF-8 or XML forbids it.
std::size_t character_length(std::string_view text) {
    const auto lead = static_cast<unsigned char>(text.front());
    if (lead < 0x80) return is_plain_byte(lead) ? 1 : 0;
    const std::size_t length = lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : 2;
    if (lead < 0xc0 || lead > 0xf4 || text.size() < length) return 0;
    char32_t code = lead & (0x7fU >> length);
    for (const char byte : text.substr(1, length - 1)) {
        if ((byte & 0xc0) != 0x80) return 0;
        code = code << 6 | (byte & 0x3f);
    }
    const bool is_overlong = code < (length == 2 ? 0x80U : length == 3 ? 0x800U : 0x10000U);
    const bool is_surrogate = code >= 0xd800 && code <= 0xdfff;
    return is_overlong || is_surrogate || code == 0xfffe || code == 0xffff || code > 0x10ffff ? 0 : length;
}

bool is_decimal_digit(char letter) { return letter >= '0' && letter <= '9'; }
bool is_latin_letter(char letter) { return std::isalpha(static_cast<unsigned char>(letter)) != 0; }

bool is_month(std::string_view word) {
    constexpr std::array<std::string_view, 12> months{"january",   "february", "march",    "april",
                                                      "may",       "june",     "july",     "august",
                                                      "september", "october",  "november", "december"};
    return word.size() >= 3 &&
           std::ranges::any_of(months, [&](std::string_view month) { return month.starts_with(word); });
}

/// Digits, with only the signs and words that numbers, amounts, dates and times have: 1e5, 3/4, $5, DEC1, 2
/// pm.
bool looks_like_number_or_date(std::string_view text) {
    constexpr std::string_view signs = " .,:/-+%()$€£¥";
    bool has_digit = false;
    while (!text.empty()) {
        const auto letters =
            static_cast<std::size_t>(std::ranges::find_if_not(text, is_latin_letter) - text.begin());
        if (letters > 0) {
            const std::string word = lower_case(text.substr(0, letters));
            const bool may_follow_digits = word == "e" || word == "t" || word == "am" || word == "pm";
            if (!is_month(word) && !(has_digit && may_follow_digits)) return false;
        } else if (is_decimal_digit(text.front())) {
            has_digit = true;
        } else if (signs.find(text.front()) == std::string_view::npos) {
            return false;
        }
        text.remove_prefix(std::max<std::size_t>(letters, 1));
    }
    return has_digit;
}

}  // namespace

bool is_ascii(std::string_view text) {
    return std::ranges::all_of(text, [](unsigned char byte) { return byte < 0x80; });
}

std::string well_formed(std::string text) {
    if (std::ranges::all_of(text, [](unsigned char byte) { return is_plain_byte(byte); })) return text;
    std::string mended;
    for (std::string_view rest = text; !rest.empty();) {
        const std::size_t length = character_length(rest);
        mended += length > 0 ? rest.substr(0, length) : "\xef\xbf\xbd";
        rest.remove_prefix(std::max<std::size_t>(length, 1));
    }
    return mended;
}

bool is_finite_number(std::string_view text) {
    double value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    return error != std::errc::invalid_argument && end == text.data() + text.size() && std::isfinite(value);
}

bool looks_like_formula(std::string_view text) {
    if (text.starts_with('\t') || text.starts_with('\r')) return true;
    text = trim(text);
    return !text.empty() && std::string_view("=+-@").find(text.front()) != std::string_view::npos;
}

bool looks_like_value(std::string_view text) {
    constexpr std::array<std::string_view, 9> missing{"NA",   "N/A",  "n/a",    "<NA>",   "NULL",
                                                      "null", "None", "1.#IND", "1.#QNAN"};
    constexpr std::array<std::string_view, 5> in_any_case{"true", "false", "nan", "inf", "infinity"};
    constexpr std::size_t longest_word = 8;
    text = trim(text);
    if (text.size() <= longest_word &&
        (std::ranges::count(missing, text) > 0 || std::ranges::count(in_any_case, lower_case(text)) > 0))
        return true;
    return text.starts_with('#') || looks_like_number_or_date(text);  // #N/A and #REF! are errors
}

std::string lower_case(std::string_view text) {
    std::string lower(text);
    for (char& letter : lower) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
    return lower;
}

}  // namespace flagsweep
