#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ptx/types.hpp"

/// PTX as plain values. Nested `{ }` scopes are resolved away: registers are numbered through the
/// function, and a label or variable of an inner scope has `#` and the scope's number after its name.
namespace flagsweep::ptx {

using RegisterId = std::uint32_t;

struct Operand {
    enum class Kind : std::uint8_t {
        reg,      // `reg`
        integer,  // `bits`, in two's complement
        f32,      // `bits`, from 0f...
        f64,      // `bits`, from 0d... or a decimal literal
        special,  // `name`, such as "%tid.x"
        symbol,   // `name` of a variable, function or label, plus the offset `bits`
        address,  // [elements[0] + bits]; a texture's coordinates follow in `elements`
        vector,   // {elements}
        pair,     // elements[0]|elements[1]
        list,     // (elements), in a call
        sink      // _
    };

    Kind kind = Kind::sink;
    /// `!p` on a predicate. On a float source, which PTX text cannot say, the sign is flipped first.
    bool negated = false;
    RegisterId reg = 0;
    std::uint64_t bits = 0;
    std::string name;
    std::vector<Operand> elements;

    static Operand of_register(RegisterId id) { return {.kind = Kind::reg, .reg = id}; }
    static Operand of_f32_bits(std::uint32_t value) { return {.kind = Kind::f32, .bits = value}; }

    bool is_register() const { return kind == Kind::reg; }
    bool is_immediate() const { return kind == Kind::integer || kind == Kind::f32 || kind == Kind::f64; }
    bool operator==(const Operand&) const = default;
};

/// The bits that an immediate stands for where `type` is wanted: float literals change their width.
std::uint64_t literal_bits(const Operand& literal, Type type);

/// One `.loc` directive.
struct Location {
    int file = 0;  // a key of Module::files
    int line = 0;  // 0 for code that belongs to no line
    int column = 0;
    int inlined_at = -1;  // the call site, as an index into Module::locations
};

/// An instruction, or a label: the latter has only `label` set.
struct Instruction {
    std::string label;
    std::optional<Operand> guard;
    std::string opcode;                  // "fma"
    std::vector<std::string> modifiers;  // {"rn", "ftz", "f32"}
    std::vector<Operand> operands;       // as written, so a destination comes first
    int location = -1;                   // index into Module::locations
    int ptx_line = 0;
    bool no_unroll = false;  // on a label that `.pragma "nounroll"` follows

    bool is_label() const { return !label.empty(); }
    bool has(std::string_view modifier) const;
    /// The last modifier that names a type: for `cvt` and `set`, the source's.
    std::optional<Type> type() const;
    /// "fma.rn.ftz.f32"
    std::string name() const;
};

struct Register {
    std::string name;
    Type type = Type::b32;
};

/// Bytes of an initialiser that hold part of an address.
struct Relocation {
    std::size_t offset = 0;
    std::string symbol;
    std::int64_t addend = 0;
    bool generic = false;     // else the address within the symbol's own space
    unsigned first_byte = 0;  // of the address
    unsigned bytes = 8;
};

struct Variable {
    std::string name;
    Space space = Space::global;
    Type type = Type::b8;
    std::size_t bytes = 0;  // 0 for an array of unknown size
    std::size_t alignment = 1;
    bool is_extern = false;
    std::vector<std::byte> initial;  // zeros follow
    std::vector<Relocation> relocations;
};

struct Function {
    std::string name;
    bool is_entry = false;
    bool is_defined = false;
    std::vector<Variable> results;
    std::vector<Variable> parameters;
    /// Declared in the body: local and shared arrays, and the arguments of calls.
    std::vector<Variable> variables;
    std::vector<Register> registers;
    std::vector<Instruction> body;
    /// "maxntid" to {256, 1, 1}, and the like.
    std::map<std::string, std::vector<std::uint64_t>, std::less<>> directives;
    /// The labels of each `.branchtargets` list.
    std::map<std::string, std::vector<std::string>> branch_targets;

    RegisterId add_register(Type type);
};

struct Module {
    std::string target;  // "sm_90"
    std::vector<Variable> variables;
    std::vector<Function> functions;
    std::map<int, std::string> files;
    std::vector<Location> locations;

    const Function* find_function(std::string_view name) const;
};

}  // namespace flagsweep::ptx
