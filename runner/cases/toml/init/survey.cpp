#include "cases/toml/init/survey.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>

#include "base/activity.hpp"
#include "base/text.hpp"
#include "cases/toml/init/guesses.hpp"
#include "cases/toml/init/inquiry.hpp"
#include "toolchain/source/entries.hpp"
#include "toolchain/source/selection.hpp"

namespace flagsweep {
namespace {

/// Calls `attempt` until it stops failing for want of a macro, adding each one to the request.
template <typename Attempt>
void supply_macros(CompileRequest& request, const Attempt& attempt) {
    constexpr std::size_t most_macros = 32;
    for (;;) {
        try {
            return attempt();
        } catch (const VariantFailure& failure) {
            const std::string name = missing_macro(request, failure.what());
            if (name.empty() || request.defines.size() == most_macros) throw;
            const Unit unit = preprocess(request);
            const auto use = std::find(unit.tokens.begin(), unit.tokens.end(), name);
            if (unit.macros.is_defined(name) ||
                (use != unit.tokens.end() && token_at({use, unit.tokens.end()}, 1) == "("))
                throw;
            request.defines.emplace_back(name, guess_macro_value(name, unit.tokens));
        }
    }
}

std::string with_arguments(const std::string& name, const NamedValues& values, bool by_name) {
    std::vector<std::string> arguments;
    for (const auto& [parameter, value] : values) arguments.push_back(by_name ? parameter : value);
    return values.empty() ? name : fmt::format("{}<{}>", name, join(arguments, ", "));
}

int dimensions_used(TokenSpan tokens, std::string_view variable) {
    int dimensions = 1;
    for (std::size_t i = 0; i + 2 < tokens.size(); ++i)
        if (tokens[i] == variable && is_one_of(tokens[i + 2].text, "y z"))
            dimensions = std::max(dimensions, tokens[i + 2] == "y" ? 2 : 3);
    return dimensions;
}

/// Whether some statement uses `blockIdx` without `threadIdx`.
bool gives_block_its_own_index(TokenSpan code) {
    for (auto start = code.begin(); start != code.end();) {
        const auto end = std::find(start + 1, code.end(), ";");
        if (mentions({start, end}, "blockIdx") && !mentions({start, end}, "threadIdx")) return true;
        start = end;
    }
    return false;
}

NamedValues template_values_for(const Unit& unit, const Declaration& kernel, const std::string& entry,
                                bool values_from_uses) {
    const bool is_complete = entry.find_first_of("<(") != std::string::npos || entry.starts_with("_Z");
    return is_complete ? NamedValues() : guess_template_values(unit, kernel, values_from_uses);
}

/// A kernel whose promotion is still to be tried.
struct PromotionTrial {
    std::size_t outcome = 0;
    CompileRequest request;
    bool can_join_others = false;
    NameSet lines;  // of its code, as messages name them
};

class Surveyor {
public:
    Surveyor(Inquiry& inquiry, const SourceSnapshot& source, std::string entry, std::string scalar_type)
        : inquiry_(inquiry),
          request_{.source = source},
          entry_(std::move(entry)),
          scalar_type_(std::move(scalar_type)) {}

    KernelSurvey survey() {
        try {
            supply_macros(request_, [&] { compile_kernel(true); });
        } catch (const VariantFailure&) {
            if (survey_.template_values.empty()) throw;
            supply_macros(request_, [&] { compile_kernel(false); });
        }
        survey_.defines = request_.defines;
        SelectionRequest wanted;
        for (const auto& token : tokenize(request_.entries[0])) wanted.roots.insert(token.text);
        code_ = select_device_code(source_->unit, source_->outline, wanted);
        read_parameters();
        read_symbols(code_);
        read_geometry(code_.tokens);
        if (!scalar_type_.empty())
            survey_.promotion_obstacle =
                "It computes with " + scalar_type_ + ", which promotion to f64 cannot widen.";
        return survey_;
    }

    /// After `survey`.
    PromotionTrial promotion_trial(std::size_t outcome) const {
        PromotionTrial trial{outcome, request_,
                             !kernel_->body.empty() && std::ranges::none_of(types_, &CppType::is_f64_output)};
        for (const Token& token : code_.tokens) trial.lines.insert(to_string(source_->unit.position(token)));
        return trial;
    }

private:
    void compile_kernel(bool values_from_uses) {
        source_ = &inquiry_.read(request_);
        kernel_ = &kernel_named(source_->unit, source_->outline, entry_);
        survey_.name = kernel_->name();

        survey_.template_values = template_values_for(source_->unit, *kernel_, entry_, values_from_uses);
        if (const auto index = dispatched_parameter(source_->unit, *kernel_);
            index && *index < survey_.template_values.size()) {
            survey_.dispatched_types = dispatched_types(source_->unit, *kernel_);
            if (!scalar_type_.empty()) survey_.template_values[*index].second = scalar_type_;
        }
        survey_.entry = with_arguments(entry_, survey_.template_values, true);
        request_.entries = {with_arguments(entry_, survey_.template_values, false)};
        types_ = inquiry_.parameters(request_);
    }

