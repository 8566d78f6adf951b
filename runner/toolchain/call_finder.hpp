#pragma once

#include "toolchain/source/selection.hpp"

namespace flagsweep {

/// Tells the calls of some library functions from other uses of their names.
class CallFinder {
public:
    using IsWanted = bool (*)(const std::string& name);

    CallFinder(TokenSpan tokens, IsWanted is_wanted);

    bool is_call(std::size_t at) const;
    /// Whether the user's code has a function of this name.
    bool is_declared(const std::string& name) const { return declared_.contains(name); }
    /// How many tokens before the name at `at` say `::`, `std::` or `cuda::std::`.
    std::size_t qualifier_length(std::size_t at) const;

private:
    bool names_function(std::size_t at) const;
    bool is_declaration(std::size_t at) const;

    TokenSpan tokens_;
    IsWanted is_wanted_;
    NameSet declared_;
    NameSet hidden_;  // by a function of the user's own that takes a float
};

}  // namespace flagsweep
