#include "cases/toml/plan/struct_arrays.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "cases/toml/plan/contents.hpp"

namespace flagsweep {
namespace {

constexpr std::uint64_t largest_struct = 1 << 30;

bool is_raw(const std::optional<Text>& file) {
    return file && std::filesystem::path(file->value).extension() == ".bin";
}

/// The array's own `init` or `file` serves each field, which draws its numbers by its own name.
Contents packed_contents(const CaseSource& source, const Argument& argument,
                         const std::vector<DeclaredView>& views, Buffer& whole) {
    std::vector<std::pair<View, Contents>> parts;
    Digest identity = digest_of(to_string(whole.shape));
    for (const DeclaredView& view : views) {
        Buffer part{.name = view.name, .type = view.type, .shape = view.shape};
        plan_contents(source, argument.file || !argument.init.empty() ? argument : *view.argument, part,
                      view.field);
        if (whole.rounding.empty()) whole.rounding = part.rounding;
        identity = chain(chain(identity, part.initial.identity), std::to_string(view.offset));
        parts.emplace_back(view, std::move(part.initial));
    }
    return {identity, [parts = std::move(parts), type = whole.type, shape = whole.shape] {
                Array array(type, shape, Sharing::with_workers);
                for (const auto& [view, contents] : parts) {
                    const Array values = contents.make();
                    const std::size_t run_bytes = view.run * traits(view.type).bytes;
                    for (std::size_t record = 0; record * run_bytes < values.bytes().size(); ++record)
                        std::memcpy(&array.bytes()[view.offset + record * view.stride],
                                    &values.bytes()[record * run_bytes], run_bytes);
                }
                return array;
            }};
}

Shape records_in_file(const CaseSource& source, const Argument& argument, const DeclaredView& first) {
    if (is_raw(argument.file)) {
        const std::size_t bytes =
            element_count(source.inputs.input_file(*argument.file, ElementType::u8, std::nullopt).shape);
        return {std::max<std::size_t>(bytes / first.stride, 1)};
    }
    Shape records =
        source.inputs.input_file(*argument.file, first.type, std::nullopt, first.field, argument.name.value)
            .shape;
    records.resize(records.size() - std::min(records.size(), first.shape.size()));
    return records;
}

}  // namespace

std::size_t StructLayout::add(const Argument& field, std::size_t bytes, std::size_t alignment) {
    const std::size_t at =
        field.at ? whole_number_of(*field.at, scope_, fmt::format("'at' of '{}'", field.name.value), end_,
                                   largest_struct)
                 : (end_ + alignment - 1) / alignment * alignment;
    if (bytes > largest_struct)
        throw InputError(field.name.position, fmt::format("'{}' is too large for a field", field.name.value));
    end_ = at + bytes;
    alignment_ = std::max(alignment_, alignment);
    return at;
}

std::size_t StructLayout::size_of(const Argument& whole) const {
    return whole.size ? whole_number_of(*whole.size, scope_, fmt::format("'size' of '{}'", whole.name.value),
                                        end_, largest_struct)
                      : (end_ + alignment_ - 1) / alignment_ * alignment_;
}

std::vector<DeclaredView> plan_struct_array(const CaseSource& source, const Argument& argument,
                                            Buffer& buffer) {
    StructLayout layout(source.scope);
    std::vector<DeclaredView> views;
    std::size_t filled = 0;
    for (const Argument& member : argument.members) {
        const ValueType type = type_of(member, source.scope);
        const Shape own = member.shape.empty() && type.lanes > 1 ? Shape{type.lanes}
                                                                 : declared_shape(member, type, source.scope);
        const std::size_t bytes = element_count(own) * traits(type.element).bytes;
        views.push_back({{.name = member.name.value,
                          .type = type.element,
                          .shape = own,
                          .offset = layout.add(member, bytes, type.alignment),
                          .run = element_count(own)},
                         &member,
                         member.name.value.substr(argument.name.value.size() + 1)});
        filled += bytes;
    }
    const std::size_t size = layout.size_of(argument);
    for (DeclaredView& view : views) view.stride = size;
    const bool is_uniform =
        filled == size && std::ranges::count(views, views.front().type, &View::type) == std::ssize(views);
    buffer.type = is_uniform ? views.front().type : ElementType::u8;
    buffer.shape = argument.shape.empty() ? records_in_file(source, argument, views.front())
                                          : declared_shape(argument, {}, source.scope);
    for (DeclaredView& view : views)
        view.shape.insert(view.shape.begin(), buffer.shape.begin(), buffer.shape.end());
    buffer.shape.push_back(size / traits(buffer.type).bytes);
    buffer.layout.lanes = buffer.shape.back();
    require_possible_size(argument, buffer.shape, buffer.type);

    if (!is_input(argument.role) || argument.points_to) return views;
    const std::filesystem::path path = argument.file ? split_array_name(argument.file->value).first : "";
    const bool is_table = argument.file && path.extension() != ".npy" && !is_npz(path);
    if (is_table && !is_raw(argument.file))
        throw InputError(argument.file->position,
                         "an array of structs is read from a .bin file or a .npy file of records; or give "
                         "each field a 'file'");
    if (is_table)
        plan_contents(source, argument, buffer);
    else
        buffer.initial = packed_contents(source, argument, views, buffer);
    return views;
}

}  // namespace flagsweep
