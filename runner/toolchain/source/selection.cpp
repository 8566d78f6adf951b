#include "toolchain/source/selection.hpp"

#include <algorithm>

#include "base/status.hpp"
#include "ptx/inspect.hpp"
#include "toolchain/source/headers.hpp"

namespace flagsweep {
namespace {

using DeclarationKind = Declaration::Kind;

bool is_annotated(const Declaration& declaration) {
    return std::any_of(
        declaration.specifiers.begin(), declaration.specifiers.end(), [](const std::string& word) {
            return is_one_of(word, "__device__ __global__ __constant__ __shared__ __managed__");
        });
}

bool is_constexpr_function(const Declaration& declaration) {
    return declaration.kind == DeclarationKind::function &&
           (declaration.has("constexpr") || declaration.has("consteval"));
}

/// Whether a class has the same layout without this member.
bool is_optional_member(const Declaration& member) {
    return member.kind == DeclarationKind::alias ||
           (member.kind == DeclarationKind::variable && member.has("static"));
}

std::vector<std::string> keys_of(const Declaration& declaration) {
    const bool is_nameless = declaration.kind == DeclarationKind::assertion ||
                             declaration.kind == DeclarationKind::using_namespace;
    return is_nameless ? std::vector{"@" + std::to_string(declaration.range.begin)} : declaration.names;
}

/// Those of an anonymous struct or union count as its holder's, so it cannot list them itself.
bool is_anonymous_class(const Declaration& declaration) {
    return declaration.kind == DeclarationKind::type && !declaration.has("enum") && declaration.names.empty();
}

std::string member_types(const Declaration& holder, TokenSpan tokens) {
    std::vector<std::string> types;
    const TokenSpan head = TokenRange{holder.after_template, holder.body.begin - 1}.in(tokens);
    if (const auto colon = std::find(head.begin(), head.end(), ":"); colon != head.end()) {
        for (TokenSpan base : split_list({colon + 1, head.end()})) {
            while (is_one_of(token_at(base, 0).text, "public protected private virtual"))
                base = base.subspan(1);
            types.push_back((token_at(base, base.size() - 2) == "::" ? "typename " : "") + spelling_of(base));
        }
    }
    for (const Declaration& member : holder.members) {
        const bool is_type = member.kind == DeclarationKind::type;
        if (member.has("static") || member.has("typedef") || member.has("friend")) continue;
        if (is_anonymous_class(member)) types.push_back(member_types(member, tokens));
        for (const std::string& name : member.names)
            if (member.kind == DeclarationKind::variable ||
                (is_type && member.body.end != 0 &&
                 mentions(TokenRange{member.body.end, member.range.end}.in(tokens), name)))
                types.push_back("decltype(" + name + ")");
    }
    return (holder.has("union") ? "__flagsweep_union<" : "__flagsweep_struct<") + join(types, ", ") + " >";
}

class Selector {
public:
    Selector(const Unit& unit, const Outline& outline, const SelectionRequest& request)
        : unit_(unit),
          outline_(outline),
          request_(request),
          kept_(unit.tokens.size(), true),
          owner_(unit.tokens.size(), nullptr) {
        for (const auto& declaration : outline.declarations) {
            mark(declaration.range, false);
            if (declaration.kind == DeclarationKind::function && declaration.body.end != 0)
                defined_.insert(declaration.name());
            if (declaration.kind == DeclarationKind::type && declaration.template_arguments.empty())
                types_.insert(declaration.names.begin(), declaration.names.end());
        }
    }

    Selection select() {
        selection_.names = request_.roots;
        std::vector<const Declaration*> waiting;
        for (const auto& declaration : outline_.declarations)
            if (!is_left_out(declaration)) waiting.push_back(&declaration);
        // Code mostly uses what is declared above it, so going backwards takes few passes.
        std::reverse(waiting.begin(), waiting.end());
        while (std::erase_if(waiting, [&](const Declaration* declaration) {
                   return keep_if_needed(*declaration);
               }) > 0) {
        }
        std::sort(selection_.declarations.begin(), selection_.declarations.end());
        refuse_doubtful_conditions();
        gather_tokens();
        return std::move(selection_);
    }

private:
    void mark(TokenRange range, bool kept) {
        for (std::size_t i = range.begin; i < range.end; ++i) kept_[i] = kept;
    }

    bool is_used(const std::string& name) const { return selection_.names.contains(name); }

    bool is_excluded(const Declaration& declaration) const {
        const auto keys = keys_of(declaration);
        return std::any_of(keys.begin(), keys.end(),
                           [&](const std::string& key) { return request_.excluded.contains(key); });
    }

    /// A function template that is never defined can only be there for `decltype` and `sizeof`.
    bool is_type_function(const Declaration& declaration) const {
        return declaration.kind == DeclarationKind::function && declaration.template_parameters &&
               declaration.body.end == 0 && !declaration.has("friend") && declaration.name() != "operator" &&
               !defined_.contains(declaration.name()) &&
               !mentions(declaration.range.in(unit_.tokens), "std __host__");
    }

