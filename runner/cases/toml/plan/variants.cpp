#include "cases/toml/plan/variants.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/digest.hpp"
#include "base/text.hpp"
#include "toolchain/options.hpp"
#include "toolchain/words.hpp"

namespace flagsweep {
namespace {

using Options = std::vector<std::string>;

/// `--name=value` as {name, value}; a switch has the value "true".
std::pair<std::string, std::string> split_option(std::string_view option) {
    option.remove_prefix(std::min(option.find_first_not_of('-'), option.size()));
    const std::size_t equals = option.find('=');
    if (equals == std::string_view::npos) return {std::string(option), "true"};
    return {std::string(option.substr(0, equals)), std::string(option.substr(equals + 1))};
}

bool accumulates(std::string_view name) {
    return name == "define-macro" || name == "undefine-macro" || name == "include-path" ||
           name == "pre-include" ||
           is_one_of(name, "ptxas-options compiler-options cicc-options generate-code") ||
           name.starts_with("diag-");
}

void add_other_flag(NamedTexts& flags, const std::string& option) {
    auto flag = split_option(option);
    const auto earlier = std::ranges::find(flags, flag.first, &NamedTexts::value_type::first);
    if (earlier == flags.end())
        flags.push_back(std::move(flag));
    else
        earlier->second += " " + flag.second;
}

Variant make_variant(const Options& fixed, const Options& own) {
    Options all = fixed;
    for (const std::string& option : own) {
        const std::string name = split_option(option).first;
        if (!accumulates(name))
            std::erase_if(all,
                          [&](const std::string& earlier) { return split_option(earlier).first == name; });
        all.push_back(option);
    }
    Variant variant = with_flags({.options = all}, split_math_flags(all).flags);
    Options words = shortest_options(variant.flags);
    for (const std::string& option : split_math_flags(own).others) {
        std::string spelling = nvcc_spelling(option);
        const std::size_t dashes = spelling.find('-');  // after a shell's quote, if there is one
        words.push_back(spelling.erase(dashes, spelling.find_first_not_of('-', dashes) - dashes));
        add_other_flag(variant.other_flags, option);
    }
    variant.label = words.empty() ? "default" : fmt::to_string(fmt::join(words, " "));
    return variant;
}

Options translate_line(const Text& line, Compiler compiler, std::vector<std::string>& notes) {
    if (trim(line.value) == "default") return {};
    TranslatedOptions translated = translate_options(line.value, line.position, compiler);
    for (const std::string& note : translated.notes)
        notes.push_back(fmt::format("{}: {}", to_string(line.position), note));
    return std::move(translated.options);
}

/// One value of a `[flags]` key. `false` leaves out a switch, and "" any option.
Options translate_flag(const Axis& flag, const Text& value, Compiler compiler,
                       std::vector<std::string>& notes) {
    const std::string name = split_option(flag.name.value).first;
    if (value.value.empty()) return {};
    if (value.value == "true" || value.value == "false") {
        try {
            Options as_switch = translate_line({"-" + name, flag.name.position}, compiler, notes);
            if (as_switch.empty() || as_switch[0].find('=') == std::string::npos)
                return value.value == "true" ? as_switch : Options{};
        } catch (const InputError&) {
            // Not a switch, so it takes its value below.
        }
    }
    const bool needs_quotes = value.value.find(' ') != std::string::npos;
    const std::string line = fmt::format("-{0}={2}{1}{2}", name, value.value, needs_quotes ? "\"" : "");
    return translate_line({line, flag.name.position}, compiler, notes);
}

void for_each_flag_combination(const std::vector<Axis>& flags, Compiler compiler,
                               std::vector<std::string>& notes,
                               const std::function<void(const Options&)>& visit) {
    std::vector<std::vector<Options>> translated;
    std::size_t count = 1;
    for (const Axis& flag : flags) {
        auto& values = translated.emplace_back();
        for (const Text& value : flag.values) values.push_back(translate_flag(flag, value, compiler, notes));
        count *= values.size();
    }
    for (std::size_t index = 0; index < count; ++index) {
        // The first flag varies fastest, so that variants one flag from the baseline come early.
        Options options;
        for (std::size_t rest = index; const std::vector<Options>& values : translated) {
            std::ranges::copy(values[rest % values.size()], std::back_inserter(options));
            rest /= values.size();
        }
        visit(options);
    }
}

VariantChoice all_math_flags() {
    VariantChoice choice;
    for (const MathFlag& flag : math_flags) {
        const bool usual = MathFlags{}.*flag.member;
        choice.flags.push_back(
            {{std::string(flag.option)}, {{fmt::to_string(usual)}, {fmt::to_string(!usual)}}});
    }
    return choice;
}

/// nvcc would add these to each command. Among the options, they show in the rows and in the cache's keys.
Options options_in_variable(const char* name, const KernelConfig& kernel, std::vector<std::string>& notes) {
    const char* value = std::getenv(name);
    if (kernel.compiler != Compiler::nvcc || value == nullptr || trim(value).empty()) return {};
    notes.push_back(fmt::format("{} adds '{}' to every variant that nvcc builds", name, trim(value)));
    return translate_line({value, {name}}, kernel.compiler, notes);
}

}  // namespace

Options fixed_options(const KernelConfig& kernel, std::vector<std::string>& notes) {
    // Joined, since a list may part an option from its value: ["-I", "include"].
    Text line{.position = kernel.options.empty() ? SourcePosition() : kernel.options.front().position};
    for (const Text& option : kernel.options) line.value += option.value + " ";
    Options options = options_in_variable("NVCC_PREPEND_FLAGS", kernel, notes);
    std::ranges::move(translate_line(line, kernel.compiler, notes), std::back_inserter(options));
    std::ranges::move(options_in_variable("NVCC_APPEND_FLAGS", kernel, notes), std::back_inserter(options));
    return options;
}

Variant variant_of(const KernelConfig& kernel, const Text& line, std::vector<std::string>& notes) {
    return make_variant(fixed_options(kernel, notes), translate_line(line, kernel.compiler, notes));
}

const VariantChoice& variant_choice(const Config& config, const KernelConfig& kernel) {
    static const VariantChoice usual = all_math_flags();
    return kernel.variants ? *kernel.variants : config.variants ? *config.variants : usual;
}

std::vector<Variant> expand_variants(const Config& config, const KernelConfig& kernel,
                                     std::vector<std::string>& notes) {
    const VariantChoice& choice = variant_choice(config, kernel);
    const Options fixed = fixed_options(kernel, notes);
    std::vector<Variant> variants;
    std::set<Digest> labels;
    const auto add_if_new = [&](const Options& options) {
        Variant variant = make_variant(fixed, options);
        const bool is_new = labels.insert(digest_of(variant.label)).second;
        if (is_new) variants.push_back(std::move(variant));
        return is_new;
    };
    if (choice.lines.empty()) for_each_flag_combination(choice.flags, kernel.compiler, notes, add_if_new);
    for (const Text& line : choice.lines) {
        const Options options = translate_line(line, kernel.compiler, notes);
        if (!add_if_new(options))
            notes.push_back(fmt::format("{}: \"{}\" is the variant '{}' again, and runs once",
                                        to_string(line.position), line.value,
                                        make_variant(fixed, options).label));
    }
    return variants;
}

std::string label_of(const Text& options, const Options& fixed, Compiler compiler) {
    std::vector<std::string> notes;
    return make_variant(fixed, translate_line(options, compiler, notes)).label;
}

}  // namespace flagsweep
