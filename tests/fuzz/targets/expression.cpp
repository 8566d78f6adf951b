#include "data/generator.hpp"
#include "fuzz/targets/targets.hpp"
#include "reference/formula.hpp"

namespace flagsweep::fuzz {
namespace {

void use_as_formula(const Expression& parsed, const Scope& scope, ElementType type) {
    Array x(type, {2, 3});
    generate(Expression::parse("(i - 2) / 3", {}), {}, 1, "x", x);
    const Formula formula{parsed, scope, type, x.shape()};
    check_formula(formula, {{"x", x.shape()}});
    require(formula_reference(formula, {{"x", &x}}).high.size() == x.size(), "a formula fills its output");
}

}  // namespace

void expression(std::string_view input) {
    Expression parsed;
    if (!accepted<InputError>([&] { parsed = Expression::parse(input, {"k.toml", 1, 1}); })) return;
    const Scope scope{{"n", 10.0L}, {"tile", 4.0L}, {"a", 0.1L}, {"real", "float"}};
    for (const std::string& name : parsed.names()) require(parsed.reads(name), "it reads what it names");
    accepted<InputError>([&] { to_string(parsed.evaluate(scope)); });
    for (const ElementType type : {ElementType::f16, ElementType::i64}) {
        Array buffer(type, {3});
        accepted<InputError>([&] { generate(parsed, scope, 1, "x", buffer); });
    }
    for (const ElementType type : {ElementType::f32, ElementType::f64})
        accepted<InputError>([&] { use_as_formula(parsed, scope, type); });
}

}  // namespace flagsweep::fuzz
