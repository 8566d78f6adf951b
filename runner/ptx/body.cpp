#include "ptx/body.hpp"

#include <array>
#include <map>
#include <unordered_map>
#include <unordered_set>

#include "ptx/declarations.hpp"

namespace flagsweep::ptx {
namespace {

constexpr std::uint64_t most_registers = 1 << 22;
constexpr int deepest_operand = 4;

struct Scope {
    std::string suffix;  // makes its labels and variables unique in the function
    std::size_t first_instruction = 0;
    std::unordered_map<std::string, RegisterId> registers;
    std::unordered_set<std::string> symbols;

    void qualify(std::string& name) const {
        if (symbols.contains(name)) name += suffix;
    }
    void qualify(Operand& operand) const {
        if (operand.kind == Operand::Kind::symbol) qualify(operand.name);
        for (Operand& element : operand.elements) qualify(element);
    }
};

class BodyParser {
public:
    BodyParser(Lexer& lexer, Function& function, std::vector<Location>& locations)
        : lexer_(lexer), function_(function), locations_(locations) {}

    void parse() {
        lexer_.expect("{");
        scopes_.emplace_back();
        while (!scopes_.empty()) parse_statement();
    }

private:
    void parse_statement() {
        if (lexer_.accept("{")) {
            scopes_.push_back({"#" + std::to_string(++scope_count_), function_.body.size()});
        } else if (lexer_.accept("}")) {
            close_scope();
        } else if (lexer_.accept(".loc")) {
            parse_location();
        } else if (lexer_.accept(".reg")) {
            parse_registers();
        } else if (lexer_.accept(".pragma")) {
            if (lexer_.take().text.find("nounroll") != std::string_view::npos && !function_.body.empty())
                function_.body.back().no_unroll = true;
            lexer_.skip_past(";");
        } else if (at_variable(lexer_)) {
            for (Variable& variable : parse_variables(lexer_)) {
                variable.name = declare(variable.name);
                function_.variables.push_back(std::move(variable));
            }
        } else if (!lexer_.accept(";")) {
            parse_label_or_instruction();
        }
    }

    std::string declare(const std::string& name) {
        if (!scopes_.back().symbols.insert(name).second) lexer_.fail("'" + name + "' is declared twice");
        return name + scopes_.back().suffix;
    }

    /// Labels may be used before they are declared, so names are bound only here.
    void close_scope() {
        const Scope& scope = scopes_.back();
        if (!scope.suffix.empty() && !scope.symbols.empty()) {
            for (std::size_t index = scope.first_instruction; index < function_.body.size(); ++index)
                for (Operand& operand : function_.body[index].operands) scope.qualify(operand);
            for (auto& [name, labels] : function_.branch_targets)
                if (name.ends_with(scope.suffix))
                    for (std::string& label : labels) scope.qualify(label);
        }
        scopes_.pop_back();
    }

    std::array<int, 3> parse_place() {
        std::array<int, 3> place{};
        for (int& field : place) field = static_cast<int>(lexer_.integer());
        return place;
    }

    int add_location(const std::array<int, 3>& place, int inlined_at) {
        locations_.push_back({place[0], place[1], place[2], inlined_at});
        return latest_at_[place] = static_cast<int>(locations_.size()) - 1;
    }

    /// `inlined_at` gives only a place; that place's own call site is in the latest `.loc` for it.
    void parse_location() {
        const auto place = parse_place();
        int caller = -1;
        while (lexer_.accept(",")) {
            if (lexer_.word() == "inlined_at") {
                const auto site = parse_place();
                const auto known = latest_at_.find(site);
                caller = known != latest_at_.end() ? known->second : add_location(site, -1);
            } else {
                lexer_.take();
                if (lexer_.accept("+")) lexer_.integer();
            }
        }
        location_ = add_location(place, caller);
    }

    void parse_registers() {
        const auto type =
            lexer_.at(Token::Kind::dotted) ? parse_type(lexer_.peek().text.substr(1)) : std::nullopt;
        if (!type) lexer_.fail_expecting("a scalar type");
        lexer_.take();
        do {
            const std::string name(lexer_.word());
            if (lexer_.accept("<")) {
                const std::uint64_t count = lexer_.integer();
                if (count > most_registers) lexer_.fail("too many registers");
                for (std::uint64_t index = 0; index < count; ++index)
                    declare_register(name + std::to_string(index), *type);
                lexer_.expect(">");
            } else {
                declare_register(name, *type);
            }
        } while (lexer_.accept(","));
        lexer_.expect(";");
    }

