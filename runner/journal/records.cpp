#include "journal/records.hpp"

#include <fmt/core.h>

#include <cmath>
#include <nlohmann/json.hpp>
#include <utility>

#include "model/shard.hpp"

namespace flagsweep {
namespace {

using Json = nlohmann::json;

/// The stored names. They are the format: add to them, and never rename one.
template <typename T, typename Visit>
void visit_stored_fields(T& value, Visit visit) {
    using Plain = std::remove_const_t<T>;
    if constexpr (std::is_same_v<Plain, MathFlags>) {
        for (const MathFlag& flag : math_flags) visit(flag.column.data(), value.*flag.member);
    } else if constexpr (std::is_same_v<Plain, WorstElement>) {
        visit("index", value.index);
        visit("value", value.value);
        visit("reference", value.reference);
    } else if constexpr (std::is_same_v<Plain, ErrorStatistics>) {
        visit("rel_l2_err", value.rel_l2_err);
        visit("max_abs_err", value.max_abs_err);
        visit("max_rel_err", value.max_rel_err);
        visit("max_ulp", value.max_ulp);
        visit("mean_ulp", value.mean_ulp);
        visit("worst", value.worst);
        visit("nonfinite_mismatches", value.nonfinite_mismatches);
        visit("beyond_element_tolerance", value.beyond_element_tolerance);
        visit("ulp_histogram", value.ulp_histogram);
    } else if constexpr (std::is_same_v<Plain, Difference>) {
        visit("count", value.count);
        visit("max_ulp", value.max_ulp);
        visit("worst", value.worst);
    } else if constexpr (std::is_same_v<Plain, Diagnosis>) {
        visit("cause", value.cause);
        visit("evidence", value.evidence);
        visit("advice", value.advice);
    } else if constexpr (std::is_same_v<Plain, Timing>) {
        visit("median_us", value.median_us);
        visit("noise", value.noise);
        visit("samples", value.samples);
    } else if constexpr (std::is_same_v<Plain, Speedup>) {
        visit("ratio", value.ratio);
        visit("low", value.low);
        visit("high", value.high);
    } else if constexpr (std::is_same_v<Plain, Conditions>) {
        visit("sm_clock_mhz", value.sm_clock_mhz);
        visit("memory_clock_mhz", value.memory_clock_mhz);
        visit("temperature_c", value.temperature_c);
        visit("throttled_by", value.throttled_by);
        visit("shared", value.shared);
    } else if constexpr (std::is_same_v<Plain, Resources>) {
        visit("registers", value.registers);
        visit("shared_bytes", value.shared_bytes);
        visit("local_bytes", value.local_bytes);
    } else if constexpr (std::is_same_v<Plain, Row>) {
        visit("kernel", value.kernel);
        visit("case", value.case_name);
        visit("output", value.output);
        visit("variant", value.variant);
        visit("flags", value.flags);
        visit("compile_with", value.compile_with);
        visit("backend", value.backend);
        visit("device", value.device);
        visit("status", value.status);
        visit("message", value.message);
        visit("code_id", value.code_id);
        visit("result_id", value.result_id);
        visit("deterministic", value.deterministic);
        visit("reference", value.reference);
        visit("error", value.error);
        visit("difference", value.difference);
        visit("timing", value.timing);
        visit("speedup", value.speedup);
        visit("conditions", value.conditions);
        visit("flops", value.flops);
        visit("bytes", value.bytes);
        visit("instructions", value.instructions);
        visit("measured_as", value.measured_as);
        visit("resources", value.resources);
        visit("axes", value.axes);
        visit("elements", value.elements);
        visit("has_tolerance", value.has_tolerance);
        visit("diagnoses", value.diagnoses);
        visit("operations", value.operations);
        visit("inputs", value.inputs);
        visit("subnormals", value.subnormals);
        visit("fault", value.fault);
    } else if constexpr (std::is_same_v<Plain, RowsRecord>) {
        visit("key", value.key);
        visit("rows", value.rows);
        visit("timeouts_s", value.timeouts_s);
    } else if constexpr (std::is_same_v<Plain, CaseRecord>) {
        visit("name", value.name);
        visit("inputs", value.inputs);
        visit("keys", value.keys);
        visit("selected", value.selected);
    } else {
        visit("started", value.started);
        visit("config_path", value.config_path);
        visit("config_text", value.config_text);
        visit("settings", value.settings);
        visit("environment", value.environment);
        visit("keys", value.keys);
        visit("cases", value.cases);
        visit("gates", value.gates);
        visit("shard", value.shard);
        visit("fresh_from_line", value.fresh_from_line);
    }
}

template <typename T>
concept NativeToJson =
    std::is_integral_v<T> || std::is_same_v<T, std::string> || std::is_same_v<T, std::vector<std::string>> ||
    std::is_same_v<T, NamedTexts> || std::is_same_v<T, decltype(Row::operations)>;

template <typename T>
Json to_stored(const T& value) {
    if constexpr (NativeToJson<T>) {
        return value;
    } else if constexpr (std::is_same_v<T, double>) {
        return std::isfinite(value) ? Json(value)
                                    : Json(fmt::format("{}", value));  // JSON has no such number
    } else if constexpr (std::is_enum_v<T>) {
        return to_string(value);
    } else if constexpr (requires { value.has_value(); }) {
        return value ? to_stored(*value) : Json();
    } else if constexpr (requires { value.begin(); }) {
        Json list = Json::array();
        for (const auto& item : value) list.push_back(to_stored(item));
        return list;
    } else {
        Json object = Json::object();
        visit_stored_fields(value, [&](const char* name, const auto& field) {
            if (Json stored = to_stored(field); !stored.is_null()) object[name] = std::move(stored);
        });
        return object;
    }
}

/// A field that the line lacks keeps its default.
template <typename T>
void from_stored(const Json& stored, T& value) {
    if constexpr (std::is_integral_v<T> && !std::is_same_v<T, bool>) {
        // Every stored integer is a count. The library would cast any other number to one.
        if (!stored.is_number_unsigned() || !std::in_range<T>(stored.get<std::uint64_t>()))
            throw std::range_error("not a count");
        stored.get_to(value);
    } else if constexpr (std::is_same_v<T, decltype(Row::operations)>) {
        for (const auto& [name, count] : stored.get_ref<const Json::object_t&>())
            from_stored(count, value[name]);
    } else if constexpr (NativeToJson<T>) {
        stored.get_to(value);
    } else if constexpr (std::is_same_v<T, double>) {
        value = stored.is_string() ? std::stod(stored.get<std::string>()) : stored.get<double>();
    } else if constexpr (std::is_same_v<T, Status>) {
        value = parse_status(stored.get<std::string>()).value();
    } else if constexpr (std::is_same_v<T, Fault>) {
        value = parse_fault(stored.get<std::string>()).value();
    } else if constexpr (requires { value.has_value(); }) {
        from_stored(stored, value.emplace());
    } else if constexpr (requires { value.begin(); }) {
        for (const Json& item : stored.get_ref<const Json::array_t&>())
            from_stored(item, value.emplace_back());
    } else {
        const auto& object = stored.get_ref<const Json::object_t&>();
        visit_stored_fields(value, [&](const char* name, auto& field) {
            if (const auto found = object.find(name); found != object.end())
                from_stored(found->second, field);
        });
    }
}

template <typename Record>
std::string encode_as(const char* kind, const Record& record) {
    Json object = to_stored(record);
    object["format"] = journal_format;
    object["record"] = kind;
    // A compiler's message may quote bytes that are not UTF-8.
    return object.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n';
}

template <typename Record>
Record decode_as(const Json& object) {
    Record record;
    from_stored(object, record);
    return record;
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

}  // namespace

std::vector<std::string> own_keys(const RunRecord& run) {
    if (run.cases.empty()) return run.keys;
    const Shard shard = parse_shard(run.shard).value_or(Shard{});
    std::vector<std::string> own;
    auto first = run.keys.begin();
    std::size_t dealt = 0;
    for (const CaseRecord& listed : run.cases) {
        const auto end = first + static_cast<std::ptrdiff_t>(listed.keys);
        if (listed.selected && shard.has(dealt++)) own.insert(own.end(), first, end);
        first = end;
    }
    return own;
}

std::string encode_record(const RunRecord& record) { return encode_as("run", record); }
std::string encode_record(const RowsRecord& record) { return encode_as("rows", record); }

std::string_view key_at_start(std::string_view line) {
    static const std::string start = fmt::format(R"({{"format":{},"key":")", journal_format);
    if (!line.starts_with(start)) return {};
    line.remove_prefix(start.size());
    const std::size_t end = line.find_first_of("\"\\");
    if (end == std::string_view::npos || !line.substr(end).starts_with(R"(","record":"rows",)")) return {};
    return line.substr(0, end);
}

std::optional<std::variant<RunRecord, RowsRecord>> decode_record(std::string_view line,
                                                                 const SourcePosition& position) {
    try {
        const Json object = Json::parse(line);
        if (const int format = decode_as<int>(object.at("format")); format > journal_format)
            throw InputError(
                position,
                fmt::format("the journal has format {}, and this flagsweep reads up to {}; use a newer one",
                            format, journal_format));
        if (object.at("record") == "run") return if_whole(decode_as<RunRecord>(object));
        if (object.at("record") == "rows") return if_whole(decode_as<RowsRecord>(object));
        return std::nullopt;
    } catch (const InputError&) {
        throw;
    } catch (const std::exception&) {
        return std::nullopt;
    }
}

}  // namespace flagsweep
