#include <fmt/core.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "results/journal/stored_fields.hpp"

namespace flagsweep {
namespace {

using Json = nlohmann::json;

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

template <typename Record>
std::string encode_as(const char* kind, const Record& record) {
    Json object = to_stored(record);
    object["format"] = journal_format;
    object["record"] = kind;
    // A compiler's message may quote bytes that are not UTF-8.
    std::string body = object.dump(-1, ' ', false, Json::error_handler_t::replace);
    body.pop_back();
    return body + seal_of(body) + '\n';
}

}  // namespace

std::string seal_of(std::string_view body) {
    return fmt::format(R"(,"checksum":"{}"}})", short_id('x', digest_of(body)));
}

std::string encode_record(const RunRecord& record) { return encode_as("run", record); }
std::string encode_record(const RowsRecord& record) { return encode_as("rows", record); }

}  // namespace flagsweep