    bool is_for_host(const Declaration& declaration) const {
        return is_host_code(declaration) && !is_type_function(declaration) &&
               (!request_.device_by_default || declaration.has("__host__"));
    }

    bool is_left_out(const Declaration& declaration) const {
        // PyTorch repeats its operators in other namespaces, those for streams too.
        if (declaration.kind == DeclarationKind::alias && declaration.name() == "operator" &&
            ptx::is_pytorchs_file(unit_.position(unit_.tokens[declaration.range.begin]).file))
            return true;
        return is_for_host(declaration) || request_.left_out.contains(&declaration) ||
               (declaration.kind != DeclarationKind::function && is_excluded(declaration)) ||
               (declaration.is_instantiation() && !request_.every_kernel);
    }

    /// For what is called without being named: true unless it is about user's types, all of them unused.
    bool concerns_used_types(TokenSpan signature) const {
        bool has_type = false;
        for (const auto& token : signature) {
            if (!types_.contains(token.text)) continue;
            if (is_used(token.text)) return true;
            has_type = true;
        }
        return !has_type;
    }

    /// Code can reach into a namespace only from inside, or by naming it somewhere.
    bool is_in_reach(const Declaration& declaration) const {
        const auto parts = split_at(declaration.scope, ":");
        return std::all_of(parts.begin(), parts.end(),
                           [&](const std::string& part) { return is_used(part) || entered_.contains(part); });
    }

    bool is_needed_now(const Declaration& declaration) const {
        if (declaration.is_kernel() && request_.every_kernel) return true;
        if (!is_in_reach(declaration)) return false;
        const TokenSpan tokens = declaration.range.in(unit_.tokens);
        if (declaration.kind == DeclarationKind::assertion || declaration.kind == DeclarationKind::malformed)
            return true;
        if (declaration.kind == DeclarationKind::using_namespace) return names_known_namespace(tokens);
        if (types_.contains(declaration.qualifier) && !is_used(declaration.qualifier)) return false;
        const bool is_implicit = declaration.kind == DeclarationKind::function && !declaration.is_kernel() &&
                                 is_one_of(declaration.name(), "operator begin end get swap");
        if (is_implicit && (declaration.name() == "operator" || !is_used(declaration.name())))
            return concerns_used_types(declaration.parameters.in(unit_.tokens));
        const bool extends_toolkit =
            !declaration.template_arguments.empty() &&
            starts_with_one_of(declaration.scope + declaration.qualifier + "::", "cub:: cuda:: thrust::");
        if (extends_toolkit) return concerns_used_types(declaration.template_arguments.in(unit_.tokens));
        if (declaration.name() == "numeric_limits" &&
            !concerns_used_types(declaration.template_arguments.in(unit_.tokens)))
            return false;
        return std::any_of(declaration.names.begin(), declaration.names.end(),
                           [&](const std::string& name) { return is_used(name); });
    }

    bool names_known_namespace(TokenSpan directive) const {
        const std::string& first = token_at(directive, token_at(directive, 2) == "::" ? 3 : 2).text;
        if (first == "std") return directive.size() <= 5;  // std::chrono and its like are not there
        return outline_.namespaces.contains(first) ||
               is_one_of(first, "nvcuda wmma cooperative_groups cg cub cuda");
    }

    bool keep_if_needed(const Declaration& declaration) {
        if (!is_needed_now(declaration)) return false;
        selection_.declarations.push_back(&declaration);
        for (const auto& part : split_at(declaration.scope, ":")) entered_.insert(part);
        mark(declaration.range, true);
        adapt(declaration);
        for (std::size_t i = declaration.range.begin; i < declaration.range.end; ++i) {
            if (!kept_[i]) continue;
            owner_[i] = &declaration;
            if (unit_.tokens[i].is_identifier()) selection_.names.insert(unit_.tokens[i].text);
        }
        return true;
    }

    /// Drops host members, and lets device code call constexpr functions as nvcc can be told to.
    void adapt(const Declaration& declaration) {
        if ((is_constexpr_function(declaration) || is_type_function(declaration)) &&
            !is_annotated(declaration) && !declaration.has("default"))
            insertions_[declaration.after_template] = "__host__ __device__";
        if (request_.lists_members && declaration.kind == DeclarationKind::type &&
            declaration.body.end != 0 && !declaration.has("enum") && !is_anonymous_class(declaration))
            insertions_[declaration.body.end] =
                "public: typedef " + member_types(declaration, unit_.tokens) + " __flagsweep_members;";
        for (const auto& member : declaration.members) {
            // A virtual function stays, for the compiler to refuse: without it the layout would change.
            const bool is_host_function = member.kind == DeclarationKind::function && is_for_host(member) &&
                                          !member.has("virtual") && !member.has("default") &&
                                          !member.has("delete");
            if (is_host_function || (is_optional_member(member) && is_excluded(member)))
                mark(member.range, false);
            else
                adapt(member);
        }
    }

