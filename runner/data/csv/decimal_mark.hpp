#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>

#include "data/csv/sample.hpp"

namespace flagsweep {

/// '.' or ',' as the rows from `first_line` on show it, and 0 if they have neither. Throws InputError
/// where the marks could as well group thousands.
char decimal_mark_of(const CsvSample& sample, std::size_t first_line, const std::filesystem::path& path);

enum class DecimalCommas : std::uint8_t { no, perhaps, yes };

/// Whether lines such as `1,5`, split at the comma, are one number each.
DecimalCommas commas_are_decimal(const CsvSample& sample, std::size_t first_line, const std::string& head);

}  // namespace flagsweep
