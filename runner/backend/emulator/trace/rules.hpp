#pragma once

#include <functional>

#include "backend/emulator/decode/emitter.hpp"
#include "backend/emulator/trace/tracer.hpp"

/// A rule adds the ops that keep the shadows in step with one kind of instruction. They run before or after
/// the instruction's own ops, and change no real bits. To add one, declare it below and list its opcodes in
/// rules.cpp.
namespace flagsweep::emulator::trace {

/// An operand's real bits and its shadow. What is no register has an empty shadow.
struct Traced {
    Slot real;
    Slot shadow{.bank = Bank::constants, .width = Width::narrow};
    Type type = Type::b32;
    bool negated = false;

    std::array<Cell, 2> cells(const Context& context, unsigned lane) const {
        return {shadow_of(context, shadow).get(lane), shadow.width == Width::wide && ptx::size_of(type) == 8
                                                          ? shadow_of(context, shadow, 1).get(lane)
                                                          : Cell()};
    }
    void set(const Context& context, unsigned lane, const std::array<Cell, 2>& written) const {
        for (unsigned word = 0; word < words_in(shadow); ++word)
            shadow_of(context, shadow, word).set(lane, written[word]);
    }
    Mask marked(const Context& context) const {
        return shadow_of(context, shadow).marked | shadow_of(context, shadow, words_in(shadow) - 1).marked;
    }
    void clear(const Context& context, Mask lanes) const {
        for (unsigned word = 0; word < words_in(shadow); ++word)
            shadow_of(context, shadow, word).clear(lanes);
    }
};

/// Decodes one function for tracing.
class Instrumenter {
public:
    Instrumenter(Emitter& emitter, Instrumentation& code);

    /// For the instruction that the emitter has begun. `decode` emits its own ops.
    void instrument(const std::function<void()>& decode);

    // The rest is for rules.
    Emitter& out() { return out_; }
    Instrumentation& code() { return code_; }
    bool diagnoses() const { return code_.goal == TraceGoal::diagnose; }

    /// Emits the instruction's own ops. A rule calls it once.
    void execute() { (*decode_)(); }
    /// Of those ops, the index in the function of the first that passes the test.
    std::optional<std::size_t> own_op(bool (*test)(const Op&));

    /// Before `execute`. Its real bits outlast the instruction, even if that overwrites the register.
    Traced source(const ptx::Operand& operand, Type type);
    /// After `execute`. A sink gets a scratch shadow.
    Traced result(const ptx::Operand& operand, Type type);

    Site site();
    /// For an instruction that gives a float. If it rounds, `precision` is that of its result, and otherwise
    /// 0. `part` tells two kinds of rounding on one line apart.
    Site float_site(int precision, const std::string& part = "");

    /// The operand's bits, if it is a literal or a register that only ever holds one.
    std::optional<u64> literal(const ptx::Operand& operand, Type type) const;
    bool is_sum(const ptx::Operand& operand) const;
    /// Whether arithmetic on the instruction's own line makes the operand.
    bool is_made_on_this_line(const ptx::Operand& operand);

    /// An op that calls `run(context, detail, lanes)`.
    template <auto run, typename Detail>
    Op op_for(Detail detail) {
        return {.run = [](Context& context, const Op& op,
                          Mask lanes) { run(context, *static_cast<const Detail*>(op.detail), lanes); },
                .detail = out_.keep(std::move(detail))};
    }
    template <auto run, typename Detail>
    void emit(Detail detail) {
        out_.emit(op_for<run>(std::move(detail)));
    }
    /// Likewise, but ahead of the op with this index.
    void insert(std::size_t index, const Op& op);

private:
    void find_needed_registers();
    bool is_in_library(const ptx::Instruction& instruction) const;
    bool is_root(const ptx::Instruction& instruction) const;
    std::vector<ptx::RegisterId> inputs_of(const ptx::Instruction& instruction) const;
    Site site_at(int location, const std::string& part = "");

    Emitter& out_;
    Instrumentation& code_;
    const ptx::Function& function_;
    const std::function<void()>* decode_ = nullptr;
    std::size_t first_op_ = 0;
    std::vector<std::vector<const ptx::Instruction*>> writers_;  // by register
    std::vector<bool> is_needed_;
    std::map<int, std::pair<SourcePosition, int>> users_lines_;  // by location
};

/// The instruction that a traced build puts after each call of the math library: `marker.exp.f32 d, result,
/// x`.
inline constexpr std::string_view marker_opcode = "flagsweep";

using Rule = void (*)(Instrumenter&);

void trace_arithmetic(Instrumenter& in);  // of floats, markers too
void trace_comparison(Instrumenter& in);
void trace_conversion(Instrumenter& in);
void trace_integer(Instrumenter& in);
void trace_move(Instrumenter& in);
void trace_selection(Instrumenter& in);
void trace_shuffle(Instrumenter& in);
void trace_load(Instrumenter& in);
void trace_store(Instrumenter& in);
void trace_copy(Instrumenter& in);
void trace_bulk_copy(Instrumenter& in);
void trace_atomic(Instrumenter& in);
void trace_quantisation(Instrumenter& in);  // to fp8
void trace_matrix_access(Instrumenter& in);
void trace_matrix_product(Instrumenter& in);
void trace_transposition(Instrumenter& in);
/// For any other instruction: bits that pass through keep their shadow, and what else is made of rounded
/// floats is lost.
void trace_bits(Instrumenter& in);

/// Like `in.execute()`, and gives the index of the op that does the work.
std::size_t execute_matrix_instruction(Instrumenter& in);

/// The register of an address. Only a diagnosis follows it.
Traced base_of(Instrumenter& in, const ptx::Operand& address);
/// An index that is wrong makes what it finds, or places, wrong too.
Taint taint_of_address(const Context& context, const Traced& base, unsigned lane);

/// Of either byte of the piece.
Taint taint_of_byte(const Context& context, const Site& site, unsigned lane, Piece piece);

/// The taint of a value whose shadow cannot be followed here.
Taint lose_track(const Context& context, const Site& site, unsigned lane);

/// What an integer's taint becomes where its sign is read, or where it is not.
Taint taint_after_reading(const Context& context, Taint taint, bool reads_sign);

/// The sum or product `truth` of 32-bit integers, whose worst taint is `inherited`.
Cell integer_result(const Context& context, const Site& site, unsigned lane, double truth, Taint inherited,
                    const std::function<std::string()>& operation);

}  // namespace flagsweep::emulator::trace
