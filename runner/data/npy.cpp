#include "data/npy.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <map>
#include <utility>

#include "base/files.hpp"
#include "base/text.hpp"
#include "data/npz.hpp"
#include "data/shape_fit.hpp"

namespace flagsweep {
namespace {

static_assert(std::endian::native == std::endian::little, "CUDA hosts are little-endian");

constexpr std::size_t max_npy_header_bytes = 65535;
constexpr std::size_t max_npy_axes = 64;

const std::map<std::string_view, ElementType>& npy_types() {
    static const std::map<std::string_view, ElementType> types{
        {"f2", ElementType::f16},     {"f4", ElementType::f32}, {"f8", ElementType::f64},
        {"b1", ElementType::boolean}, {"i1", ElementType::i8},  {"i2", ElementType::i16},
        {"i4", ElementType::i32},     {"i8", ElementType::i64}, {"u1", ElementType::u8},
        {"u2", ElementType::u16},     {"u4", ElementType::u32}, {"u8", ElementType::u64},
    };
    return types;
}

/// The header is a Python dictionary of three known keys, in any order.
class NpyHeader {
public:
    NpyHeader(const DataFile& file, std::string_view text) : file_(file), text_(text) {}

    bool has_records() const { return value_of("descr").starts_with('['); }

    /// Finds the wanted field among `[('x', '<f4'), ('v', '<f4', (3,))]`, and gives its type.
    std::string find_field(BinaryLayout& layout, Shape& own_shape) const {
        if (file_.field.empty())
            throw data_file_error(file_, "holds records; give the buffer 'fields' in place of 'type'");
        std::string wanted;
        std::vector<std::string> names;
        std::string_view rest = value_of("descr").substr(1);
        for (; (rest = trim(rest)).starts_with('('); rest.remove_prefix(rest.starts_with(',') ? 1 : 0)) {
            const std::string_view name = take_quoted(rest);
            const std::string_view code = take_quoted(rest);
            const Shape shape = rest.starts_with(',') ? take_shape(rest = trim(rest.substr(1))) : Shape{};
            std::size_t bytes = 0;
            std::from_chars(code.begin() + std::min<std::size_t>(code.size(), 2), code.end(), bytes);
            if (!rest.starts_with(')') || bytes == 0 || code[1] == 'U')
                throw data_file_error(
                    file_, "holds records that are nested or have text; save the numbers as flat records");
            rest.remove_prefix(1);
            for (const std::size_t extent : shape)
                bytes = std::min(bytes, most_record_bytes) * std::min(extent, most_record_bytes);
            if (bytes > most_record_bytes) throw damaged("descr");
            if (name == file_.field) {
                wanted = code;
                own_shape = shape;
                layout.offset += layout.record_bytes;
                layout.field_bytes = bytes;
            }
            layout.record_bytes += bytes;
            if (!name.empty()) names.emplace_back(name);
        }
        if (wanted.empty())
            throw data_file_error(
                file_, fmt::format("has no field '{}'; it has {}", file_.field, fmt::join(names, ", ")));
        return wanted;
    }

    std::string_view type_code() const {
        const std::string_view value = value_of("descr");
        const std::size_t close = value.find(value.front(), 1);
        if ((value.front() != '\'' && value.front() != '"') || close == std::string_view::npos)
            throw damaged("descr");
        return value.substr(1, close - 1);
    }

    bool is_column_major() const {
        const std::string_view value = value_of("fortran_order");
        if (!value.starts_with("True") && !value.starts_with("False")) throw damaged("fortran_order");
        return value.starts_with("True");
    }

    Shape shape() const {
        std::string_view rest = value_of("shape");
        return take_shape(rest);
    }

private:
    static constexpr std::size_t most_record_bytes = std::size_t{1} << 30;

    /// After one character that opens or separates.
    std::string_view take_quoted(std::string_view& text) const {
        text = trim(text.substr(std::min<std::size_t>(text.size(), 1)));
        const std::size_t close = text.starts_with('\'') ? text.find('\'', 1) : std::string_view::npos;
        if (close == std::string_view::npos)
            throw data_file_error(
                file_, "holds records that are nested or have text; save the numbers as flat records");
        return std::exchange(text, text.substr(close + 1)).substr(1, close - 1);
    }

