#include "results/report/workbook/styles.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace flagsweep {
namespace {

constexpr lxw_color_t white = 0xffffff;
constexpr lxw_color_t slate = 0x2b3a4a;
constexpr lxw_color_t grey = 0x707780;
constexpr lxw_color_t blue = 0x7fb8e0;
constexpr lxw_color_t pale_blue = 0xd3e7f5;
constexpr lxw_color_t orange = 0xf59e5b;
constexpr lxw_color_t pale_orange = 0xfde3c8;

struct WordColours {
    std::string_view word;
    lxw_color_t ink = 0;
    lxw_color_t fill = 0;
};

constexpr std::array<WordColours, 14> word_colours{{
    {"out_of_tolerance", 0, pale_orange},
    {"compile_error", 0, orange},
    {"launch_error", 0, orange},
    {"crash", 0, orange},
    {"timeout", 0, orange},
    {"unsupported", 0, orange},
    {"faster", 0, pale_blue},
    {"slower", 0, pale_orange},
    {"tie", grey},
    {"suspect", grey, pale_orange},
    {"changes_result", 0, pale_orange},
    {"noise", grey, pale_orange},
    {"no_code_change", grey},
    {"not_isolated", grey},
}};

/// By NumberStyle. "_)" keeps a number from touching the next cell's text.
constexpr std::array<const char*, 7> number_formats{"General", "#,##0_)",    "0.00_)",          "0.000_)",
                                                    "0.0%_)",  "0.00E+00_)", "0.00000000E+00_)"};

NumberStyle style_of(ColumnKind kind, double value) {
    if (kind == ColumnKind::setting) return NumberStyle::general;
    if (kind == ColumnKind::share) return NumberStyle::per_cent;
    if (kind == ColumnKind::count || value == 0) return NumberStyle::whole;
    if (kind == ColumnKind::digits) return NumberStyle::long_scientific;
    const double size = std::abs(value);
    if (kind == ColumnKind::error || size < 0.01 || size >= 1e7) return NumberStyle::scientific;
    if (size >= 1000) return NumberStyle::whole;
    return kind == ColumnKind::ratio ? NumberStyle::thousandths : NumberStyle::hundredths;
}

std::uint8_t alignment_of(ColumnKind kind) {
    return holds_numbers(kind)         ? LXW_ALIGN_RIGHT
           : kind == ColumnKind::truth ? LXW_ALIGN_CENTER
                                       : LXW_ALIGN_LEFT;
}

}  // namespace

bool holds_numbers(ColumnKind kind) {
    using enum ColumnKind;
    return kind != name && kind != word && kind != prose && kind != truth;
}

lxw_format* WorkbookStyles::of_heading(ColumnKind kind) {
    return format_of(
        {.alignment = alignment_of(kind), .ink = white, .fill = slate, .is_bold = true, .wraps = true});
}

lxw_format* WorkbookStyles::of_number(ColumnKind kind, double value, bool is_suspect) {
    return format_of(
        {.number_style = style_of(kind, value), .ink = is_suspect ? grey : 0, .is_italic = is_suspect});
}

lxw_format* WorkbookStyles::of_text(ColumnKind kind, std::string_view text, bool wraps) {
    if (kind == ColumnKind::setting) return format_of({.alignment = LXW_ALIGN_RIGHT});
    if (holds_numbers(kind)) return format_of({.alignment = LXW_ALIGN_RIGHT, .fill = orange});  // inf or nan
    if (wraps) return format_of({.wraps = true});
    if (kind != ColumnKind::word) return nullptr;
    const auto* found = std::ranges::find(word_colours, text, &WordColours::word);
    return found == word_colours.end() ? nullptr : format_of({.ink = found->ink, .fill = found->fill});
}

lxw_format* WorkbookStyles::of_truth() { return format_of({.alignment = LXW_ALIGN_CENTER}); }

lxw_format* WorkbookStyles::format_of(const Look& look) {
    lxw_format*& format = formats_[look];
    if (format != nullptr) return format;
    format = workbook_add_format(workbook_);
    if (format == nullptr) throw std::bad_alloc();
    if (look.number_style != NumberStyle::general)
        format_set_num_format(format, number_formats.at(static_cast<std::size_t>(look.number_style)));
    if (look.alignment != LXW_ALIGN_NONE) format_set_align(format, look.alignment);
    if (look.ink != 0) format_set_font_color(format, look.ink);
    if (look.fill != 0) format_set_bg_color(format, look.fill);
    if (look.is_bold) format_set_bold(format);
    if (look.is_italic) format_set_italic(format);
    if (look.wraps) {
        format_set_text_wrap(format);
        format_set_align(format, LXW_ALIGN_VERTICAL_TOP);
    }
    return format;
}

lxw_conditional_format colour_scale(std::optional<double> baseline, Shading shading) {
    const bool is_error = shading == Shading::lower_is_better;
    lxw_conditional_format scale{};
    if (!(baseline > 1e-300 && baseline < 1e300)) {  // also 0, infinity and NaN
        scale.type = LXW_CONDITIONAL_2_COLOR_SCALE;
        scale.min_color = white;
        scale.max_color = is_error ? orange : blue;
        return scale;
    }
    scale.type = LXW_CONDITIONAL_3_COLOR_SCALE;
    scale.min_rule_type = scale.mid_rule_type = scale.max_rule_type = LXW_CONDITIONAL_RULE_TYPE_NUMBER;
    scale.min_value = 0;
    scale.mid_value = *baseline;
    scale.max_value = *baseline * (is_error ? 4 : 2);
    scale.min_color = is_error ? blue : orange;
    scale.mid_color = white;
    scale.max_color = is_error ? orange : blue;
    return scale;
}

}  // namespace flagsweep
