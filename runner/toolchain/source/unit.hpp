#pragma once

#include <cstddef>
#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "toolchain/compiler.hpp"
#include "toolchain/source/files.hpp"
#include "toolchain/source/macros.hpp"
#include "toolchain/source/tokens.hpp"

namespace flagsweep {

/// A directive that is left for NVRTC.
struct Directive {
    enum class Kind : std::uint8_t { always, include, statement_pragma };

    Kind kind = Kind::always;
    Token token;             // the whole text, at the directive's place
    std::size_t before = 0;  // index of the unit's next token
    std::string header;
};

struct SkippedHeader {
    std::string name;
    SourcePosition included_at;
    bool unknown = false;
    bool may_be_users = false;
    std::string in_other_case;  // a file whose path differs only in that
};

/// An `#if` with all its branches.
struct Conditional {
    std::size_t begin = 0;  // the unit's tokens that came from it
    std::size_t end = 0;
    NameSet tested;
    NameSet defines;        // in any branch
    NameSet skipped_names;  // in the branches not taken
    /// Set if a header that was not found could have defined a macro that is tested here.
    std::string doubt;
};

/// A source file with the user's headers and macros expanded.
struct Unit {
    std::vector<std::string> files;
    Tokens tokens;
    std::vector<Directive> directives;
    std::vector<SkippedHeader> skipped_headers;
    std::vector<Conditional> conditionals;
    /// The macros that made the tokens from each index up to the next key.
    std::map<std::size_t, NameSet> macros_used;
    Macros macros;  // as at the end of the file
    std::vector<HeaderLookup> lookups;

    SourcePosition position(const Token& token) const { return {files.at(token.file), token.line}; }
};

/// The toolkit's macros are known only to NVRTC. So a condition that tests an undefined name is taken
/// as it stands, with a check that makes NVRTC stop with this word and the condition's number if it
/// sees otherwise. The caller then passes that number in `reversed`.
inline constexpr std::string_view wrong_branch_mark = "flagsweep_wrong_branch";

/// Throws VariantFailure.
Unit preprocess(const CompileRequest& request, const std::set<int>& reversed = {});

}  // namespace flagsweep