    Shape take_shape(std::string_view& text) const {
        if (!text.starts_with('(') || text.find(')') == std::string_view::npos) throw damaged("shape");
        std::string_view rest = trim(text.substr(1, text.find(')') - 1));
        text.remove_prefix(text.find(')') + 1);
        Shape extents;
        while (!rest.empty()) {
            const std::size_t comma = std::min(rest.find(','), rest.size());
            std::string_view digits = trim(rest.substr(0, comma));
            if (digits.ends_with('L')) digits.remove_suffix(1);  // Python 2
            const auto [end, error] = std::from_chars(digits.begin(), digits.end(), extents.emplace_back());
            if (error != std::errc() || end != digits.end() || extents.size() > max_npy_axes)
                throw damaged("shape");
            rest = trim(rest.substr(std::min(comma + 1, rest.size())));
        }
        return extents.empty() ? Shape{1} : extents;
    }

    InputError damaged(std::string_view key) const {
        return data_file_error(file_, fmt::format("has a damaged header: no valid '{}'", key));
    }

    /// The text from the value's start on; never empty.
    std::string_view value_of(std::string_view key) const {
        // A record's field may be named like a key, but only a key has a colon after it.
        std::size_t colon = text_.find(key);
        while (colon != std::string_view::npos &&
               !trim(text_.substr(std::min(colon + key.size() + 1, text_.size()))).starts_with(':'))
            colon = text_.find(key, colon + 1);
        colon = text_.find(':', colon);
        const std::string_view value = colon == std::string_view::npos ? "" : trim(text_.substr(colon + 1));
        if (value.empty()) throw damaged(key);
        return value;
    }

