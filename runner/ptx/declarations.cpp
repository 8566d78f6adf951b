#include "ptx/declarations.hpp"

#include <bit>

namespace flagsweep::ptx {
namespace {

constexpr std::uint64_t largest_variable = std::uint64_t{1} << 48;

/// All that comes before the name. `bytes` is the size of one element.
Variable parse_attributes(Lexer& lexer) {
    Variable variable{.is_extern = lexer.accept(".extern")};
    if (!at_variable(lexer)) lexer.fail_expecting("a state space");
    variable.space = parse_space(lexer.take().text.substr(1)).value_or(Space::global);
    std::size_t lanes = 1;
    std::size_t alignment = 0;
    bool describes_pointee = false;
    while (lexer.at(Token::Kind::dotted)) {
        const std::string_view word = lexer.take().text.substr(1);
        if (const auto type = parse_type(word)) {
            variable.type = *type;
        } else if (word == "align") {
            const std::uint64_t value = lexer.integer();
            if (!std::has_single_bit(value)) lexer.fail("an alignment must be a power of two");
            if (!describes_pointee) alignment = value;
        } else if (word == "v2" || word == "v4") {
            lanes = word[1] - '0';
        } else if (word == "ptr") {
            describes_pointee = true;
        } else if (word == "attribute") {
            lexer.skip_past(")");
        } else if (word == "texref" || word == "surfref" || word == "samplerref") {
            variable.type = Type::b64;
        } else if (!describes_pointee || !parse_space(word)) {
            lexer.fail("unknown attribute '." + std::string(word) + "'");
        }
    }
    variable.bytes = size_of(variable.type) * lanes;
    variable.alignment = alignment != 0 ? alignment : variable.bytes;
    return variable;
}

void parse_name_and_extents(Lexer& lexer, Variable& variable) {
    variable.name = lexer.word();
    while (lexer.accept("[")) {
        const std::uint64_t extent = lexer.at("]") ? 0 : lexer.integer();
        if (extent != 0 && variable.bytes > largest_variable / extent) lexer.fail("an array is too large");
        variable.bytes *= extent;
        lexer.expect("]");
    }
}

Relocation parse_address_value(Lexer& lexer, const Variable& variable) {
    Relocation relocation{.offset = variable.initial.size(), .bytes = size_of(variable.type)};
    relocation.symbol = lexer.word();
    if (relocation.symbol == "generic" && lexer.accept("(")) {
        relocation.generic = true;
        relocation.symbol = lexer.word();
        lexer.expect(")");
    }
    if (lexer.accept("+") || lexer.at("-")) relocation.addend = static_cast<std::int64_t>(lexer.integer());
    return relocation;
}

void parse_element(Lexer& lexer, Variable& variable) {
    std::uint64_t bits = 0;
    if (lexer.at(Token::Kind::word)) {
        variable.relocations.push_back(parse_address_value(lexer, variable));
    } else if (const Operand literal = lexer.number(); lexer.accept("(")) {
        // 0xFF00(address) is one byte of a pointer in a packed structure.
        variable.relocations.push_back(parse_address_value(lexer, variable));
        variable.relocations.back().first_byte = std::countr_zero(literal.bits) / 8 % 8;
        variable.relocations.back().bytes = 1;
        lexer.expect(")");
    } else {
        bits = literal_bits(literal, variable.type);
    }
    for (unsigned byte = 0; byte < size_of(variable.type); ++byte, bits >>= 8)
        variable.initial.push_back(static_cast<std::byte>(bits));
}

/// Nested braces are read as one flat list, which is how NVVM writes every array.
void parse_initialiser(Lexer& lexer, Variable& variable) {
    int depth = 0;
    do {
        while (lexer.accept("{")) ++depth;
        if (!lexer.at("}")) parse_element(lexer, variable);
        while (depth > 0 && lexer.accept("}")) --depth;
    } while (depth > 0 && lexer.accept(","));
    if (depth > 0) lexer.fail_expecting("'}'");
    if (variable.bytes == 0) variable.bytes = variable.initial.size();
    if (variable.initial.size() > variable.bytes) lexer.fail("too many values for '" + variable.name + "'");
}

}  // namespace

bool at_variable(const Lexer& lexer) {
    return lexer.at(".extern") ||
           (lexer.at(Token::Kind::dotted) && parse_space(lexer.peek().text.substr(1)).has_value());
}

Variable parse_parameter(Lexer& lexer) {
    Variable variable = parse_attributes(lexer);
    parse_name_and_extents(lexer, variable);
    return variable;
}

std::vector<Variable> parse_variables(Lexer& lexer) {
    const Variable common = parse_attributes(lexer);
    std::vector<Variable> variables;
    do {
        Variable& variable = variables.emplace_back(common);
        parse_name_and_extents(lexer, variable);
        if (lexer.accept("=")) parse_initialiser(lexer, variable);
    } while (lexer.accept(","));
    lexer.expect(";");
    return variables;
}

}  // namespace flagsweep::ptx
