#include "studies/blame/listing.hpp"

#include <algorithm>
#include <filesystem>
#include <map>
#include <sstream>

#include "base/status.hpp"
#include "ptx/inspect.hpp"
#include "ptx/parser.hpp"
#include "toolchain/words.hpp"

namespace flagsweep {
namespace {

bool is_float_operation(const ptx::Instruction& instruction) {
    return is_one_of(
               instruction.opcode,
               "add sub mul fma mad div rcp sqrt rsqrt sin cos tanh lg2 ex2 abs neg min max set setp cvt") &&
           std::ranges::any_of(instruction.modifiers, [](const std::string& modifier) {
               return starts_with_one_of(modifier, "f16 bf16 f32 f64");
           });
}

/// By PTX line, from 1.
std::vector<bool> inline_assembly_lines(const std::vector<std::string>& text) {
    std::vector<bool> inside{false};
    for (const std::string& line : text)
        inside.push_back(line.ends_with("// begin inline asm") ||
                         (inside.back() && !line.ends_with("// end inline asm")));
    return inside;
}

class OperationLister {
public:
    OperationLister(const std::string& ptx, const std::vector<std::string>& user_files)
        : module_(ptx::parse(ptx)) {
        std::istringstream lines(ptx);
        for (std::string line; std::getline(lines, line);) listing_.text.push_back(std::move(line));
        in_assembly_ = inline_assembly_lines(listing_.text);
        // NVRTC writes paths in full, and the user's spelling is wanted back.
        const auto full = [](const std::string& path) {
            std::error_code ignored;
            return std::filesystem::weakly_canonical(std::filesystem::absolute(path), ignored);
        };
        for (const auto& [number, path] : module_.files) {
            for (const std::string& file : user_files)
                if (full(file) == full(path)) user_files_[number] = file;
        }
    }

    Listing list() && {
        for (const ptx::Function& function : module_.functions) list_function(function);
        return std::move(listing_);
    }

private:
    void list_function(const ptx::Function& function) {
        roots_.clear();
        literals_.clear();
        for (std::size_t index = 0; index < function.body.size(); ++index) {
            const ptx::Instruction& instruction = function.body[index];
            if (is_float_operation(instruction)) listing_.operations.push_back(describe(function, index));
            follow_values(instruction);
        }
    }

    Operation describe(const ptx::Function& function, std::size_t index) const {
        const ptx::Instruction& instruction = function.body[index];
        const std::string text = ptx::to_string(function, instruction);
        Operation operation{
            .instruction = instruction,
            .operands =
                split_at(text.substr(text.find(instruction.name()) + instruction.name().size()), ", \t"),
            .line = own_line(instruction).value_or(SourceLine{}),
            .place = function.name,
            .is_inline_assembly = in_assembly_.at(instruction.ptx_line)};
        if (operation.line.number == 0) operation.line = line_of_first_use(function, index);
        for (const SourcePosition& position : ptx::inline_stack(module_, instruction.location))
            if (position.line > 0) operation.place += " " + to_string(position);
        if (instruction.operands.empty()) return operation;
        const ptx::Operand& last = instruction.operands.back();
        if (instruction.opcode == "rcp" && last.is_register() && roots_.contains(last.reg))
            operation.root = roots_.at(last.reg);
        if (instruction.opcode == "div") {
            const auto literal = last.is_register() ? literals_.find(last.reg) : literals_.end();
            const ptx::Operand& divisor = literal == literals_.end() ? last : literal->second;
            constexpr std::uint64_t f32_fraction = 0x7fffff;
            operation.only_scales =
                divisor.kind == ptx::Operand::Kind::f32 && (divisor.bits & f32_fraction) == 0;
        }
        return operation;
    }

    void follow_values(const ptx::Instruction& instruction) {
        if (instruction.is_label() || instruction.opcode == "bra") roots_.clear();
        for (const ptx::RegisterId written : ptx::registers_written(instruction)) {
            literals_.erase(written);
            std::erase_if(roots_, [&](const auto& root) {
                const auto& operands = listing_.operations[root.second].instruction.operands;
                return std::ranges::count(operands, ptx::Operand::of_register(written)) > 0;
            });
            if (instruction.opcode == "mov") literals_[written] = instruction.operands.back();
            if (instruction.opcode == "sqrt" && is_float_operation(instruction) &&
                instruction.operands.front() != instruction.operands.back())
                roots_[written] = listing_.operations.size() - 1;
        }
    }

