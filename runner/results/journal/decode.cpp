// simdjson reads a journal several times as fast as the library that writes it, and cannot write.

#include <fmt/core.h>
#include <simdjson.h>

#include <charconv>
#include <utility>

#include "base/text.hpp"
#include "results/journal/stored_fields.hpp"

namespace flagsweep {
namespace {

using Stored = simdjson::dom::element;

/// A field that the line lacks keeps its default. A value of the wrong kind throws.
template <typename T>
void from_stored(Stored stored, T& value) {
    if constexpr (std::is_same_v<T, bool>) {
        value = stored.get_bool();
    } else if constexpr (std::is_integral_v<T>) {
        const std::uint64_t count = stored.get_uint64();  // every stored integer is one
        if (!std::in_range<T>(count)) throw std::range_error("too large a count");
        value = static_cast<T>(count);
    } else if constexpr (std::is_same_v<T, std::string>) {
        value = stored.get_string().value();
    } else if constexpr (std::is_same_v<T, double>) {
        value = stored.is_string() ? std::stod(stored.get_c_str().value()) : stored.get_double().value();
    } else if constexpr (std::is_same_v<T, Status>) {
        value = parse_status(stored.get_string()).value();
    } else if constexpr (std::is_same_v<T, ElementType>) {
        value = parse_value_type(stored.get_string()).value().element;
    } else if constexpr (std::is_same_v<T, Fault>) {
        value = parse_fault(stored.get_string()).value();
    } else if constexpr (std::is_same_v<T, NamedTexts::value_type>) {
        from_stored(stored.at(0).value(), value.first);
        from_stored(stored.at(1).value(), value.second);
    } else if constexpr (std::is_same_v<T, decltype(Row::operations)>) {
        const simdjson::dom::object counts = stored;
        for (const auto& count : counts) from_stored(count.value, value[std::string(count.key)]);
    } else if constexpr (requires { value.has_value(); }) {
        from_stored(stored, value.emplace());
    } else if constexpr (requires { value.begin(); }) {
        const simdjson::dom::array items = stored;
        value.reserve(items.size());
        for (const Stored item : items) from_stored(item, value.emplace_back());
    } else {
        const simdjson::dom::object fields = stored;
        visit_stored_fields(value, [&](const char* name, auto& field) {
            if (Stored found; fields.at_key(name).get(found) == simdjson::SUCCESS) from_stored(found, field);
        });
    }
}

template <typename T>
T decode_as(Stored stored) {
    T value{};
    from_stored(stored, value);
    return value;
}

bool is_whole(const RowsRecord& record) { return !record.rows.empty(); }

bool is_whole(const RunRecord& record) {
    std::size_t left = record.keys.size();
    for (const CaseRecord& listed : record.cases) {
        if (listed.keys > left) return false;
        left -= listed.keys;
    }
    return record.cases.empty() || left == 0;
}

template <typename Record>
std::optional<std::variant<RunRecord, RowsRecord>> if_whole(Record record) {
    if (!is_whole(record)) return std::nullopt;
    return record;
}

bool is_sealed(std::string_view line) {
    static const std::size_t seal_bytes = seal_of("").size();
    line = trim(line);
    return line.size() > seal_bytes && line.ends_with(seal_of(line.substr(0, line.size() - seal_bytes)));
}

}  // namespace

int stated_format(std::string_view line) {
    constexpr std::string_view field = R"("format":)";
    int format = 0;
    if (const std::size_t at = line.find(field); at != std::string_view::npos)
        std::from_chars(line.begin() + at + field.size(), line.end(), format);
    return format;
}

InputError newer_format_error(int format, const SourcePosition& position) {
    return {position,
            fmt::format("the journal has format {}, and this flagsweep reads up to {}; use a newer one",
                        format, journal_format)};
}

std::string_view key_at_start(std::string_view line) {
    static const std::string start = fmt::format(R"({{"format":{},"key":")", journal_format);
    if (!line.starts_with(start) || !is_sealed(line)) return {};
    line.remove_prefix(start.size());
    const std::size_t end = line.find_first_of("\"\\");
    if (end == std::string_view::npos || line[end] != '"') return {};
    return line.substr(0, end);
}

std::optional<std::variant<RunRecord, RowsRecord>> decode_record(std::string_view line,
                                                                 const SourcePosition& position) {
    if (line.empty()) return std::nullopt;
    try {
        thread_local simdjson::dom::parser parser;
        const Stored object = parser.parse(line.data(), line.size());
        const int format = decode_as<int>(object["format"].value());
        // Either mark demands the checksum, so no single slip makes a line pass for an old or a newer one.
        const bool is_checked = format == journal_format || object["checksum"].error() == simdjson::SUCCESS;
        if (is_checked && !is_sealed(line)) return std::nullopt;
        if (format > journal_format) throw newer_format_error(format, position);
        const std::string_view kind = object["record"];
        if (kind == "run") return if_whole(decode_as<RunRecord>(object));
        if (kind == "rows") return if_whole(decode_as<RowsRecord>(object));
        return std::nullopt;
    } catch (const InputError&) {
        throw;
    } catch (const std::exception&) {
        return std::nullopt;
    }
}

}  // namespace flagsweep
