#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "base/errors.hpp"
#include "model/row.hpp"

namespace flagsweep {

/// Format 1 has no checksums.
inline constexpr int journal_format = 2;

struct CaseRecord {
    std::string name;
    /// Of all that its rows depend on, but for the environment: equal in every shard of one sweep.
    std::string inputs;
    std::size_t keys = 0;  // how many of the run's are this case's
    bool selected = true;  // false where --kernel left it out
};

/// Written when a run starts. The latest one says which rows the tables show.
struct RunRecord {
    std::string started;  // UTC, ISO 8601
    std::string config_path;
    std::string config_text;
    std::vector<std::string> settings;  // from --set
    NamedTexts environment;
    /// One for each case and variant or library, in the config's order. A key is a digest of all that
    /// its rows depend on, but for the program.
    std::vector<std::string> keys;
    std::vector<CaseRecord> cases;
    NamedTexts gates;   // kernel and label, of the rows whose missed tolerance fails the run
    std::string shard;  // "0/4"; empty for a whole sweep
    /// Under --fresh: rows on lines before this one are being measured again.
    std::optional<std::size_t> fresh_from_line;
    /// Keys whose earlier rows no longer count, as when their program has changed.
    std::vector<std::string> withdrawn;
    /// Path and digest of each header that only compiling revealed, such as one that a macro names.
    NamedTexts late_headers;
};

/// The keys of the cases that the run took on: those of its shard and of the kernels asked for.
std::vector<std::string> own_keys(const RunRecord& run);

/// One variant or library in one case: a row for each output.
struct RowsRecord {
    std::string key;
    std::vector<Row> rows;
    /// Where a row failed: the deadlines in force. Under others it is tried again.
    std::vector<double> timeouts_s;
    std::string program;  // what `ProgramIds` gave when the rows were measured
    std::string printed;  // by the kernel
};

/// One line of JSON, with its newline.
std::string encode_record(const RunRecord& record);
std::string encode_record(const RowsRecord& record);

/// What ends a line that starts with `body`: a field with its checksum, and the closing brace.
std::string seal_of(std::string_view body);

/// The key of an intact line that starts as encode_record's do, found without parsing it. Empty for any
/// other.
std::string_view key_at_start(std::string_view line);

/// The format that a line states, even if it is damaged elsewhere; 0 if it states none.
int stated_format(std::string_view line);

InputError newer_format_error(int format, const SourcePosition& position);

/// Nothing for a damaged line. Throws InputError at `position` for a format newer than this program's.
std::optional<std::variant<RunRecord, RowsRecord>> decode_record(std::string_view line,
                                                                 const SourcePosition& position);

}  // namespace flagsweep