    void read_parameters() {
        const auto declared = split_list(kernel_->parameters.in(source_->unit.tokens));
        for (std::size_t i = 0; i < types_.size(); ++i) {
            const TokenSpan tokens = i < declared.size() ? declared[i] : TokenSpan();
            SurveyedValue value{.name = parameter_name(tokens), .type = types_[i]};
            if (value.name.empty()) value.name = fmt::format("arg{}", i + 1);
            for (const auto& [axis, spelling] : survey_.template_values)
                if (mentions(tokens, axis) && spelling == value.type.element_name) value.type_axis = axis;
            complete(value);
            survey_.parameters.push_back(std::move(value));
        }
    }

    /// Finds the role, and the fields of a struct.
    void complete(SurveyedValue& value, int depth = 0) const {
        if (!value.type.element_is_const)
            value.role = guess_role(value.name, kernel_->body.in(source_->unit.tokens));
        constexpr int deepest = 4;
        if (value.type.element() || value.type.element_bytes == 0 || depth == deepest) return;
        const auto names = field_names(value.type.element_name);
        std::vector<std::string> questions;
        questions.reserve(names.size());
        const std::string type = replace_all(value.type.element_name, "(anonymous namespace)::", "");
        for (const auto& name : names) questions.push_back(fmt::format("decltype({}::{})", type, name));
        try {
            const auto types = names.empty() ? std::vector<CppType>() : inquiry_.types(request_, questions);
            for (std::size_t i = 0; i < types.size(); ++i) {
                value.fields.push_back({.name = names[i], .type = types[i]});
                complete(value.fields.back(), depth + 1);
            }
        } catch (const VariantFailure&) {
            value.fields.clear();  // private fields, say: the config gives the struct as plain words
        }
    }

    std::vector<std::string> field_names(const std::string& type) const {
        const std::string name = split_at(type.substr(0, type.find('<')), ":").back();
        for (const auto& declaration : source_->outline.declarations) {
            if (declaration.members.empty() ||
                std::count(declaration.names.begin(), declaration.names.end(), name) == 0)
                continue;
            std::vector<std::string> names;
            for (const auto& member : declaration.members)
                if (member.kind == Declaration::Kind::variable && !member.has("static") &&
                    !member.has("friend"))
                    names.insert(names.end(), member.names.begin(), member.names.end());
            return declaration.has("union") ? std::vector<std::string>() : names;
        }
        return {};
    }

    /// The variables that the kernel uses, if the file gives them no value or the kernel writes them.
    void read_symbols(const Selection& code) {
        std::vector<std::string> questions;
        Tokens bodies;
        for (const auto* declaration : code.declarations)
            std::ranges::copy(declaration->body.in(source_->unit.tokens), std::back_inserter(bodies));
        for (const auto* declaration : code.declarations) {
            const TokenSpan tokens = declaration->range.in(source_->unit.tokens);
            if (!is_device_variable(*declaration) || declaration->has("__shared__") ||
                mentions(tokens, "template constexpr"))
                continue;
            for (const auto& name : declaration->names) {
                const Role role = declaration->has("__constant__") || declaration->has("const")
                                      ? Role::in
                                      : guess_role(name, bodies);
                if (role == Role::in && mentions(tokens, "= {")) continue;
                survey_.symbols.push_back({.name = declaration->scope + name, .role = role});
                questions.push_back(fmt::format("decltype({}{})", declaration->scope, name));
            }
        }
        if (questions.empty()) return;
        const auto types = inquiry_.types(request_, questions);
        for (std::size_t i = 0; i < types.size(); ++i) {
            survey_.symbols[i].type = types[i];
            const Role role = survey_.symbols[i].role;
            complete(survey_.symbols[i]);
            survey_.symbols[i].role = role;
        }
        std::erase_if(survey_.symbols, [](const SurveyedValue& symbol) { return symbol.type.is_pointer; });
    }

    void read_geometry(TokenSpan code) {
        survey_.site = find_launch_site(source_->unit.tokens, kernel_->name());
        for (std::size_t i = 0; i < std::min(survey_.site.arguments.size(), survey_.parameters.size()); ++i)
            survey_.parameters[i].literal = survey_.site.arguments[i];
        survey_.block_dimensions = dimensions_used(code, "threadIdx");
        survey_.grid_dimensions = dimensions_used(code, "blockIdx");
        survey_.is_flat =
            survey_.block_dimensions == 1 && survey_.grid_dimensions == 1 && !gives_block_its_own_index(code);
        for (std::size_t i = 0; i + 3 < code.size(); ++i) {
            if (code[i] == "extern" && mentions(code.subspan(i + 1, 3), "__shared__"))
                survey_.has_dynamic_shared = true;
            if (code[i] == "__launch_bounds__" && is_one_of(code[i + 3].text, ", )"))
                survey_.most_threads = std::atoi(code[i + 2].text.c_str());
        }
    }

