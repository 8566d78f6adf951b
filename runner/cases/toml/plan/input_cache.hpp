#pragma once

#include <map>
#include <memory>
#include <string>
#include <utility>

#include "cases/toml/config/config.hpp"
#include "data/data_file.hpp"
#include "engine/case.hpp"

namespace flagsweep {

struct PlannedFile {
    DataFile file;
    Digest digest;  // of the content, and of which array is meant

    /// Rows are stored under the digest that the plan saw. Throws InputError.
    void require_unchanged() const;
};

/// Checks each data file and encodes each list of values once for all the cases that use it alike.
/// Its functions throw InputError.
class InputCache {
public:
    struct Listed {
        std::shared_ptr<const std::string> bytes;
        Digest digest;
        std::string rounding;  // as `describe_rounding` gives it
    };
    struct CheckedFile {
        std::shared_ptr<const PlannedFile> file;
        Shape shape;
    };

    /// What a file's reader leaves out is added to `notes`.
    InputCache(const Config& config, std::vector<std::string>& notes) : config_(config), notes_(notes) {}

    const Listed& listed(const Argument& argument, ElementType type, const Scope& scope);
    const CheckedFile& input_file(const Text& name, ElementType type, const std::optional<Shape>& shape,
                                  const std::string& field = "", const std::string& buffer = "");
    std::shared_ptr<const PlannedFile> reference_file(const Text& name, ElementType type, const Shape& shape,
                                                      const std::string& field,
                                                      const std::string& buffer = "");
    /// As `rounding_of`.
    const std::string& rounding(const PlannedFile& input);

private:
    /// A place in the config, and all that its result depends on.
    using Key = std::pair<const Text*, std::string>;

    bool values_read(const Argument& argument, const std::string& name);
    /// `file` lacks what `name` tells.
    const CheckedFile& checked_file(const Text& name, DataFile file, bool is_reference);

    const Config& config_;
    std::vector<std::string>& notes_;
    std::map<const PlannedFile*, std::string> roundings_;
    std::map<Key, bool> names_read_;
    std::map<Key, Listed> lists_;
    std::map<Key, CheckedFile> files_;
    std::map<std::filesystem::path, Digest> digests_;
};

}  // namespace flagsweep
