#include "toolchain/nvcc/ptx_text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/digest.hpp"
#include "base/status.hpp"
#include "ptx/parser.hpp"
#include "toolchain/words.hpp"

namespace flagsweep {
namespace {

constexpr std::string_view between_names = " \t\n,;()[]{}+";

struct Piece {
    std::string function;  // empty for what lies between functions
    std::string text;
};

/// In `.visible .func  (.param .b32 result) name(`, as NVVM lays it out.
std::string function_named_in(const std::string& line) {
    if (!line.starts_with('.') ||
        (line.find(".entry ") == std::string::npos && line.find(".func ") == std::string::npos))
        return "";
    return split_at(line, between_names).back();
}

std::vector<Piece> pieces_of(const std::string& ptx) {
    std::vector<Piece> pieces(1);
    std::ptrdiff_t depth = 0;
    for (const std::string& line : split_at(ptx, "\n")) {
        const std::string code = line.substr(0, line.find("//"));
        if (pieces.back().function.empty())
            if (std::string name = function_named_in(code); !name.empty())
                pieces.push_back({std::move(name)});
        if (pieces.back().function.empty()) {
            if (line.find("// .") == std::string::npos)
                pieces.back().text += line + "\n";  // not `// .globl name`
            continue;
        }
        pieces.back().text += line + "\n";
        depth += std::ranges::count(code, '{') - std::ranges::count(code, '}');
        if (depth == 0 && code.find_first_of(";}") != std::string::npos) pieces.emplace_back();
    }
    return pieces;
}

bool is_arithmetic(const ptx::Instruction& instruction) {
    if (!is_one_of(instruction.opcode, "mov ld st"))
        return std::ranges::any_of(instruction.modifiers, [](const std::string& modifier) {
            return starts_with_one_of(modifier, "f16 bf16 f32 f64");
        });
    // A float that is only stored is written as an integer.
    constexpr std::uint64_t least_normal_bits = 0x800000;
    const ptx::Operand& value = instruction.operands.back();
    return value.is_immediate() && std::min(value.bits, -value.bits) >= least_normal_bits;
}

std::multiset<std::string> arithmetic_of(const std::string& text, const std::string& kernel) {
    std::multiset<std::string> instructions;
    const ptx::Module module = ptx::parse(text);
    std::vector<std::string> reached{kernel};
    for (std::size_t next = 0; next < reached.size(); ++next) {
        const ptx::Function* function = module.find_function(reached[next]);
        // Strings hold the file's path, which the compilers spell differently.
        const auto table = std::ranges::find(module.variables, reached[next], &ptx::Variable::name);
        if (table != module.variables.end() && !starts_with_one_of(table->name, "$ __unnamed"))
            instructions.insert(short_id('v', digest_of(table->initial)));
        for (std::size_t at = 0; function != nullptr && at < function->body.size(); ++at) {
            const ptx::Instruction& instruction = function->body[at];
            std::string described = instruction.name();
            for (const ptx::Operand& outer : instruction.operands) {
                const ptx::Operand& operand =
                    outer.kind == ptx::Operand::Kind::address ? outer.elements.at(0) : outer;
                if (outer.is_immediate()) described += fmt::format(" {}", outer.bits);
                if (operand.kind == ptx::Operand::Kind::symbol &&
                    std::ranges::count(reached, operand.name) == 0)
                    reached.push_back(operand.name);
            }
            if (is_arithmetic(instruction)) instructions.insert(described);
        }
    }
    return instructions;
}

}  // namespace

std::string take_address_from(std::string& ptx, const std::string& probe) {
    const std::size_t start = ptx.find(".entry " + probe + "(");
    const std::size_t stop = ptx.find("\tret;", start);
    for (std::size_t at = ptx.find("\tmov.", start); at < stop; at = ptx.find("\tmov.", at + 1)) {
        const std::size_t begin = ptx.find(", ", at) + 2;
        std::string name = ptx.substr(begin, ptx.find(';', begin) - begin);
        if (name.starts_with('%') || name.starts_with("__local_depot")) continue;
        ptx.replace(begin, name.size(), "0");
        return name;
    }
    return "";
}

std::string without_other_functions(const std::string& ptx, const std::vector<std::string>& entries) {
    if (entries.empty() || ptx.find(".debug_info") != std::string::npos) return ptx;
    const std::vector<Piece> pieces = pieces_of(ptx);
    NameSet wanted(entries.begin(), entries.end());
    wanted.insert("");
    std::vector<bool> kept(pieces.size());
    for (bool has_grown = true; std::exchange(has_grown, false);) {
        for (std::size_t index = 0; index < pieces.size(); ++index) {
            if (kept[index] || !wanted.contains(pieces[index].function)) continue;
            kept[index] = has_grown = true;
            for (std::string& word : split_at(pieces[index].text, between_names))
                wanted.insert(std::move(word));
        }
    }
    std::string text;
    for (std::size_t index = 0; index < pieces.size(); ++index)
        if (kept[index]) text += pieces[index].text;
    return text;
}

bool have_same_arithmetic(const std::string& first, const std::string& first_kernel,
                          const std::string& second, const std::string& second_kernel) {
    try {
        return arithmetic_of(first, first_kernel) == arithmetic_of(second, second_kernel);
    } catch (const ptx::ParseError& error) {
        throw VariantFailure(Status::unsupported, fmt::format("cannot read {}", error.what()));
    }
}

}  // namespace flagsweep
