#include "ptx/parser.hpp"

#include <algorithm>

#include "ptx/body.hpp"
#include "ptx/declarations.hpp"
#include "ptx/lexer.hpp"

namespace flagsweep::ptx {
namespace {

std::vector<Variable> parse_parameter_list(Lexer& lexer) {
    std::vector<Variable> parameters;
    if (!lexer.accept("(") || lexer.accept(")")) return parameters;
    do {
        parameters.push_back(parse_parameter(lexer));
    } while (lexer.accept(","));
    lexer.expect(")");
    return parameters;
}

void parse_function_directives(Lexer& lexer, Function& function) {
    while (lexer.at(Token::Kind::dotted)) {
        if (lexer.accept(".pragma")) {
            lexer.skip_past(";");
            continue;
        }
        auto& values = function.directives[std::string(lexer.take().text.substr(1))];
        while (lexer.at(Token::Kind::number) || lexer.accept(",")) values.push_back(lexer.integer());
    }
}

/// A definition takes the place of the declaration before it.
void parse_function(Lexer& lexer, Module& module) {
    Function function{.is_entry = lexer.take().text == ".entry"};
    function.results = parse_parameter_list(lexer);
    function.name = lexer.word();
    function.parameters = parse_parameter_list(lexer);
    parse_function_directives(lexer, function);
    function.is_defined = !lexer.accept(";");
    if (function.is_defined) parse_body(lexer, function, module.locations);

    const auto earlier = std::find_if(module.functions.begin(), module.functions.end(),
                                      [&](const Function& other) { return other.name == function.name; });
    if (earlier == module.functions.end())
        module.functions.push_back(std::move(function));
    else if (function.is_defined)
        *earlier = std::move(function);
}

void parse_file_directive(Lexer& lexer, Module& module) {
    const int number = static_cast<int>(lexer.integer());
    module.files[number] = lexer.quoted();
    while (lexer.accept(",")) lexer.integer();
}

void parse_top_level(Lexer& lexer, Module& module) {
    const bool is_extern = lexer.accept(".extern");
    if (lexer.accept(".visible") || lexer.accept(".weak") || lexer.accept(".common")) return;
    if (lexer.at(".entry") || lexer.at(".func")) {
        parse_function(lexer, module);
    } else if (at_variable(lexer)) {
        for (Variable& variable : parse_variables(lexer)) {
            variable.is_extern = is_extern;
            module.variables.push_back(std::move(variable));
        }
    } else if (lexer.accept(".version") || lexer.accept(".address_size")) {
        lexer.number();
    } else if (lexer.accept(".target")) {
        module.target = lexer.word();
        while (lexer.accept(",")) lexer.word();
    } else if (lexer.accept(".file")) {
        parse_file_directive(lexer, module);
    } else if (lexer.accept(".section")) {
        lexer.skip_past("}");
    } else if (lexer.accept(".pragma") || lexer.accept(".alias")) {
        lexer.skip_past(";");
    } else {
        lexer.fail_expecting("a directive");
    }
}

}  // namespace

Module parse(std::string_view text) {
    Lexer lexer(text);
    Module module;
    while (!lexer.at(Token::Kind::end)) parse_top_level(lexer, module);
    return module;
}

}  // namespace flagsweep::ptx