    const DataFile& file_;
    std::string_view text_;
};

/// NumPy has neither bf16 nor fp8, so their bits travel as unsigned integers or as raw bytes. ml_dtypes
/// writes
/// '<V2' for bf16, '<f1' for e5m2, and '<V1' for e4m3 and all its other types of one byte.
std::optional<ElementType> type_of_bits(const DataFile& file, std::string_view written,
                                        std::string_view code) {
    if (file.type == ElementType::bf16 || is_fp8(file.type)) {
        const std::size_t bytes = traits(file.type).bytes;
        if (code == fmt::format("i{}", bytes))
            throw data_file_error(file, fmt::format("holds int{0}, which could be numbers or {1} bits; save "
                                                    "numbers as float32 and bits as uint{0}",
                                                    8 * bytes, to_string(file.type)));
        if (written == "<V1" && file.type == ElementType::e5m2)
            throw data_file_error(file,
                                  "holds one of ml_dtypes' types other than float8_e5m2, such as e4m3; "
                                  "convert it with astype, or save e5m2 bits as uint8");
        if (code == fmt::format("u{}", bytes) || code == fmt::format("V{}", bytes)) return file.type;
    }
    if (code == "V1" && !traits(file.type).is_float && traits(file.type).bytes == 1) return file.type;
    if (code == "V1") return ElementType::e4m3;
    if (code == "f1") return ElementType::e5m2;
    return code == "V2" ? std::optional(ElementType::bf16) : std::nullopt;
}

void read_npy_type(const DataFile& file, std::string_view written, BinaryLayout& layout) {
    layout.is_swapped = written.starts_with('>');
    std::string_view code = written.substr(std::min(written.find_first_not_of("<>|="), written.size()));
    layout.is_complex = code == "c8" || code == "c16";
    if (layout.is_complex) code = code == "c8" ? "f4" : "f8";
    if (const auto type = type_of_bits(file, written, code)) {
        layout.type = *type;
        if (code == "V1" && *type != file.type)
            layout.note = "its elements are single bytes of no stated type, and were read as e4m3";
    } else if (code == "f16" && sizeof(long double) == 16) {
        layout.is_extended = true;
    } else if (const auto found = npy_types().find(code); found != npy_types().end()) {
        layout.type = found->second;
    } else {
        throw data_file_error(file, fmt::format("holds elements of type '{}', which are not numbers; "
                                                "convert them with astype before saving",
                                                written));
    }
}

void check_npy_size(const DataFile& file, const BinaryLayout& layout, std::size_t found) {
    std::size_t needed =
        layout.record_bytes > 0 ? layout.record_bytes : layout.element_bytes() * (layout.is_complex ? 2 : 1);
    for (const std::size_t extent : layout.shape)
        if (__builtin_mul_overflow(needed, extent, &needed))
            throw data_file_error(file, fmt::format("has the impossible shape {}", to_string(layout.shape)));
    if (found == needed) return;
    throw data_file_error(file, fmt::format("{}: shape {} needs {} of data, and it has {}",
                                            found < needed ? "is cut short" : "holds more than one array",
                                            to_string(layout.shape), count_of(needed, "byte"), found));
}

}  // namespace

BinaryLayout npy_layout(const DataFile& file) {
    BinaryLayout layout;
    if (is_npz(file.path)) layout.unpacked = std::make_shared<const MappedMemory>(unpack_npz_array(file));
    StoredBytes stored(file, layout);
    const auto take = [&](std::size_t count) {
        std::string bytes(count, '\0');
        if (!stored.read(std::as_writable_bytes(std::span(bytes))))
            throw data_file_error(file, "is cut short inside its header");
        return bytes;
    };
    if (take(npy_magic.size()) != npy_magic)
        throw data_file_error(file,
                              "does not begin as a .npy file does; write it with numpy.save, "
                              "or name raw bytes .bin");
    const int version = static_cast<unsigned char>(take(2).front());
    if (version < 1 || version > 3)
        throw data_file_error(file, fmt::format("is in .npy version {}; versions 1 to 3 are known", version));
    std::size_t length = 0;
    for (int shift = 0; const unsigned char byte : take(version == 1 ? 2 : 4)) {
        length |= std::size_t{byte} << shift;
        shift += 8;
    }
    if (length > max_npy_header_bytes)
        throw data_file_error(file, fmt::format("has a header of more than {} bytes", max_npy_header_bytes));
    const std::string text = take(length);
    const NpyHeader header(file, text);
    layout.offset = stored.position();
    Shape field_shape;
    read_npy_type(
        file, header.has_records() ? header.find_field(layout, field_shape) : std::string(header.type_code()),
        layout);
    layout.is_column_major = header.is_column_major();
    if (layout.is_column_major && !field_shape.empty())
        throw data_file_error(file, "has records in Fortran order; save them in C order");
    layout.shape = header.shape();
    check_npy_size(file, layout, stored.size() - stored.position());
    layout.shape.insert(layout.shape.end(), field_shape.begin(), field_shape.end());
    if (layout.is_complex) layout.shape.push_back(2);
    if (layout.is_extended) require_native_long_doubles(file, layout);
    return layout;
}

void write_npy(const std::filesystem::path& path, const Array& array) {
    const ElementType type = array.type() == ElementType::bf16 ? ElementType::u16
                             : is_fp8(array.type())            ? ElementType::u8
                                                               : array.type();
    const auto code = std::find_if(npy_types().begin(), npy_types().end(),
                                   [&](const auto& entry) { return entry.second == type; });
    std::string header = fmt::format("{{'descr': '{}{}', 'fortran_order': False, 'shape': ({}{}), }}",
                                     traits(type).bytes == 1 ? '|' : '<', code->first,
                                     fmt::join(array.shape(), ", "), array.shape().size() == 1 ? "," : "");
    // Padded so that the data starts at a multiple of 64 bytes.
    header.append(63 - (npy_magic.size() + 4 + header.size()) % 64, ' ') += '\n';
    std::string content(npy_magic);
    content += {1, 0, static_cast<char>(header.size() & 0xff), static_cast<char>(header.size() >> 8)};
    content += header;
    content.append(reinterpret_cast<const char*>(array.bytes().data()), array.bytes().size());
    replace_file(path, content);
}

}  // namespace flagsweep
