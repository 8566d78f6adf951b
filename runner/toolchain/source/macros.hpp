#pragma once

#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "toolchain/source/tokens.hpp"
#include "toolchain/words.hpp"

namespace flagsweep {

/// A mistake that only preprocessing can see, since the compiler gets the text after it.
struct PreprocessingError {
    Token place;
    std::string message;
};

/// The macros in force, and their expansion by the rules of the C++ standard.
class Macros {
public:
    /// Gives the source's next token. With `only_parenthesis`, gives nothing unless that is a `(`.
    using Reader = std::function<std::optional<Token>(bool only_parenthesis)>;

    /// `definition` is what follows `#define`.
    void define(TokenSpan definition);
    void undefine(const std::string& name) { table_.erase(name); }
    void push(const std::string& name);
    void pop(const std::string& name);
    bool is_defined(const std::string& name) const { return table_.contains(name); }

    /// Expands `tokens`. Arguments that run past their end come from `more`. The names of the macros
    /// that took part are added to `used`. Throws PreprocessingError.
    Tokens expand(TokenSpan tokens, NameSet& used, const Reader& more = {}) const;

private:
    struct Macro {
        int id = 0;
        bool takes_arguments = false;
        bool variadic = false;
        std::vector<std::string> parameters;
        Tokens body;
    };
    class Expansion;

    std::map<std::string, Macro> table_;
    std::map<std::string, std::vector<std::optional<Macro>>> pushed_;
    int next_id_ = 0;
};

}  // namespace flagsweep
