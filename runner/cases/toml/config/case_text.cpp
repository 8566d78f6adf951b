#include "cases/toml/config/case_text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/text.hpp"
#include "cases/toml/config/table_reader.hpp"
#include "cases/toml/config/toml_text.hpp"
#include "model/row.hpp"

namespace flagsweep {
namespace {

/// A TOML value that can be edited, and that keeps its keys in the user's order, as toml++ does not.
struct Written {
    enum class Kind : std::uint8_t { literal, text, list, table };

    Kind kind = Kind::literal;
    std::string text;
    std::string key;  // in a table
    std::vector<Written> parts;

    Written* find(std::string_view wanted) {
        const auto found = std::ranges::find(parts, wanted, &Written::key);
        return found == parts.end() ? nullptr : &*found;
    }
    void erase(std::initializer_list<std::string_view> keys) {
        std::erase_if(parts, [&](const Written& part) { return std::ranges::count(keys, part.key) > 0; });
    }
    void set(const std::string& wanted, Written value) {
        value.key = wanted;
        Written* old = find(wanted);
        (old != nullptr ? *old : parts.emplace_back()) = std::move(value);
    }
    /// What stands under a key that takes one value or a list of them.
    std::span<Written> each(std::string_view wanted) {
        Written* found = find(wanted);
        if (found == nullptr) return {};
        return found->kind == Kind::list ? std::span(found->parts) : std::span(found, 1);
    }
};

Written written_as(const Field& field) {
    if (!field.is_list() && !field.is_table())
        return {field.is_text() ? Written::Kind::text : Written::Kind::literal, field.spelling().value,
                field.key().value};
    Written whole{field.is_list() ? Written::Kind::list : Written::Kind::table, "", field.key().value};
    const std::vector<Field> parts = field.is_list() ? field.items() : field.table().fields();
    for (const Field& part : parts) whole.parts.push_back(written_as(part));
    return whole;
}

Written written_text(const std::string& text) { return {Written::Kind::text, text}; }

Written written_number(const std::string& text) {
    const std::string digits = text.substr(text.starts_with('-') ? 1 : 0);
    const bool is_small_integer = !digits.empty() && digits.size() < 18 &&
                                  (text == "0" || digits[0] != '0') &&
                                  digits.find_first_not_of("0123456789") == std::string::npos;
    return {is_small_integer ? Written::Kind::literal : Written::Kind::text, text};
}

Written written_list(const std::vector<std::string>& texts, Written (*item)(const std::string&)) {
    Written list{Written::Kind::list};
    std::ranges::transform(texts, std::back_inserter(list.parts), item);
    return list;
}

std::string line_of_key(const Written& value, bool one_line);

std::string toml_of(const Written& value, bool one_line) {
    if (value.kind == Written::Kind::literal) return value.text;
    if (value.kind == Written::Kind::text) return toml_string(value.text);
    const bool is_table = value.kind == Written::Kind::table;
    std::vector<std::string> parts;
    parts.reserve(value.parts.size());
    for (const Written& part : value.parts)
        parts.push_back(is_table ? line_of_key(part, true) : toml_of(part, true));
    if (is_table) return fmt::format("{{ {} }}", fmt::join(parts, ", "));
    if (one_line || parts.empty() || value.parts.front().kind != Written::Kind::table)
        return fmt::format("[{}]", fmt::join(parts, ", "));
    return fmt::format("[\n  {},\n]", fmt::join(parts, ",\n  "));
}

std::string line_of_key(const Written& value, bool one_line) {
    return (is_identifier(value.key) ? value.key : toml_string(value.key)) + " = " + toml_of(value, one_line);
}

class CaseWriter {
public:
    CaseWriter(const Config& config, const CaseEdits& edits, const KernelConfig& kernel)
        : config_(config), edits_(edits) {
        for (const ReferenceConfig& reference : kernel.references)
            (reference.form == ReferenceConfig::Form::file ? unjudged_ : judged_)
                .insert(reference.output.value);
    }

