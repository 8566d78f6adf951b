#include "data/binary_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cfloat>
#include <cmath>
#include <cstring>

#include "base/parallel.hpp"
#include "base/text.hpp"
#include "data/elements.hpp"
#include "data/shape_fit.hpp"
#include "expr/expression.hpp"

namespace flagsweep {
namespace {

void read_payload(const DataFile& file, const BinaryLayout& layout, std::span<std::byte> into) {
    StoredBytes stored(file, layout);
    stored.skip(layout.offset);
    const std::size_t run = layout.record_bytes == 0 ? into.size() : layout.field_bytes;
    for (std::size_t done = 0; done < into.size(); done += run) {
        if (done > 0) stored.skip(layout.record_bytes - run);
        if (!stored.read(into.subspan(done, run)))
            throw data_file_error(file, "could not be read to its end");
    }
}

Shape indices_of(std::size_t flat, const Shape& shape) {
    Shape indices(shape.size());
    for (std::size_t axis = shape.size(); axis-- > 0; flat /= shape[axis]) indices[axis] = flat % shape[axis];
    return indices;
}

std::size_t stored_position(const BinaryLayout& layout, std::size_t flat) {
    if (!layout.is_column_major) return flat;
    const std::size_t parts = layout.is_complex ? 2 : 1;
    std::size_t rest = flat / parts;
    std::size_t position = 0;
    for (std::size_t axis = layout.shape.size() - (parts - 1); axis-- > 0; rest /= layout.shape[axis])
        position = position * layout.shape[axis] + rest % layout.shape[axis];
    return position * parts + flat % parts;
}

/// Calls visit(flat index, the element's bytes in this machine's order), on all threads.
template <typename Visit>
void for_each_stored(const DataFile& file, const BinaryLayout& layout, Visit visit) {
    const std::size_t count = element_count(layout.shape);
    const std::size_t bytes = layout.element_bytes();
    MappedMemory stored(count * bytes);
    read_payload(file, layout, stored.bytes());
    parallel_for(count, std::size_t{1} << 16, [&](std::size_t begin, std::size_t end) {
        for (std::size_t index = begin; index < end; ++index) {
            std::byte* element = stored.bytes().data() + stored_position(layout, index) * bytes;
            if (layout.is_swapped) std::reverse(element, element + bytes);
            visit(index, element);
        }
    });
}

long double stored_value(const BinaryLayout& layout, const std::byte* element) {
    if (!layout.is_extended) return load_element(layout.type, element);
    long double value = 0;
    std::memcpy(&value, element, sizeof value);
    return value;
}

bool always_converts(const BinaryLayout& layout, ElementType to) {
    return !layout.is_extended && (traits(to).is_float || !traits(layout.type).is_float) &&
           range_of(to).lowest <= range_of(layout.type).lowest &&
           range_of(to).highest >= range_of(layout.type).highest;
}

}  // namespace

StoredBytes::StoredBytes(const DataFile& file, const BinaryLayout& layout)
    : unpacked_(layout.unpacked),
      size_(unpacked_ ? unpacked_->bytes().size() : std::filesystem::file_size(file.path)) {
    if (!unpacked_) stream_.open(file.path, std::ios::binary);
}

void StoredBytes::skip(std::size_t count) {
    if (!unpacked_) stream_.ignore(static_cast<std::streamsize>(count));
    position_ = std::min(position_ + count, size_);
}

bool StoredBytes::read(std::span<std::byte> into) {
    if (into.size() > size_ - position_) return false;
    if (unpacked_)
        std::ranges::copy(unpacked_->bytes().subspan(position_, into.size()), into.begin());
    else if (!stream_.read(reinterpret_cast<char*>(into.data()), std::ssize(into)))
        return false;
    position_ += into.size();
    return true;
}

BinaryLayout raw_layout(const DataFile& file, bool is_reference) {
    const std::size_t size = std::filesystem::file_size(file.path);
    const ElementTraits& element = traits(file.type);
    if (!file.shape) {
        if (size % element.bytes == 0) return {.type = file.type, .shape = {size / element.bytes}};
        throw data_file_error(file, fmt::format("has {}, which is no whole number of {} elements",
                                                count_of(size, "byte"), element.name));
    }
    const std::size_t count = element_count(*file.shape);
    if (size == count * element.bytes) return {.type = file.type, .shape = {count}};
    const bool holds_doubles = element.is_float && size == count * sizeof(double);
    if (holds_doubles && is_reference) return {.type = ElementType::f64, .shape = {count}};
    throw data_file_error(file, fmt::format("has {}, but {} in shape {} needs {}{}", count_of(size, "byte"),
                                            element.name, to_string(*file.shape), count * element.bytes,
                                            holds_doubles ? "; was it written as f64?" : ""));
}

void require_native_long_doubles(const DataFile& file, const BinaryLayout& layout) {
    // x86 leaves the last six bytes to chance, so each element votes by where it has a likely exponent.
    std::atomic<std::int64_t> votes_for_x86{0};
    std::atomic<bool> fits_x86{true};
    for_each_stored(file, layout, [&](std::size_t /*index*/, const std::byte* element) {
        std::array<std::uint16_t, 8> words{};
        std::memcpy(words.data(), element, sizeof words);
        const auto is_likely = [](int word) {
            return std::abs((word & 0x7fff) - 0x3fff) < 1100 || (word & 0x7fff) == 0x7fff;
        };
        votes_for_x86 += static_cast<int>(is_likely(words[4])) - static_cast<int>(is_likely(words[7]));
        if (((words[4] & 0x7fff) != 0) != (words[3] >= 0x8000)) fits_x86 = false;  // the explicit leading bit
    });
    if (LDBL_MANT_DIG == 64 ? !fits_x86 || votes_for_x86 < 0 : fits_x86 && votes_for_x86 > 0)
        throw data_file_error(file,
                              "holds the long doubles of another kind of processor (x86 has 80 bits, ARM has "
                              "binary128); save them as float64, or a reference as text");
}

Shape check_binary(const DataFile& file, const BinaryLayout& layout) {
    if (always_converts(layout, file.type)) return fitted_shape(file, layout.shape);
    return read_binary(file, layout, Sharing::this_process).shape();
}

Array read_binary(const DataFile& file, const BinaryLayout& layout, Sharing sharing) {
    Array array(file.type, fitted_shape(file, layout.shape), sharing);
    const bool keeps_bits = layout.type == file.type && !layout.is_extended;
    if (keeps_bits && !layout.is_swapped && !layout.is_column_major) {
        read_payload(file, layout, array.bytes());
        return array;
    }
    const std::size_t bytes = traits(file.type).bytes;
    for_each_stored(file, layout, [&](std::size_t index, const std::byte* element) {
        std::byte* into = array.bytes().data() + index * bytes;
        if (keeps_bits) {
            std::memcpy(into, element, bytes);
        } else if (const long double value = stored_value(layout, element);
                   !store_element(file.type, value, into)) {
            throw data_file_error(file, fmt::format("holds {} at {}, which {}", to_string(Value(value)),
                                                    to_string(indices_of(index, layout.shape)),
                                                    misfit_cause(file.type, value)));
        }
    });
    return array;
}

TrueValues read_binary_truth(const DataFile& file, const BinaryLayout& layout) {
    const Shape shape = fitted_shape(file, layout.shape);
    const bool exceeds_double =
        layout.is_extended || (!traits(layout.type).is_float && layout.element_bytes() == 8);
    TrueValues truth{Array(ElementType::f64, shape),
                     exceeds_double ? Array(ElementType::f64, shape) : Array(),
                     fmt::format("file {} ({})", file.path.filename().string(),
                                 layout.is_extended ? "long double" : traits(layout.type).name)};
    const auto high = truth.high.as<double>();
    const auto low = truth.low.as<double>();
    for_each_stored(file, layout, [&](std::size_t index, const std::byte* element) {
        const long double value = stored_value(layout, element);
        high[index] = static_cast<double>(value);
        if (exceeds_double && std::isfinite(high[index]))
            low[index] = static_cast<double>(value - high[index]);
    });
    return truth;
}

}  // namespace flagsweep
