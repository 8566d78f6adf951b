#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "expr/expression.hpp"
#include "expr/real.hpp"

namespace flagsweep {

struct ExpressionToken {
    enum class Kind : std::uint8_t { number, word, name, symbol, end };

    Kind kind = Kind::end;
    std::size_t offset = 0;
    std::string_view text;  // a word keeps its quotes
    Real number;
};

/// The tokens of the expression's text, the last being `end`. Throws InputError.
std::vector<ExpressionToken> split_into_tokens(const Expression& source);

}  // namespace flagsweep
