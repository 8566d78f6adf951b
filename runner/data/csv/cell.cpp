#include "data/csv/cell.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <initializer_list>
#include <utility>

namespace flagsweep {
namespace {

constexpr std::string_view no_break_space = "\xc2\xa0";
constexpr std::string_view narrow_space = "\xe2\x80\xaf";
constexpr std::string_view minus_sign = "\xe2\x88\x92";

bool is_digit_byte(char c) { return c >= '0' && c <= '9'; }
bool is_letter_byte(char c) { return std::isalpha(static_cast<unsigned char>(c)) != 0; }

bool is_among(std::string_view word, std::initializer_list<std::string_view> words) {
    return std::find(words.begin(), words.end(), word) != words.end();
}

std::string lower_case(std::string_view text) {
    std::string lower(text);
    for (char& c : lower) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
    return lower;
}

/// Removes and returns the one of `prefixes` that `text` starts with; empty if none.
std::string_view take_prefix(std::string_view& text, std::initializer_list<std::string_view> prefixes) {
    for (const std::string_view prefix : prefixes) {
        if (!text.starts_with(prefix)) continue;
        text.remove_prefix(prefix.size());
        return prefix;
    }
    return {};
}

std::size_t move_digits(std::string_view& from, std::string& to) {
    const std::size_t count = std::find_if_not(from.begin(), from.end(), is_digit_byte) - from.begin();
    to += from.substr(0, count);
    from.remove_prefix(count);
    return count;
}

void move_sign(std::string_view& from, std::string& to) {
    const std::string_view sign = take_prefix(from, {"-", "+", minus_sign});
    if (!sign.empty() && sign != "+") to += '-';
}

/// Digits, perhaps grouped in threes, a fraction and an exponent.
bool move_decimal(std::string_view from, char decimal_mark, char separator, std::string& to) {
    const bool may_group = !from.starts_with('0');
    const std::size_t leading = move_digits(from, to);
    const std::string_view other_mark = decimal_mark == '.' ? "," : ".";
    // In a file of one column, "12 345" is more likely two numbers.
    const std::string_view space = separator == ',' ? no_break_space : " ";
    while (!take_prefix(from, {other_mark, "'", "\xe2\x80\x99", space, no_break_space, narrow_space}).empty())
        if (!may_group || leading == 0 || leading > 3 || move_digits(from, to) != 3) return false;
    std::size_t digits = leading;
    if (from.starts_with(decimal_mark)) {
        from.remove_prefix(1);
        digits += move_digits(from, to += '.');
    }
    if (digits == 0) return false;
    if (!take_prefix(from, {"e", "E", "d", "D"}).empty()) {
        move_sign(from, to += 'e');
        if (move_digits(from, to) == 0) return false;
    }
    return from.empty();
}

/// The spellings that are no decimal number, without their sign.
std::optional<std::string> spelled_number(std::string word) {
    if (word.starts_with("1.#") || word.starts_with("1,#")) {  // old Microsoft run-time libraries
        word = word.substr(3, word.find_last_not_of('0') - 2);
        if (word == "ind") return "nan";
    }
    if (is_among(word, {"inf", "infinity", ".inf", "\xe2\x88\x9e"})) return "inf";
    if (is_among(word, {"nan", "qnan", "snan", "nanq", "nans", ".nan"})) return "nan";
    if (word.starts_with("nan(") && word.ends_with(')')) return "nan";
    if (word == "true" || word == "false") return word == "true" ? "1" : "0";
    if (!word.starts_with("0x") || word.size() == 2 ||
        std::string_view("-in").find(word[2]) != std::string_view::npos)
        return std::nullopt;
    double unused = 0;
    const char* end = word.data() + word.size();
    if (std::from_chars(word.data() + 2, end, unused, std::chars_format::hex).ptr != end) return std::nullopt;
    return word;
}

}  // namespace

std::string_view trim_cell(std::string_view cell) {
    for (std::size_t before = 0; std::exchange(before, cell.size()) != cell.size();) {
        for (const std::string_view blank : {std::string_view(" "), std::string_view("\t"), no_break_space}) {
            if (cell.starts_with(blank)) cell.remove_prefix(blank.size());
            if (cell.ends_with(blank)) cell.remove_suffix(blank.size());
        }
    }
    return cell;
}

std::optional<std::string> plain_number(std::string_view cell, char decimal_mark, char separator) {
    cell = trim_cell(cell);
    std::string plain;
    move_sign(cell, plain);
    const std::string sign = plain;
    if (move_decimal(cell, decimal_mark, separator, plain)) return plain;
    const auto spelled = spelled_number(lower_case(cell));
    return spelled ? std::optional(sign + *spelled) : std::nullopt;
}

bool is_number_cell(std::string_view cell, char separator) {
    return plain_number(cell, '.', separator) || plain_number(cell, ',', separator);
}

bool is_missing_mark(std::string_view cell) {
    const std::string word = lower_case(cell);
    const bool is_spreadsheet_error = cell.size() > 3 && cell.starts_with('#') &&
                                      (cell.ends_with('!') || cell.ends_with('?')) &&
                                      cell.find_first_of("aeiou ") == std::string_view::npos;
    return is_spreadsheet_error || word.starts_with("err:") ||
           is_among(word, {"na", "n/a", "<na>", "null", "none", "missing", "#n/a", "#nv", "#n/d", "#n/b"});
}

bool is_spreadsheet_mark(std::string_view cell) {
    return cell.size() > 1 && cell.front() == '#' && !is_number_cell(cell.substr(1), ';') &&
           std::ranges::none_of(cell, [](char c) { return c == ' ' || c == '\t' || (c >= 'a' && c <= 'z'); });
}

bool is_label_cell(std::string_view cell) {
    if (cell.empty() || is_missing_mark(cell) || is_number_cell(cell, ';')) return false;
    if (cell >= "０" && cell < "：") return false;  // starts with a full-width digit
    std::string retyped(cell);                      // "O.5" and "l.25"
    std::ranges::replace_if(
        retyped, [](char c) { return c == 'O' || c == 'o' || c == 'l' || c == 'I'; }, '0');
    if (cell.find_first_of(".,") < cell.find_last_of("0123456789") + 1 && is_number_cell(retyped, ';'))
        return false;
    if (is_letter_byte(cell.front()) || cell.front() == '_') return true;
    const bool is_date = is_digit_byte(cell.front()) && (std::count(cell.begin(), cell.end(), '-') >= 2 ||
                                                         std::count(cell.begin(), cell.end(), '/') == 2 ||
                                                         cell.find(':') != std::string_view::npos);
    const auto letters = std::count_if(cell.begin(), cell.end(), is_letter_byte);
    const auto digits = std::count_if(cell.begin(), cell.end(), is_digit_byte);
    return is_date || letters >= 4 || (digits == 0 && (letters > 0 || cell.size() > 1));
}

std::string quoted_cell(std::string_view cell) {
    constexpr std::size_t shown = 40;
    std::string text = "'";
    for (const unsigned char c : cell) {
        if (text.size() > shown && (c & 0xc0) != 0x80) return text + "...'";
        text += c < 0x20 || c == 0x7f ? fmt::format("\\x{:02x}", c) : std::string(1, static_cast<char>(c));
    }
    return text + "'";
}

}  // namespace flagsweep
