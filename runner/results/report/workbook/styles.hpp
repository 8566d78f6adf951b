#pragma once

#include <xlsxwriter.h>

#include <map>
#include <string>

#include "results/report/table.hpp"

namespace flagsweep {

enum class NumberStyle : std::uint8_t {
    general,
    whole,
    hundredths,
    thousandths,
    per_cent,
    scientific,
    long_scientific
};

/// How a workbook's cells look. The colours are orange for worse and blue for better, which colour-blind
/// readers can tell apart.
class WorkbookStyles {
public:
    explicit WorkbookStyles(lxw_workbook* workbook) : workbook_(workbook) {}

    lxw_format* of_heading(ColumnKind kind);
    lxw_format* of_number(ColumnKind kind, double value, bool is_suspect);
    /// Null for plain text.
    lxw_format* of_text(ColumnKind kind, std::string_view text, bool wraps);
    lxw_format* of_truth();

private:
    struct Look {
        NumberStyle number_style = NumberStyle::general;
        std::uint8_t alignment = LXW_ALIGN_NONE;
        lxw_color_t ink = 0;
        lxw_color_t fill = 0;
        bool is_bold = false;
        bool is_italic = false;
        bool wraps = false;

        auto operator<=>(const Look&) const = default;
    };

    lxw_format* format_of(const Look& look);

    lxw_workbook* workbook_;
    std::map<Look, lxw_format*> formats_;
};

bool holds_numbers(ColumnKind kind);

/// The colour scale for a matrix's column. It is white at the baseline and its ends are fixed multiples of
/// that, so that a difference of noise stays pale. Without a baseline it runs from the lowest cell to the
/// highest.
lxw_conditional_format colour_scale(std::optional<double> baseline, Shading shading);

}  // namespace flagsweep
