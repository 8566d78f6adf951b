#include "toolchain/ptx/switches.hpp"

#include <algorithm>
#include <sstream>

namespace flagsweep {
namespace {

constexpr std::string_view switch_mark = "0; // flagsweep switch: ";

MathCall switched_call_at(const std::string& ptx, std::size_t at) {
    at += switch_mark.size();
    std::istringstream words(ptx.substr(at, ptx.find('\n', at) - at));
    MathCall call;
    std::getline(words >> call.name >> call.intrinsic >> call.position.line >> std::ws, call.position.file);
    return call;
}

}  // namespace

std::vector<MathCall> switched_calls(const std::string& ptx) {
    std::vector<MathCall> calls;
    for (std::size_t at = ptx.find(switch_mark); at != std::string::npos; at = ptx.find(switch_mark, at + 1))
        calls.push_back(switched_call_at(ptx, at));
    return calls;
}

std::string with_switches_on(const std::string& ptx, const std::vector<SourcePosition>& lines) {
    std::string text = ptx;
    for (std::size_t at = ptx.find(switch_mark); at != std::string::npos;
         at = ptx.find(switch_mark, at + 1)) {
        const SourcePosition place = switched_call_at(ptx, at).position;
        if (std::ranges::any_of(lines, [&](const SourcePosition& line) {
                return line.file == place.file && line.line == place.line;
            }))
            text[at] = '1';
    }
    return text;
}

}  // namespace flagsweep
