#pragma once

#include <map>
#include <memory>
#include <string>
#include <utility>

#include "plan/case.hpp"

namespace flagsweep {

/// Checks each data file and encodes each list of values once for all the cases that use it alike.
/// Its functions throw InputError.
class InputCache {
public:
    struct Listed {
        std::shared_ptr<const std::string> bytes;
        Digest digest;
    };
    struct CheckedFile {
        std::shared_ptr<const PlannedFile> file;
        Shape shape;
    };

    explicit InputCache(const Config& config) : config_(config) {}

    const Listed& listed(const Argument& argument, ElementType type, const Scope& scope);
    const CheckedFile& input_file(const Text& name, ElementType type, const std::optional<Shape>& shape);
    std::shared_ptr<const PlannedFile> reference_file(const Text& name, ElementType type, const Shape& shape);

private:
    /// A place in the config, and all that its result depends on.
    using Key = std::pair<const Text*, std::string>;

    bool values_read(const Argument& argument, const std::string& name);
    const CheckedFile& checked_file(const Text& name, ElementType type, const std::optional<Shape>& shape,
                                    bool is_reference);

    const Config& config_;
    std::map<Key, bool> names_read_;
    std::map<Key, Listed> lists_;
    std::map<Key, CheckedFile> files_;
    std::map<std::filesystem::path, Digest> digests_;
};

}  // namespace flagsweep
