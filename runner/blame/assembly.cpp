#include "blame/assembly.hpp"

#include "compile/words.hpp"
#include "model/text.hpp"

namespace flagsweep {
namespace {

/// Without the header, which NVRTC writes again, and without line information.
std::string as_string_literal(const std::string& ptx) {
    std::string literal;
    bool in_debug_section = false;
    for (const std::string& whole : split_at(ptx, "\n")) {
        const std::string_view line = trim(whole);
        in_debug_section |= line.starts_with(".section");
        const bool is_dropped =
            in_debug_section || line.starts_with("//") ||
            is_one_of(line.substr(0, line.find_first_of(" \t")), ".version .target .address_size .file .loc");
        if (!is_dropped)
            literal += replace_all(replace_all(std::string(line), "\\", "\\\\"), "\"", "\\\"") + "\\n";
        in_debug_section &= !line.ends_with('}');
    }
    return literal;
}

}  // namespace

CompileRequest assembly_request(const std::string& ptx, const CompileRequest& original) {
    // The assembly closes the kernel that holds it, and opens another for the brace that NVRTC adds.
    const std::string source = R"(extern "C" __global__ void __flagsweep_before() { asm volatile("ret; }\n)" +
                               as_string_literal(ptx) + R"(.entry __flagsweep_after() {"); })";
    CompileRequest request{.source = snapshot_text("mixed.cu", source),
                           .architecture = original.architecture};
    for (const std::string& option : original.options) {
        if (!starts_with_one_of(option, "--pre-include= --define-macro= --generate-line-info"))
            request.options.push_back(option);
    }
    return request;
}

}  // namespace flagsweep
