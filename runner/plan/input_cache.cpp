#include "plan/input_cache.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "data/generator.hpp"
#include "model/files.hpp"

namespace flagsweep {

bool InputCache::values_read(const Argument& argument, const std::string& name) {
    const auto [entry, is_new] = names_read_.try_emplace({&argument.name, name});
    if (is_new)
        entry->second =
            std::ranges::any_of(argument.values, [&](const Expression& value) { return value.reads(name); });
    return entry->second;
}

const InputCache::Listed& InputCache::listed(const Argument& argument, ElementType type, const Scope& scope) {
    Key key{&argument.name, traits(type).name};
    for (const auto& [name, value] : scope) {
        if (values_read(argument, name))
            key.second += fmt::format("\n{} {} {}", name, value.index(), to_string(value));
    }
    if (const auto found = lists_.find(key); found != lists_.end()) return found->second;
    const std::size_t size = traits(type).bytes;
    const auto encoded = std::make_shared<std::string>(argument.values.size() * size, '\0');
    const auto bytes = std::as_writable_bytes(std::span(*encoded));
    for (std::size_t index = 0; index < argument.values.size(); ++index)
        encode_scalar(argument.values[index], scope, type, bytes.subspan(index * size, size));
    return lists_[key] = {encoded, digest_of(*encoded)};
}

const InputCache::CheckedFile& InputCache::checked_file(const Text& name, ElementType type,
                                                        const std::optional<Shape>& shape,
                                                        bool is_reference) {
    const Key key{&name, fmt::format("{} {}", traits(type).name, shape ? to_string(*shape) : "")};
    if (const auto found = files_.find(key); found != files_.end()) return found->second;
    const DataFile file{config_.resolve(name.value), name.position, type, shape};
    Shape found;
    if (is_reference)
        check_true_values(file);
    else
        found = check_data_file(file);
    if (!digests_.contains(file.path)) digests_[file.path] = file_digest(file.path, file.named_at);
    return files_[key] = {std::make_shared<const PlannedFile>(PlannedFile{file, digests_[file.path]}), found};
}

const InputCache::CheckedFile& InputCache::input_file(const Text& name, ElementType type,
                                                      const std::optional<Shape>& shape) {
    return checked_file(name, type, shape, false);
}

std::shared_ptr<const PlannedFile> InputCache::reference_file(const Text& name, ElementType type,
                                                              const Shape& shape) {
    return checked_file(name, type, shape, true).file;
}

}  // namespace flagsweep