    void edit_kernel(Written& kernel) const {
        kernel.erase({"cases", "where", "flags", "variants", "compiler", "recorded_fault"});
        set_axes(kernel, "params", edits_.params);
        set_axes(kernel, "defines", edits_.defines);
        for (const char* key : {"source", "include_dirs", "made_from", "study_ptx"}) anchor(kernel, key);
        for (Written& launch : kernel.each("launch")) anchor(launch, "source");
        for (Written& argument : kernel.each("args")) edit_argument(argument, "");
        if (unjudged_.empty()) return;
        Written kept{Written::Kind::list};
        for (Written& reference : kernel.each("reference"))
            if (reference.find("file") == nullptr) kept.parts.push_back(reference);
        kernel.set("reference", kept);
        if (!kept.parts.empty()) return;
        kernel.erase({"reference"});
        drop_limits_on_error(kernel);
    }

private:
    static void set_axes(Written& kernel, const std::string& key, const NamedTexts& axes) {
        if (axes.empty()) return;
        Written table{Written::Kind::table};
        for (const auto& [name, value] : axes) table.set(name, written_number(value));
        kernel.set(key, std::move(table));
    }

    static void drop_limits_on_error(Written& owner) {
        Written* tolerance = owner.find("tolerance");
        if (tolerance == nullptr) return;
        for (const std::string& column : error_columns()) tolerance->erase({column});
    }

    void anchor(Written& path) const {
        for (Written& part : path.parts) anchor(part);
        if (path.kind == Written::Kind::text)
            path.text = std::filesystem::weakly_canonical(
                            std::filesystem::absolute(config_.resolve(path.text)).parent_path()) /
                        config_.resolve(path.text).filename();
    }
    void anchor(Written& owner, std::string_view key) const {
        if (Written* path = owner.find(key)) anchor(*path);
    }

    void edit_argument(Written& argument, const std::string& array) const {
        // A bare pointer has no contents, and may have the name of the buffer that it points to.
        if (argument.find("points_to") != nullptr && argument.find("shape") == nullptr) return;
        const std::string name = array + argument.find("name")->text;
        const bool is_array =
            std::ranges::any_of(std::array{"shape", "file", "points_to"},
                                [&](const char* key) { return argument.find(key) != nullptr; });
        argument.erase({"recorded"});
        anchor(argument, "file");
        anchor(argument, "source");
        const bool loses_reference = std::ranges::any_of(unjudged_, [&](const std::string& output) {
            return output == name || output.starts_with(name + '.');
        });
        // `promote` and `shadow` are the references that name no output.
        if (loses_reference && !judged_.contains("")) drop_limits_on_error(argument);
        if (const auto edit = edits_.arguments.find(name); edit != edits_.arguments.end())
            apply(edit->second, argument);
        for (Written& field : argument.each("fields")) {
            edit_argument(field, is_array ? name + '.' : "");
            if (is_array && field.find("file") != nullptr) argument.erase({"init", "file"});
        }
    }

    static void apply(const ArgumentEdit& edit, Written& argument) {
        if (!edit.init.empty()) argument.set("init", written_text(edit.init));
        if (!edit.shape.empty() && argument.find("shape") == nullptr) {
            Written shape{Written::Kind::list};
            for (const std::size_t size : edit.shape)
                shape.parts.push_back(written_number(std::to_string(size)));
            argument.set("shape", std::move(shape));
        }
        if (!edit.file.empty()) {
            argument.erase({"init", "values"});
            argument.set("file", written_text(edit.file));
        }
        if (!edit.value.empty())
            argument.set("value", edit.value.size() == 1 ? written_number(edit.value.front())
                                                         : written_list(edit.value, written_number));
        if (!edit.range.empty()) argument.set("range", written_list(edit.range, written_number));
    }

    const Config& config_;
    const CaseEdits& edits_;
    std::set<std::string> judged_;
    std::set<std::string> unjudged_;  // the outputs whose reference was a file
};

}  // namespace

std::string case_text(const Config& config, const CaseEdits& edits) {
    const toml::table document = toml::parse(config.text);
    Written top = written_as(Field(document, {}));
    const KernelConfig& chosen = *std::ranges::find(config.kernels, edits.kernel,
                                                    [](const KernelConfig& each) { return each.name.value; });
    Written kernel = top.each("kernel")[&chosen - config.kernels.data()];
    CaseWriter(config, edits, chosen).edit_kernel(kernel);
    top.erase({"kernel", "recording", "gate", "flags", "compiler"});
    top.set("variants", written_list(edits.variants, written_text));
    if (chosen.compiler == Compiler::nvcc) top.set("compiler", written_text("nvcc"));
    std::string text;
    for (const Written& key : top.parts) text += line_of_key(key, false) + '\n';
    text += "\n[[kernel]]\n";
    for (const Written& key : kernel.parts) text += line_of_key(key, false) + '\n';
    return text;
}

}  // namespace flagsweep
