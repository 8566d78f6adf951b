#include "cases/toml/plan/input_cache.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/files.hpp"
#include "data/generator.hpp"
#include "data/npz.hpp"
#include "data/rounding.hpp"

namespace flagsweep {
namespace {

Digest with_array(const Digest& content, const DataFile& file) {
    return is_npz(file.path) ? chain(content, npz_array_name(file)) : content;
}

}  // namespace

void PlannedFile::require_unchanged() const {
    if (with_array(file_digest(file.path, file.named_at), file) != digest)
        throw InputError(file.named_at,
                         fmt::format("'{}' changed during the run; run again", file.path.string()));
}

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
    const bool may_round = traits(type).is_float && type != ElementType::f64;
    TrueValues given{Array(ElementType::f64, {may_round ? argument.values.size() : 0})};
    for (std::size_t index = 0; index < argument.values.size(); ++index) {
        encode_scalar(argument.values[index], scope, type, bytes.subspan(index * size, size));
        if (may_round)
            encode_scalar(argument.values[index], scope, ElementType::f64,
                          given.high.bytes().subspan(index * 8, 8));
    }
    return lists_[key] = {encoded, digest_of(*encoded),
                          describe_rounding("its listed values", given, type, Spelling::decimal)};
}

const InputCache::CheckedFile& InputCache::checked_file(const Text& name, DataFile file, bool is_reference) {
    const Key key{&name, fmt::format("{} {} {}", traits(file.type).name,
                                     file.shape ? to_string(*file.shape) : "", file.field)};
    if (const auto found = files_.find(key); found != files_.end()) return found->second;
    const auto [path, array] = split_array_name(name.value);
    file.path = config_.resolve(path);
    file.named_at = name.position;
    file.array = array;
    const auto [found, note] = is_reference ? check_true_values(file) : check_data_file(file);
    if (!note.empty()) notes_.push_back(note);
    if (!digests_.contains(file.path)) digests_[file.path] = file_digest(file.path, file.named_at);
    // A recording names each file after its digest. A file of the user's own may stand beside them.
    const std::string stem = file.path.stem();
    const std::string id = short_id('d', digests_[file.path]);
    if (config_.is_recording && stem != id && stem.size() == id.size() && stem.starts_with('d') &&
        stem.find_first_not_of("0123456789abcdef") == std::string::npos)
        throw InputError(name.position, fmt::format("'{}' is not as it was recorded; copy the recording "
                                                    "again, or give an edited file a name of its own",
                                                    file.path.string()));
    return files_[key] = {
               std::make_shared<const PlannedFile>(PlannedFile{file, with_array(digests_[file.path], file)}),
               found};
}

const InputCache::CheckedFile& InputCache::input_file(const Text& name, ElementType type,
                                                      const std::optional<Shape>& shape,
                                                      const std::string& field, const std::string& buffer) {
    return checked_file(name, {.type = type, .shape = shape, .field = field, .buffer = buffer}, false);
}

std::shared_ptr<const PlannedFile> InputCache::reference_file(const Text& name, ElementType type,
                                                              const Shape& shape, const std::string& field,
                                                              const std::string& buffer) {
    return checked_file(name, {.type = type, .shape = shape, .field = field, .buffer = buffer}, true).file;
}

const std::string& InputCache::rounding(const PlannedFile& input) {
    if (!roundings_.contains(&input)) roundings_[&input] = rounding_of(input.file);
    return roundings_.at(&input);
}

}  // namespace flagsweep
