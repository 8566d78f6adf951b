#include <fmt/core.h>

#include "cases/toml/config/sections.hpp"
#include "model/row.hpp"

namespace flagsweep {
namespace {

struct BlasKeys {
    BlasOp op;
    std::string name;
    std::string first;
    std::string second;
    std::string output;
    std::vector<std::string> settings;
};

const std::vector<BlasKeys> blas_keys{
    {BlasOp::gemm, "gemm", "a", "b", "c", {"alpha", "beta", "trans_a", "trans_b"}},
    {BlasOp::gemv, "gemv", "a", "x", "y", {"alpha", "beta", "trans_a"}},
    {BlasOp::axpy, "axpy", "x", "", "y", {"alpha"}},
    {BlasOp::dot, "dot", "x", "y", "result", {}},
    {BlasOp::nrm2, "nrm2", "x", "", "result", {}},
    {BlasOp::asum, "asum", "x", "", "result", {}},
    {BlasOp::trsv, "trsv", "a", "", "x", {"trans_a", "uplo"}},
};

void read_blas(const Table& table, const BlasKeys& keys, ReferenceConfig& reference) {
    const std::string what = fmt::format("the {} reference", keys.name);
    std::vector<std::string> allowed{"op", keys.first, keys.output};
    if (!keys.second.empty()) allowed.insert(allowed.end() - 1, keys.second);
    allowed.insert(allowed.end(), keys.settings.begin(), keys.settings.end());
    table.allow_only(allowed, what);

    reference.form = ReferenceConfig::Form::blas;
    reference.blas.op = keys.op;
    reference.first = table.require(keys.first, what).text();
    if (!keys.second.empty()) reference.second = table.require(keys.second, what).text();
    reference.output = table.require(keys.output, what).text();
    reference.alpha = table.optional_expression("alpha");
    reference.beta = table.optional_expression("beta");
    if (const auto field = table.find("trans_a")) reference.blas.trans_a = field->boolean();
    if (const auto field = table.find("trans_b")) reference.blas.trans_b = field->boolean();
    if (const auto field = table.find("uplo")) {
        const std::string word = field->text().value;
        reference.blas.upper = word == "U" || word == "u";
        if (!reference.blas.upper && word != "L" && word != "l")
            reference.blas.upper = field->choice({"lower", "upper"}) == 1;
    }
}

}  // namespace

ReferenceConfig read_reference(const Table& table) {
    ReferenceConfig reference{.position = table.position()};
    if (const auto op = table.find("op")) {
        std::vector<std::string> names;
        names.reserve(blas_keys.size() + 2);
        for (const BlasKeys& keys : blas_keys) names.push_back(keys.name);
        names.insert(names.end(), {"promote", "shadow"});
        const std::size_t chosen = op->choice(names);
        if (chosen < blas_keys.size())
            read_blas(table, blas_keys[chosen], reference);
        else
            table.allow_only({"op"}, "the " + names[chosen] + " reference");
        if (names[chosen] == "shadow") reference.form = ReferenceConfig::Form::shadow;
        return reference;
    }
    table.allow_only({"op", "output", "expr", "file"}, "a reference without 'op'");
    reference.output = table.require("output", "a reference without 'op'").text();
    if (const auto file = table.find("file")) {
        table.forbid({"expr"}, "cannot stand beside 'file'");
        reference.form = ReferenceConfig::Form::file;
        reference.file = file->text();
    } else {
        reference.form = ReferenceConfig::Form::formula;
        reference.formula = table.require("expr", "a reference without 'op' or 'file'").expression();
    }
    return reference;
}

ToleranceConfig read_tolerance(const Table& table) {
    std::vector<std::string> keys = error_columns();
    keys.insert(keys.end(), difference_columns().begin(), difference_columns().end());
    keys.insert(keys.end(), {"atol", "rtol", "deterministic"});
    table.allow_only(keys, "a tolerance");
    ToleranceConfig tolerance;
    for (const Field& field : table.fields()) {
        if (field.key().value != "deterministic")
            tolerance.limits.emplace_back(field.key(), field.expression());
        else if (field.boolean())
            tolerance.deterministic = field.key().position;
    }
    return tolerance;
}

}  // namespace flagsweep