    bool affects_selection(const Conditional& conditional, const NameSet& names) const {
        const std::size_t begin = conditional.begin;
        if (begin > 0 && begin < owner_.size() && owner_[begin] != nullptr &&
            owner_[begin] == owner_[begin - 1])
            return true;
        for (std::size_t i = begin; i < conditional.end; ++i)
            if (owner_[i] != nullptr) return true;
        const auto& skipped = conditional.skipped_names;
        const bool may_overload = skipped.contains("__device__") || skipped.contains("__global__") ||
                                  skipped.contains("template") || skipped.contains("typedef") ||
                                  skipped.contains("using");
        for (const auto* declaration : selection_.declarations)
            if (may_overload && !declaration->is_kernel() && skipped.contains(declaration->name()))
                return true;
        return std::any_of(conditional.defines.begin(), conditional.defines.end(),
                           [&](const std::string& name) { return names.contains(name); });
    }

    void refuse_doubtful_conditions() const {
        NameSet names = selection_.names;
        for (const auto& [index, macros] : unit_.macros_used)
            if (index < owner_.size() && owner_[index] != nullptr) names.insert(macros.begin(), macros.end());
        // Backwards, since a condition matters if a later one that matters tests what it defines.
        for (std::size_t i = unit_.conditionals.size(); i-- > 0;) {
            const Conditional& conditional = unit_.conditionals[i];
            if (!affects_selection(conditional, names)) continue;
            if (!conditional.doubt.empty()) throw VariantFailure(Status::compile_error, conditional.doubt);
            names.insert(conditional.tested.begin(), conditional.tested.end());
        }
    }

    void gather_tokens() {
        NameSet names = selection_.names;
        for (const auto& conditional : unit_.conditionals)
            for (const auto& name : conditional.tested)
                if (name.find("VERSION") != std::string::npos) names.insert(name);
        auto directive = unit_.directives.begin();
        for (std::size_t i = 0; i <= kept_.size(); ++i) {
            const bool kept = i < kept_.size() && kept_[i];
            for (; directive != unit_.directives.end() && directive->before <= i; ++directive) {
                if (directive->kind == Directive::Kind::statement_pragma && !kept) continue;
                if (directive->kind == Directive::Kind::include) {
                    if (!is_needed(directive->header, names)) continue;
                    selection_.headers.push_back(directive->header);
                }
                selection_.tokens.push_back(directive->token);
            }
            if (!kept) continue;
            if (insertions_.contains(i))
                for (auto& token : tokens_at(insertions_.at(i), unit_.tokens[i]))
                    selection_.tokens.push_back(std::move(token));
            selection_.tokens.push_back(unit_.tokens[i]);
        }
    }

    const Unit& unit_;
    const Outline& outline_;
    const SelectionRequest& request_;
    std::vector<bool> kept_;
    std::vector<const Declaration*> owner_;          // of each kept token
    std::map<std::size_t, std::string> insertions_;  // by the token that they precede
    NameSet types_;
    NameSet defined_;  // the functions that have a body
    NameSet entered_;  // the namespaces of what is kept
    Selection selection_;
};

bool covers(const Unit& unit, const Declaration& declaration, const SourcePosition& position) {
    const TokenSpan tokens = declaration.range.in(unit.tokens);
    return std::any_of(tokens.begin(), tokens.end(), [&](const Token& token) {
        return token.line == position.line && unit.files[token.file] == position.file;
    });
}

}  // namespace

bool is_host_code(const Declaration& declaration) {
    if (is_annotated(declaration)) return false;
    if (declaration.kind == DeclarationKind::function) return !is_constexpr_function(declaration);
    return declaration.kind == DeclarationKind::variable && !declaration.has("const") &&
           !declaration.has("constexpr") && !declaration.has("concept");
}

Selection select_device_code(const Unit& unit, const Outline& outline, const SelectionRequest& request) {
    return Selector(unit, outline, request).select();
}

std::vector<std::string> exclusion_keys(const Unit& unit, const Selection& selection,
                                        const SourcePosition& position) {
    for (const auto* declaration : selection.declarations) {
        if (!covers(unit, *declaration, position)) continue;
        if (declaration->kind == DeclarationKind::function || declaration->kind == DeclarationKind::malformed)
            return {};
        for (const auto& member : declaration->members) {
            if (!covers(unit, member, position)) continue;
            if (is_optional_member(member)) return keys_of(member);
            if (member.kind == DeclarationKind::function && is_annotated(member)) return {};
        }
        return keys_of(*declaration);
    }
    return {};
}

}  // namespace flagsweep
