#include "data/data_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cstring>
#include <fstream>

#include "base/files.hpp"
#include "base/text.hpp"
#include "data/binary_file.hpp"
#include "data/csv/cache.hpp"
#include "data/npy.hpp"
#include "data/rounding.hpp"
#include "data/shape_fit.hpp"

namespace flagsweep {
namespace {

enum class DataFormat : std::uint8_t { npy, raw, text };

std::string in_lower_case(std::string text) {
    for (char& c : text) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
    return text;
}

/// Raw numbers could begin with anything, so only NumPy's long mark is held against a `.bin`.
void refuse_wrong_content(const DataFile& file, DataFormat format) {
    std::string start(8, '\0');
    std::ifstream(file.path, std::ios::binary).read(start.data(), static_cast<std::streamsize>(start.size()));
    if ((format != DataFormat::npy || is_npz(file.path)) && start.starts_with(npy_magic))
        throw data_file_error(file, "is a NumPy file; give it the ending .npy");
    if (format == DataFormat::raw || is_npz(file.path)) return;
    if (start.starts_with("PK\x03\x04") || start.starts_with("\xd0\xcf\x11\xe0"))
        throw data_file_error(file,
                              "is a workbook or an archive; save the one array as CSV or with numpy.save, or "
                              "give what numpy.savez wrote the ending .npz");
    if (start.starts_with("\x1f\x8b")) throw data_file_error(file, "is compressed; unpack it first");
}

DataFormat checked_format(const DataFile& file) {
    require_file(file.path, file.named_at);
    const std::string ending = in_lower_case(file.path.extension());
    const bool is_text = ending == ".csv" || ending == ".tsv" || ending == ".txt";
    if (!is_text && ending != ".npy" && ending != ".npz" && ending != ".bin")
        throw data_file_error(file,
                              "is of no known kind; data files end in .npy, .npz, .bin, .csv, .tsv or .txt");
    const std::uint64_t size = std::filesystem::file_size(file.path);
    if (size == 0) throw data_file_error(file, "is empty");
    if (size > host_memory_bytes())
        throw data_file_error(file, fmt::format("has {}, more than this machine's {} of memory",
                                                format_bytes(static_cast<double>(size)),
                                                format_bytes(static_cast<double>(host_memory_bytes()))));
    const DataFormat format = is_text            ? DataFormat::text
                              : ending == ".bin" ? DataFormat::raw
                                                 : DataFormat::npy;
    refuse_wrong_content(file, format);
    return format;
}

BinaryLayout layout_of(const DataFile& file, DataFormat format, bool is_reference) {
    return format == DataFormat::npy ? npy_layout(file) : raw_layout(file, is_reference);
}

CsvElements truth_elements(const DataFile& file) {
    return traits(file.type).bytes == 8 ? CsvElements::double_pairs : CsvElements::doubles;
}

TrueValues read_text_truth(const DataFile& file) {
    const bool needs_low = truth_elements(file) == CsvElements::double_pairs;
    const auto table = cached_csv(file, truth_elements(file));
    TrueValues truth{Array(ElementType::f64, table->shape),
                     needs_low ? Array(ElementType::f64, table->shape) : Array(),
                     fmt::format("file {} (text)", file.path.filename().string())};
    const std::byte* from = table->bytes.data();
    for (std::size_t at = 0; at < truth.high.bytes().size(); at += sizeof(double)) {
        std::memcpy(&truth.high.bytes()[at], from, sizeof(double));
        if (needs_low) std::memcpy(&truth.low.bytes()[at], from += sizeof(double), sizeof(double));
        from += sizeof(double);
    }
    return truth;
}

FileReading reading_of(const DataFile& file, Shape shape, const std::string& note) {
    return {std::move(shape), note.empty() ? "" : fmt::format("{}: {}", file.path.string(), note)};
}

FileReading check_text(const DataFile& file, CsvElements elements) {
    const auto table = cached_csv(file, elements);
    return reading_of(file, table->shape, table->note);
}

}  // namespace

bool is_npz(const std::filesystem::path& path) { return in_lower_case(path.extension()) == ".npz"; }

std::pair<std::string, std::optional<std::string>> split_array_name(const std::string& name) {
    constexpr std::string_view joint = ".npz:";
    const std::size_t at = in_lower_case(name).rfind(joint);
    if (at == std::string::npos) return {name, std::nullopt};
    return {name.substr(0, at + joint.size() - 1), name.substr(at + joint.size())};
}

FileReading check_data_file(const DataFile& file) {
    const DataFormat format = checked_format(file);
    if (format == DataFormat::text) return check_text(file, CsvElements::own_type);
    const BinaryLayout layout = layout_of(file, format, false);
    return reading_of(file, check_binary(file, layout), layout.note);
}

std::string rounding_of(const DataFile& file) {
    const DataFormat format = checked_format(file);
    const bool is_text = format == DataFormat::text;
    if (!traits(file.type).is_float || format == DataFormat::raw ||
        (is_text && file.type == ElementType::f64))
        return "";
    const BinaryLayout layout = is_text ? BinaryLayout{} : npy_layout(file);
    if (!is_text && !layout.is_extended && layout.type == file.type) return "";
    const std::string_view kind = is_text              ? "text"
                                  : layout.is_extended ? "long double"
                                                       : traits(layout.type).name;
    return describe_rounding(fmt::format("{}'s {}", file.path.filename().string(), kind),
                             read_true_values(file), file.type,
                             is_text ? Spelling::decimal : Spelling::binary);
}

Array read_data_file(const DataFile& file, Sharing sharing) {
    const DataFormat format = checked_format(file);
    if (format != DataFormat::text) return read_binary(file, layout_of(file, format, false), sharing);
    const auto table = cached_csv(file, CsvElements::own_type);
    Array array(file.type, table->shape, sharing);
    std::copy(table->bytes.begin(), table->bytes.end(), array.bytes().begin());
    return array;
}

FileReading check_true_values(const DataFile& file) {
    const DataFormat format = checked_format(file);
    if (format == DataFormat::text) return check_text(file, truth_elements(file));
    const BinaryLayout layout = layout_of(file, format, true);
    return reading_of(file, fitted_shape(file, layout.shape), layout.note);
}

TrueValues read_true_values(const DataFile& file) {
    const DataFormat format = checked_format(file);
    if (format == DataFormat::text) return read_text_truth(file);
    return read_binary_truth(file, layout_of(file, format, true));
}

}  // namespace flagsweep
