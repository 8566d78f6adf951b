#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <string_view>

namespace flagsweep::fuzz {

/// Gives any bytes to one parser and to what reads its result. A refusal of the kind that the parser
/// promises is caught; any other exception is a finding.
using Target = void (*)(std::string_view input);

void expression(std::string_view input);
void ptx_module(std::string_view input);
void npy_file(std::string_view input);
void csv_file(std::string_view input);
void source(std::string_view input);
void config(std::string_view input);
void journal(std::string_view input);

/// By the name of the folder under tests/fuzz/inputs.
const std::map<std::string, Target>& targets();

/// Throws std::logic_error unless `holds`.
void require(bool holds, const char* promise);

/// A file in a folder that lasts as long as the process.
std::filesystem::path scratch_file(std::string_view name, std::string_view content);

/// Runs `action`, and says whether it got through without a `Refusal`.
template <typename Refusal, typename Action>
bool accepted(const Action& action) {
    try {
        action();
        return true;
    } catch (const Refusal&) {
        return false;
    }
}

}  // namespace flagsweep::fuzz