    void declare_register(const std::string& name, Type type) {
        if (function_.registers.size() == most_registers) lexer_.fail("too many registers");
        scopes_.back().registers[name] = static_cast<RegisterId>(function_.registers.size());
        function_.registers.push_back({name, type});
    }

    void parse_label_or_instruction() {
        Instruction instruction{.location = location_, .ptx_line = lexer_.peek().line};
        if (lexer_.accept("@")) {
            instruction.guard = parse_operand(0);
            if (!instruction.guard->is_register()) lexer_.fail("a guard must be a predicate register");
        }
        const std::string word(lexer_.word());
        if (lexer_.accept(":")) return parse_labelled(declare(word));
        instruction.opcode = word;
        while (lexer_.at(Token::Kind::dotted))
            instruction.modifiers.emplace_back(lexer_.take().text.substr(1));
        instruction.operands = parse_operands(";", 0);
        function_.body.push_back(std::move(instruction));
    }

    void parse_labelled(const std::string& label) {
        if (lexer_.accept(".callprototype") || lexer_.accept(".calltargets")) {
            lexer_.skip_past(";");
        } else if (lexer_.accept(".branchtargets")) {
            for (const Operand& target : parse_operands(";", 0))
                function_.branch_targets[label].push_back(target.name);
        } else {
            function_.body.push_back({.label = label});
        }
    }

    std::vector<Operand> parse_operands(std::string_view closer, int depth) {
        if (depth > deepest_operand) lexer_.fail("operands are nested too deeply");
        std::vector<Operand> operands;
        if (lexer_.accept(closer)) return operands;
        do {
            Operand operand = parse_operand(depth);
            if (lexer_.accept("|")) {
                Operand pair{.kind = Operand::Kind::pair};
                pair.elements.push_back(std::move(operand));
                pair.elements.push_back(parse_operand(depth));
                operand = std::move(pair);
            }
            operands.push_back(std::move(operand));
        } while (lexer_.accept(","));
        lexer_.expect(closer);
        return operands;
    }

    Operand parse_operand(int depth) {
        if (lexer_.accept("{"))
            return {.kind = Operand::Kind::vector, .elements = parse_operands("}", depth + 1)};
        if (lexer_.accept("("))
            return {.kind = Operand::Kind::list, .elements = parse_operands(")", depth + 1)};
        if (lexer_.accept("[")) return parse_address(depth);
        const bool negated = lexer_.accept("!");
        Operand operand = parse_simple_operand();
        operand.negated = negated;
        if (operand.kind == Operand::Kind::symbol || operand.kind == Operand::Kind::integer)
            operand.bits += parse_offset();
        return operand;
    }

    std::uint64_t parse_offset() {
        std::uint64_t offset = 0;
        while (lexer_.accept("+") || lexer_.at("-")) offset += lexer_.integer();
        return offset;
    }

    Operand parse_address(int depth) {
        Operand address{.kind = Operand::Kind::address};
        address.elements.push_back(parse_simple_operand());
        address.bits = parse_offset();
        lexer_.accept(",");
        for (Operand& coordinate : parse_operands("]", depth + 1))
            address.elements.push_back(std::move(coordinate));
        return address;
    }

    Operand parse_simple_operand() {
        if (!lexer_.at(Token::Kind::word)) return lexer_.number();
        std::string name(lexer_.take().text);
        if (name == "_") return {};
        if (name == "WARP_SZ") return {.kind = Operand::Kind::integer, .bits = 32};
        // A selector such as `.x` or `.b0` makes a name that no declared register has.
        const bool selects = lexer_.at(Token::Kind::dotted);
        if (selects) name += lexer_.take().text;
        for (std::size_t depth = scopes_.size(); depth-- > 0;) {
            const Scope& scope = scopes_[depth];
            if (scope.symbols.contains(name)) return {.kind = Operand::Kind::symbol, .name = name};
            if (const auto found = scope.registers.find(name); found != scope.registers.end())
                return Operand::of_register(found->second);
        }
        return {.kind = selects || name[0] == '%' ? Operand::Kind::special : Operand::Kind::symbol,
                .name = name};
    }

    Lexer& lexer_;
    Function& function_;
    std::vector<Location>& locations_;
    std::vector<Scope> scopes_;
    std::map<std::array<int, 3>, int> latest_at_;
    int scope_count_ = 0;
    int location_ = -1;
};

}  // namespace

void parse_body(Lexer& lexer, Function& function, std::vector<Location>& locations) {
    BodyParser(lexer, function, locations).parse();
}

}  // namespace flagsweep::ptx
