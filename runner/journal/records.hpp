#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "model/errors.hpp"
#include "model/row.hpp"

namespace flagsweep {

inline constexpr int journal_format = 1;

/// Written when a run starts. The latest one says which rows the tables show.
struct RunRecord {
    std::string started;  // UTC, ISO 8601
    std::string config_path;
    std::string config_text;
    std::vector<std::string> settings;  // from --set
    NamedTexts environment;
    /// One for each case and variant or library, in the config's order. A key is a digest of all that
    /// its rows depend on.
    std::vector<std::string> keys;
};

/// One variant or library in one case: a row for each output.
struct RowsRecord {
    std::string key;
    std::vector<Row> rows;
};

/// One line of JSON, with its newline.
std::string encode_record(const RunRecord& record);
std::string encode_record(const RowsRecord& record);

/// Nothing for a damaged line. Throws InputError at `position` for a format newer than this program's.
std::optional<std::variant<RunRecord, RowsRecord>> decode_record(std::string_view line,
                                                                 const SourcePosition& position);

}  // namespace flagsweep