    Inquiry& inquiry_;
    CompileRequest request_;
    std::string entry_;
    std::string scalar_type_;
    const OutlinedUnit* source_ = nullptr;
    Selection code_;
    const Declaration* kernel_ = nullptr;
    std::vector<CppType> types_;
    KernelSurvey survey_;
};

/// Each in the form that `entry` takes, templates without their arguments.
std::vector<std::string> list_kernels(const OutlinedUnit& source) {
    const auto kernels = kernels_of(source.outline);
    std::vector<std::string> entries;
    for (const auto* kernel : kernels) {
        const auto same_name = [&](const Declaration* other) {
            return other->scope == kernel->scope && other->name() == kernel->name();
        };
        std::string entry = kernel->scope + kernel->name();
        if (std::count_if(kernels.begin(), kernels.end(), same_name) > 1 && !kernel->template_parameters)
            entry += "(" + spelling_of(kernel->parameters.in(source.unit.tokens)) + ")";
        if (std::count(entries.begin(), entries.end(), entry) == 0) entries.push_back(entry);
    }
    return entries;
}

/// Lists the kernels, and asks in one compilation what each one's survey will ask first.
std::vector<std::string> prepare_for_all(Inquiry& inquiry, const SourceSnapshot& snapshot) {
    CompileRequest request{.source = snapshot};
    supply_macros(request, [&] { inquiry.read(request); });
    const OutlinedUnit& source = inquiry.read(request);
    std::vector<std::string> entries = list_kernels(source);
    if (entries.size() < 2) return entries;
    const Activity reading("reading the types of " + count_of(entries.size(), "kernel"));
    for (const std::string& entry : entries) {
        try {
            const Declaration& kernel = kernel_named(source.unit, source.outline, entry);
            request.entries.push_back(
                with_arguments(entry, template_values_for(source.unit, kernel, entry, true), false));
        } catch (const VariantFailure&) {
            continue;  // its own survey says why
        }
    }
    if (!request.entries.empty()) inquiry.expect(request);
    return entries;
}

/// Drops the trials that succeed in one compilation. The first obstacle sets aside the kernels that have its
/// line, and the rest try again.
void pass_together(Inquiry& inquiry, std::vector<PromotionTrial>& trials) {
    const auto first = std::ranges::find_if(trials, &PromotionTrial::can_join_others);
    if (first == trials.end()) return;
    CompileRequest request = first->request;
    for (PromotionTrial& trial : trials) trial.can_join_others &= trial.request.defines == request.defines;
    // Where many fail, compiling each alone is quicker.
    constexpr int most_rounds = 4;
    for (int round = 0; round < most_rounds; ++round) {
        request.entries.clear();
        for (const PromotionTrial& trial : trials)
            if (trial.can_join_others) request.entries.push_back(trial.request.entries.front());
        if (request.entries.size() < 2) return;
        const Activity trying(fmt::format("trying {} kernels in f64", request.entries.size()));
        const std::string obstacle = inquiry.joint_promotion_obstacle(request);
        if (obstacle.empty()) {
            std::erase_if(trials, [](const PromotionTrial& trial) { return trial.can_join_others; });
            return;
        }
        const std::string line = obstacle.substr(0, obstacle.find(": "));
        bool has_suspect = false;
        for (PromotionTrial& trial : trials)
            if (trial.lines.contains(line)) has_suspect |= std::exchange(trial.can_join_others, false);
        if (!has_suspect) return;
    }
}

}  // namespace

std::vector<SurveyOutcome> survey_kernels(const SourceSnapshot& source, const std::string& entry) {
    const Activity reading("reading the source");
    Inquiry inquiry;
    const std::vector<std::string> entries =
        entry.empty() ? prepare_for_all(inquiry, source) : std::vector{entry};
    std::vector<SurveyOutcome> outcomes;
    std::vector<PromotionTrial> trials;
    // Returns the further types to add the kernel with.
    const auto add = [&](const std::string& each, const std::string& type) -> std::vector<std::string> {
        try {
            Surveyor surveyor(inquiry, source, each, type);
            const KernelSurvey kernel = surveyor.survey();
            if (type.empty()) trials.push_back(surveyor.promotion_trial(outcomes.size()));
            outcomes.push_back({each, type, kernel});
            return kernel.dispatched_types;
        } catch (const VariantFailure& failure) {
            outcomes.push_back({each, type, failure});
            return {};
        }
    };
    for (std::size_t i = 0; i < entries.size(); ++i) {
        const Activity surveying(
            fmt::format("reading kernel {} of {}, {}", i + 1, entries.size(), entries[i]));
        for (const std::string& type : add(entries[i], "")) add(entries[i], type);
    }
    pass_together(inquiry, trials);
    for (const PromotionTrial& trial : trials) {
        auto& kernel = std::get<KernelSurvey>(outcomes[trial.outcome].result);
        const Activity trying(fmt::format("trying {} in f64", kernel.name));
        kernel.promotion_obstacle = inquiry.promotion_obstacle(trial.request);
    }
    return outcomes;
}

}  // namespace flagsweep