    std::optional<SourceLine> own_line(const ptx::Instruction& instruction) const {
        for (int at = instruction.location; at >= 0; at = module_.locations[at].inlined_at) {
            const ptx::Location& location = module_.locations[at];
            if (const auto file = user_files_.find(location.file); file != user_files_.end())
                return location.line == 0 ? std::nullopt
                                          : std::optional(SourceLine{file->second, location.line});
        }
        return std::nullopt;
    }

    SourceLine line_of_first_use(const ptx::Function& function, std::size_t index) const {
        if (function.body[index].location < 0) return {};
        std::vector<ptx::RegisterId> results = ptx::registers_written(function.body[index]);
        for (std::size_t later = index + 1; later < function.body.size(); ++later) {
            const ptx::Instruction& user = function.body[later];
            const auto read = ptx::registers_read(user);
            if (std::ranges::find_first_of(read, results) == read.end()) continue;
            if (const auto line = own_line(user)) return {line->file, line->number, true};
            std::ranges::copy(ptx::registers_written(user), std::back_inserter(results));
        }
        return {};
    }

    ptx::Module module_;
    Listing listing_;
    std::vector<bool> in_assembly_;
    std::map<int, std::string> user_files_;
    std::map<ptx::RegisterId, std::size_t> roots_;
    std::map<ptx::RegisterId, ptx::Operand> literals_;
};

/// Flags turn the members of a family into each other, one for one.
std::string family_and_place(const Operation& operation) {
    const std::string& opcode = operation.instruction.opcode;
    if (is_one_of(opcode, "fma add sub")) return "sum " + operation.place;
    // Apart from other quotients, since an rsqrt that is made of the two may lose its place.
    if (opcode == "rsqrt" || operation.root) return "inverse root " + operation.place;
    if (is_one_of(opcode, "div rcp")) return "quotient " + operation.place;
    return opcode + " " + operation.place;
}

bool rounds_once(const Operation& operation) {
    const ptx::Instruction& instruction = operation.instruction;
    return instruction.opcode == "fma" ||
           (is_one_of(instruction.opcode, "div rcp sqrt") && instruction.has("rn"));
}

}  // namespace

bool Operation::is_f32_division() const {
    return is_one_of(instruction.opcode, "div rcp") && instruction.has("f32");
}

Listing list_operations(const std::string& ptx, const std::vector<std::string>& user_files) {
    try {
        return OperationLister(ptx, user_files).list();
    } catch (const ptx::ParseError& error) {
        throw VariantFailure(Status::unsupported, error.what());
    }
}

void mark_explicit(Listing& listing, const Listing& twin) {
    std::map<std::string, std::vector<Operation*>> ours;
    std::map<std::string, std::vector<bool>> theirs;
    for (Operation& operation : listing.operations) ours[family_and_place(operation)].push_back(&operation);
    for (const Operation& operation : twin.operations)
        theirs[family_and_place(operation)].push_back(rounds_once(operation));
    for (const auto& [key, operations] : ours) {
        const std::vector<bool>& kept = theirs[key];
        const bool any_kept = std::count(kept.begin(), kept.end(), true) > 0;
        for (std::size_t index = 0; index < operations.size(); ++index)
            operations[index]->is_explicit = kept.size() == operations.size() ? kept[index] : any_kept;
    }
}

void locate_moved_divisions(Listing& listing, const Listing& fast) {
    std::vector<Operation*> moved;
    std::multiset<SourceLine> located;
    for (Operation& operation : listing.operations) {
        if (!operation.is_f32_division() || operation.only_scales) continue;
        if (operation.line.inferred)
            moved.push_back(&operation);
        else
            located.insert(operation.line);
    }
    std::vector<SourceLine> unclaimed;
    for (const Operation& operation : fast.operations) {
        if (operation.is_f32_division() && !operation.only_scales && located.extract(operation.line).empty())
            unclaimed.push_back(operation.line);
    }
    if (unclaimed.size() != moved.size()) return;
    for (std::size_t index = 0; index < moved.size(); ++index) moved[index]->line = unclaimed[index];
}

}  // namespace flagsweep
