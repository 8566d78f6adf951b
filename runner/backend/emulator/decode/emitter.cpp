#include "backend/emulator/decode/emitter.hpp"

#include <algorithm>
#include <cfenv>

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

#include "backend/emulator/instructions/basic.hpp"
#include "backend/emulator/instructions/special_registers.hpp"
#include "ptx/inspect.hpp"

namespace flagsweep::emulator {
namespace {

using OperandKind = ptx::Operand::Kind;

void set_rounding(int mode) {
#ifdef __x86_64__
    // No op computes on the x87, and fesetround spends most of its time on that.
    static_assert(FE_DOWNWARD << 3 == _MM_ROUND_DOWN && FE_UPWARD << 3 == _MM_ROUND_UP);
    _mm_setcsr(_MM_MASK_MASK | _MM_EXCEPT_MASK | mode << 3);
#else
    std::fesetround(mode);
#endif
}

/// The host's arithmetic does the rounding. No compiler moves it across the indirect call.
void run_in_rounding_mode(Context& context, const Op& op, Mask lanes) {
    set_rounding(static_cast<int>(op.immediate));
    op.inner(context, op, lanes);
    set_rounding(FE_TONEAREST);
}

void run_refused(Context& context, const Op& op, Mask /*lanes*/) {
    throw VariantFailure(Status::unsupported, context.launch->kernel->refusals[op.immediate]);
}

void run_frame_address(Context& context, const Op& op, Mask lanes) {
    Lanes<u64> address;
    address.fill(stack_start + context.frame.offset + op.immediate);
    commit(context, op.results[0], address, lanes);
}

u64 sign_bits_of(Type type) {
    if (type == Type::f16x2 || type == Type::bf16x2) return 0x80008000;
    if (!ptx::is_float(type)) throw Refusal();
    return u64{1} << (8 * ptx::size_of(type) - 1);
}

}  // namespace

Emitter::Emitter(const ptx::Function& source, Function& function, KernelSymbols& symbols, bool is_traced)
    : source_(source),
      function_(function),
      symbols_(symbols),
      is_traced_(is_traced),
      flow_(analyse_control_flow(source)),
      registers_(assign_registers(source, flow_)),
      block_starts_(flow_.blocks.size()) {
    symbols_.enter(source, function);
    function_.poisoned = registers_.read_before_written;
}

void Emitter::begin_block(std::size_t block) { block_starts_[block] = function_.ops.size(); }

void Emitter::begin_instruction(const ptx::Instruction& instruction) {
    for (const Slot slot : scratch_) registers_.file.release(slot);
    scratch_.clear();
    instruction_ = &instruction;
    guarded_ = {.location = instruction.location};
    ++uncounted_;
    if (const auto& guard = instruction.guard) {
        Slot slot = registers_.slots[guard->reg];
        const auto written = ptx::registers_written(instruction);
        if (slot.width == Width::predicate && std::count(written.begin(), written.end(), guard->reg) != 0)
            slot = apply(copy_of(slot.width), {slot});
        guarded_.guard = slot.offset;
        guarded_.guard_flip = guard->negated ? all_lanes : 0;
    }
    first_op_ = function_.ops.size();
}

void Emitter::refuse_instruction(const std::string& message) {
    auto& refusals = symbols_.kernel().refusals;
    function_.ops.resize(first_op_);
    emit({.run = run_refused, .immediate = static_cast<s64>(refusals.size())});
    refusals.push_back(message);
}

void Emitter::hoist_if_uniform() {
    const auto written = ptx::registers_written(*instruction_);
    if (is_traced_ || function_.ops.size() != first_op_ + 1 || written.size() != 1) return;
    Op& op = function_.ops.back();
    Slot& home = registers_.slots[written.front()];
    const auto is_known = [](Slot source) { return source == Slot() || source.bank == Bank::constants; };
    // A guard must be among the registers.
    if (!op.is_uniform || !std::ranges::all_of(op.sources, is_known) || home.width == Width::predicate ||
        !registers_.has_one_definition[written.front()])
        return;
    op.results[0] = home = symbols_.new_constant(home.width);
    symbols_.kernel().preamble.push_back(op);
    function_.ops.pop_back();
}

/// Every block ends in a flow op, where the lanes that run may meet others.
void Emitter::end_block(std::size_t block) {
    guarded_ = {.location = guarded_.location};
    if (const auto next = flow_.blocks[block].falls_into)
        emit({.immediate = static_cast<s64>(*next), .flow = Flow::jump});
}

void Emitter::finish() {
    for (std::size_t index = 0; index < function_.ops.size(); ++index)
        if (Op& op = function_.ops[index]; op.flow == Flow::jump)
            op.immediate = static_cast<s64>(block_starts_[op.immediate] - index);
    function_.register_bytes = registers_.file.bytes();
}

Type Emitter::result_type() const {
    for (const std::string& modifier : instruction_->modifiers)
        if (const auto parsed = ptx::parse_type(modifier)) return *parsed;
    throw Refusal();
}

Type Emitter::type() const {
    if (const auto last = instruction_->type()) return *last;
    throw Refusal();
}

const ptx::Operand& Emitter::operand(std::size_t index) const {
    if (index >= operand_count()) throw Refusal("it has too few operands");
    return instruction_->operands[index];
}

bool Emitter::is_used(const ptx::Operand& destination) const {
    return destination.is_register() ? registers_.readers[destination.reg] > 0
                                     : destination.kind != OperandKind::sink;
}

Slot Emitter::scratch(Width width) { return scratch_.emplace_back(registers_.file.acquire(width)); }

Slot Emitter::carry_flag() {
    if (!carry_) {
        registers_.file.forget_released();
        carry_ = function_.poisoned.emplace_back(registers_.file.acquire(Width::predicate));
    }
    return *carry_;
}

Slot Emitter::register_slot(const ptx::Operand& operand) const {
    if (!operand.is_register() || source_.registers[operand.reg].type == Type::b128) throw Refusal();
    return registers_.slots[operand.reg];
}

Slot Emitter::negate(Slot value) {
    if (value.width == Width::predicate) return apply(predicate_xor, {value, constant(1, value.width)});
    return apply(value.width == Width::wide ? simd<bit_xor<u64>> : simd<bit_xor<u32>>,
                 {value, constant(sign_bits_of(type()), value.width)});
}

Slot Emitter::read(const ptx::Operand& operand, Type type) {
    const Width width = width_of(type);
    Slot value;
    if (operand.is_immediate())
        value = constant(ptx::literal_bits(operand, type), width);
    else if (operand.kind == OperandKind::symbol)
        value = address_of(symbols_.find(operand.name), operand.bits, width);
    else if (operand.kind == OperandKind::special)
        value = resize(read_special_register(*this, operand.name), width);
    else
        value = resize(register_slot(operand), width);
    return operand.negated ? negate(value) : value;
}

Slots Emitter::sources(const Operation& operation) {
    if (operand_count() > operation.arity + 1) throw Refusal("it has too many operands");
    Slots slots;
    for (std::size_t index = 1; index < operand_count(); ++index)
        slots.push_back(source(index, operation.sources[index - 1]));
    return slots;
}

Slot Emitter::address_of(const Symbol& symbol, u64 offset, Width width) {
    const u64 address = symbol.address + offset;
    if (symbol.storage == ptx::Space::global && width != Width::wide)
        throw Refusal("its address has 32 bits");
    if (symbol.storage != ptx::Space::local) return constant(address, width);
    const Slot result = scratch(Width::wide);
    emit({.run = run_frame_address, .results = {result}, .immediate = static_cast<s64>(address)});
    return resize(result, width);
}

Slot Emitter::apply(const Operation& operation, const Slots& sources) {
    if (sources.size() != operation.arity) throw Refusal("it has too few operands");
    Op op{.run = operation.run,
          .results = {scratch(width_of(operation.result))},
          .is_uniform = operation.is_pure};
    for (std::size_t index = 0; index < sources.size(); ++index) {
        if (sources[index].width != width_of(operation.sources[index])) throw Refusal();
        op.sources[index] = sources[index];
    }
    return emit(op).results[0];
}

Slot Emitter::apply_rounded(const Operation& operation, const Slots& sources) {
    const Slot result = apply(operation, sources);
    if (has("rz") || has("rm") || has("rp")) {
        Op& op = function_.ops.back();
        op.inner = std::exchange(op.run, run_in_rounding_mode);
        op.immediate = has("rz") ? FE_TOWARDZERO : has("rm") ? FE_DOWNWARD : FE_UPWARD;
    }
    return result;
}

Slot Emitter::resize(Slot value, Width width, bool is_signed) {
    if (value.width == width) return value;
    if (width == Width::predicate) throw Refusal();
    if (width == Width::narrow) return apply(simd<cast<u32, u64>>, {value});
    return apply(is_signed ? simd<cast<s64, s32>> : simd<cast<u64, u32>>, {value});
}

void Emitter::move(Slot target, Slot value) {
    if (target == value) return;
    const bool just_made = function_.ops.size() > first_op_ && function_.ops.back().results[0] == value &&
                           std::find(scratch_.begin(), scratch_.end(), value) != scratch_.end();
    if (!just_made) apply(copy_of(target.width), {value});
    function_.ops.back().results[0] = target;
}

void Emitter::write(const ptx::Operand& destination, Slot value, bool is_signed) {
    if (destination.kind == OperandKind::sink) return;
    const Slot target = register_slot(destination);
    move(target, resize(value, target.width, is_signed));
}

Slot Emitter::result_slot(const ptx::Operand& destination, Width width) {
    const bool fits = destination.is_register() && register_slot(destination).width == width;
    return fits ? register_slot(destination) : scratch(width);
}

std::optional<Slots> Emitter::take_back(const Operation& operation, std::size_t index) {
    const ptx::Operand& made = operand(index);
    if (is_traced_ || function_.ops.size() != first_op_ || first_op_ == 0 || !made.is_register() ||
        registers_.readers[made.reg] != 1)
        return std::nullopt;
    const Op last = function_.ops.back();
    if (last.run != operation.run || last.guard != 0 || last.results[0] != registers_.slots[made.reg])
        return std::nullopt;
    function_.ops.resize(--first_op_);
    return Slots(last.sources.begin(), last.sources.begin() + static_cast<std::ptrdiff_t>(operation.arity));
}

Op& Emitter::emit(const Op& op) {
    Op& added = function_.ops.emplace_back(op);
    added.guard = guarded_.guard;
    added.guard_flip = guarded_.guard_flip;
    added.location = guarded_.location;
    if (op.flow != Flow::none) added.weight = std::exchange(uncounted_, 0);
    return added;
}

Op& Emitter::jump_to(const std::string& label) {
    const auto block = flow_.block_of_label.find(label);
    if (block == flow_.block_of_label.end()) throw Refusal("its label is not defined");
    return emit({.immediate = static_cast<s64>(block->second), .flow = Flow::jump});
}

void Emitter::gate() {
    symbols_.kernel().has_gates = true;
    emit({.flow = Flow::gate});
}

}  // namespace flagsweep::emulator
