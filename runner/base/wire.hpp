#pragma once

#include <cstring>
#include <map>
#include <stdexcept>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>

#include "base/errors.hpp"

/// Values as bytes, between processes of one binary. Only the compile cache stores this form, and
/// it keeps the entries of each build apart.
namespace flagsweep::wire {

/// How many members a struct has. A wrong count does not compile, so no new member can be left behind.
template <typename T>
inline constexpr int member_count = 0;

template <typename T>
auto members(T& value) {
    constexpr int count = member_count<std::remove_const_t<T>>;
    // clang-format off
    if constexpr (count == 2) { auto& [a, b] = value; return std::tie(a, b); }
    else if constexpr (count == 1) { auto& [a] = value; return std::tie(a); }
    else if constexpr (count == 3) { auto& [a, b, c] = value; return std::tie(a, b, c); }
    else if constexpr (count == 4) { auto& [a, b, c, d] = value; return std::tie(a, b, c, d); }
    else if constexpr (count == 5) { auto& [a, b, c, d, e] = value; return std::tie(a, b, c, d, e); }
    else if constexpr (count == 6) { auto& [a, b, c, d, e, f] = value; return std::tie(a, b, c, d, e, f); }
    else if constexpr (count == 7) { auto& [a, b, c, d, e, f, g] = value; return std::tie(a, b, c, d, e, f, g); }
    else if constexpr (count == 8) { auto& [a, b, c, d, e, f, g, h] = value; return std::tie(a, b, c, d, e, f, g, h); }
    else if constexpr (count == 9) { auto& [a, b, c, d, e, f, g, h, i] = value; return std::tie(a, b, c, d, e, f, g, h, i); }
    else if constexpr (count == 10) { auto& [a, b, c, d, e, f, g, h, i, j] = value; return std::tie(a, b, c, d, e, f, g, h, i, j); }
    else { auto& [a, b, c, d, e, f, g, h, i, j, k] = value; return std::tie(a, b, c, d, e, f, g, h, i, j, k); }
    // clang-format on
}

template <typename A, typename B>
inline constexpr int member_count<std::pair<A, B>> = 2;

template <>
inline constexpr int member_count<SourcePosition> = 3;

template <typename T>
concept Optional = requires(T value) {
    value.has_value();
};

template <typename T>
concept Flat = std::is_trivially_copyable_v<T>;

template <typename T>
concept FlatSequence = !Flat<T> && Flat<typename T::value_type> && requires(T value) {
    value.data();
};

template <typename T>
void put(std::string& bytes, const T& value) {
    if constexpr (member_count<T> != 0) {
        std::apply([&](const auto&... member) { (put(bytes, member), ...); }, members(value));
    } else if constexpr (Flat<T>) {
        bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
    } else if constexpr (Optional<T>) {
        put(bytes, value.has_value());
        if (value) put(bytes, *value);
    } else if constexpr (FlatSequence<T>) {
        put(bytes, value.size());
        bytes.append(reinterpret_cast<const char*>(value.data()),
                     value.size() * sizeof(typename T::value_type));
    } else {
        put(bytes, value.size());
        for (const auto& item : value) put(bytes, item);
    }
}

template <typename... T>
std::string pack(const T&... values) {
    std::string bytes;
    (put(bytes, values), ...);
    return bytes;
}

class Reader {
public:
    explicit Reader(std::string bytes) : bytes_(std::move(bytes)) {}

    template <typename T>
    T get() {
        T value{};
        fill(value);
        return value;
    }

private:
    void copy(void* into, std::size_t size) {
        if (size > bytes_.size() - used_) throw std::logic_error("a message between processes ends early");
        if (size > 0) std::memcpy(into, bytes_.data() + used_, size);
        used_ += size;
    }

    template <typename K, typename V>
    void fill(std::map<K, V>& map) {
        for (auto left = get<std::size_t>(); left > 0; --left) map.insert(get<std::pair<K, V>>());
    }

    template <typename T>
    void fill(T& value) {
        if constexpr (member_count<T> != 0) {
            std::apply([&](auto&... member) { (this->fill(member), ...); }, members(value));
        } else if constexpr (Flat<T>) {
            copy(&value, sizeof value);
        } else if constexpr (Optional<T>) {
            if (get<bool>()) value = get<typename T::value_type>();
        } else if constexpr (FlatSequence<T>) {
            value.resize(get<std::size_t>());
            copy(value.data(), value.size() * sizeof(typename T::value_type));
        } else {
            value.resize(get<std::size_t>());
            for (auto& item : value) fill(item);
        }
    }

    std::string bytes_;
    std::size_t used_ = 0;
};

}  // namespace flagsweep::wire
