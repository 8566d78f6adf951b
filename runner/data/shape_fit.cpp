#include "data/shape_fit.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/text.hpp"

namespace flagsweep {
namespace {

std::set<std::size_t> axis_boundaries(const Shape& shape) {
    std::set<std::size_t> products{1};
    for (const std::size_t extent : shape) products.insert(*products.rbegin() * extent);
    return products;
}

}  // namespace

bool shapes_fit(const Shape& found, const Shape& wanted) {
    const auto a = axis_boundaries(found);
    const auto b = axis_boundaries(wanted);
    return element_count(found) == element_count(wanted) &&
           (std::includes(a.begin(), a.end(), b.begin(), b.end()) ||
            std::includes(b.begin(), b.end(), a.begin(), a.end()));
}

InputError data_file_error(const DataFile& file, std::string_view cause) {
    return {file.named_at,
            fmt::format("'{}{}' {}", file.path.string(), file.array ? ":" + *file.array : "", cause)};
}

Shape fitted_shape(const DataFile& file, const Shape& found, std::string_view remark) {
    if (element_count(found) == 0) throw data_file_error(file, "holds no numbers");
    if (!file.shape) return found;
    const Shape& wanted = *file.shape;
    if (shapes_fit(found, wanted)) return wanted;
    if (element_count(found) != element_count(wanted))
        throw data_file_error(file, fmt::format("holds {} in shape {}, but shape {} needs {}{}",
                                                count_of(element_count(found), "number"), to_string(found),
                                                to_string(wanted), element_count(wanted), remark));
    const bool is_transposed = shapes_fit({found.rbegin(), found.rend()}, wanted);
    throw data_file_error(file, fmt::format("has shape {}, not {}{}", to_string(found), to_string(wanted),
                                            is_transposed ? "; it looks transposed, and files are row-major "
                                                            "whatever the buffer's layout"
                                                          : remark));
}

}  // namespace flagsweep
