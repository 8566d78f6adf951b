#include "backend/emulator/instructions/system_calls.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdio>

#include "backend/emulator/instructions/access.hpp"
#include "backend/emulator/instructions/memory.hpp"

namespace flagsweep::emulator {
namespace {

constexpr std::size_t longest_field = 4096;

std::string read_device_string(Context& context, const Op& op, unsigned lane, u64 address) {
    std::string text;
    while (text.size() < Console::limit_bytes) {
        const auto character = static_cast<char>(*resolve(context, op, lane, address++, 1, false));
        if (character == '\0') break;
        text += character;
    }
    return text;
}

/// One thread's call of printf. Its arguments lie in memory, each aligned to its size.
class PrintCall {
public:
    PrintCall(Context& context, const Op& op, unsigned lane)
        : context_(context), op_(op), lane_(lane), next_(read_lane(context, op.sources[1], lane)) {}

    std::string format(std::string_view rest) {
        std::string text;
        while (!rest.empty()) {
            const std::size_t percent = std::min(rest.find('%'), rest.size());
            const std::size_t end = rest.find_first_not_of("-+ #0123456789.*hlzjt", percent + 1);
            if (end == std::string_view::npos) return text.append(rest);
            text.append(rest.substr(0, percent)).append(field(rest.substr(percent, end + 1 - percent)));
            rest.remove_prefix(end + 1);
        }
        return text;
    }

    u32 arguments_taken() const { return taken_; }

private:
    template <typename T>
    T take() {
        next_ = (next_ + sizeof(T) - 1) / sizeof(T) * sizeof(T);
        T value;
        std::memcpy(&value, resolve(context_, op_, lane_, next_, sizeof(T), false), sizeof(T));
        next_ += sizeof(T);
        ++taken_;
        return value;
    }

    template <typename T>
    static std::string printed(const std::string& specification, T value) {
        std::array<char, longest_field> text{};
        const int length = std::snprintf(text.data(), text.size(), specification.c_str(), value);
        return {text.data(), std::min<std::size_t>(std::max(length, 0), text.size() - 1)};
    }

    std::string field(std::string_view whole) {
        const char conversion = whole.back();
        const auto is_one_of = [&](std::string_view set) {
            return set.find(conversion) != std::string_view::npos;
        };
        if (conversion == '%') return "%";
        if (!is_one_of("diouxXcpseEfFgGaA")) return std::string(whole);
        const std::size_t length_at = std::min(whole.find_first_of("hlzjt"), whole.size() - 1);
        std::string head;
        for (const char c : whole.substr(0, length_at))
            head += c == '*' ? std::to_string(take<s32>()) : std::string(1, c);

        if (conversion == 's') {
            const u64 address = take<u64>();
            return printed(head + 's', address == 0
                                           ? "(null)"
                                           : read_device_string(context_, op_, lane_, address).c_str());
        }
        if (conversion == 'p') return fmt::format("{:#x}", take<u64>());
        if (conversion == 'c') return printed(head + 'c', take<s32>());
        if (is_one_of("eEfFgGaA")) return printed(head + conversion, take<double>());
        if (whole[length_at] == 'h') return printed(head + 'h' + conversion, take<s32>());
        if (length_at + 1 == whole.size()) return printed(head + conversion, take<s32>());
        return printed(head + "ll" + conversion, take<long long>());
    }

    Context& context_;
    const Op& op_;
    unsigned lane_;
    u64 next_;
    u32 taken_ = 0;
};

void run_printf(Context& context, const Op& op, Mask lanes) {
    for (const unsigned lane : LanesIn(lanes)) {
        const u64 format = read_lane(context, op.sources[0], lane);
        PrintCall call(context, op, lane);
        if (format != 0)
            context.launch->console->print(call.format(read_device_string(context, op, lane, format)));
        write_lane(context, op.results[0], lane, format != 0 ? call.arguments_taken() : ~0U);
    }
}

void run_failed_assertion(Context& context, const Op& op, Mask lanes) {
    const unsigned lane = first_lane(lanes);
    const std::string condition =
        read_device_string(context, op, lane, read_lane(context, op.sources[0], lane));
    crash(context, op, lane, "failed assertion '" + condition.substr(0, condition.find('\n')) + "'");
}

}  // namespace

void decode_system_call(Emitter& out, const std::string& name, std::span<const ptx::Operand> arguments,
                        std::span<const ptx::Operand> results) {
    if (name == "__assertfail" && !arguments.empty()) {
        out.emit({.run = run_failed_assertion, .sources = {load_variable(out, arguments[0], Type::u64)}});
    } else if (name == "vprintf" && arguments.size() == 2) {
        out.gate();
        const Slot count = out.scratch(Width::narrow);
        out.emit({.run = run_printf,
                  .sources = {load_variable(out, arguments[0], Type::u64),
                              load_variable(out, arguments[1], Type::u64)},
                  .results = {count}});
        for (const ptx::Operand& result : results) store_variable(out, result, Type::u32, count);
    } else {
        throw Refusal("it calls '" + readable_name(name) + "'");
    }
}

}  // namespace flagsweep::emulator
