#include "hopper/harness.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "toolchain/compiler.hpp"

namespace flagsweep::hopper {
namespace {

constexpr const char* probe_entry = "probe";

Parameter buffer_parameter(std::size_t buffer) {
    return {.kind = Parameter::Kind::pointer, .bytes = std::vector<std::byte>(8), .pointers = {{0, buffer}}};
}

/// The loads are volatile so that the compiler shares nothing between snippets.
std::string snippet_source(const Snippet& snippet, std::size_t column, std::size_t rows) {
    const auto constraint = [](unsigned bits) { return bits == 16 ? 'h' : bits == 32 ? 'r' : 'l'; };
    std::string sources;
    for (unsigned source = 0; source < snippet.source_count(); ++source) {
        sources += fmt::format("{}\"{}\"((u{})in[{} + i])", source == 0 ? "" : ", ",
                               constraint(snippet.source_bits), snippet.source_bits, source * rows);
    }
    return fmt::format("    {{ u{} d; asm volatile(\"{}\" : \"={}\"(d) : {}); out[{} + i] = d; }}\n",
                       snippet.result_bits, snippet.ptx, constraint(snippet.result_bits), sources,
                       column * rows);
}

}  // namespace

std::vector<std::string> each_alternative(const std::string& pattern) {
    const std::size_t open = pattern.find('(');
    if (open == std::string::npos) return {pattern};
    const std::size_t close = pattern.find(')', open);
    std::vector<std::string> all;
    for (std::size_t begin = open + 1; begin <= close;) {
        const std::size_t end = std::min(pattern.find('|', begin), close);
        const auto rest = each_alternative(pattern.substr(0, open) + pattern.substr(begin, end - begin) +
                                           pattern.substr(close + 1));
        all.insert(all.end(), rest.begin(), rest.end());
        begin = end + 1;
    }
    return all;
}

Module compile_probe(const std::string& source, const std::vector<std::string>& options) {
    const std::string types =
        "typedef unsigned short u16; typedef unsigned u32; typedef unsigned long long u64; ";
    return compile({.source = snapshot_text("probe.cu", types + "\n" + source),
                    .options = options,
                    .entries = {probe_entry}});
}

ProbeResult run_probe(Backend& backend, const Module& module, const ProbeRun& run) {
    const auto block = static_cast<std::uint32_t>(std::min<std::size_t>(run.threads, 256));
    Launch launch = {.entry = probe_entry,
                     .grid = {static_cast<std::uint32_t>(run.threads / block)},
                     .block = {block},
                     .parameters = {buffer_parameter(0), buffer_parameter(1)}};
    launch.parameters.insert(launch.parameters.end(), run.scalars.begin(), run.scalars.end());
    const DeviceBuffer input = {.name = "in",
                                .type = ElementType::u64,
                                .bytes = run.input.size_bytes(),
                                .initial = std::as_bytes(run.input)};
    const DeviceBuffer output = {
        .name = "out", .type = ElementType::u64, .role = Role::out, .bytes = 8 * run.output_words};
    const Workload workload = {.buffers = {input, output}, .launches = {launch}};
    const Program program = {{module}};
    backend.load_workload(workload);
    ProbeResult result = {Words(run.output_words), backend.run(backend.load_program(program), {}).notes};
    backend.read(1, 0, std::as_writable_bytes(std::span(result.output)));
    return result;
}

Snippet Snippet::of(const std::string& opcode, unsigned sources, unsigned result_bits, unsigned source_bits) {
    std::string ptx = opcode + " %0";
    for (unsigned source = 1; source <= sources; ++source) ptx += fmt::format(", %{}", source);
    return {ptx + ";", result_bits, source_bits};
}

unsigned Snippet::source_count() const {
    unsigned count = 3;
    while (count > 1 && ptx.find(fmt::format("%{}", count)) == std::string::npos) --count;
    return count;
}

Words run_snippets(Backend& backend, std::span<const Snippet> snippets, const Words& operands,
                   std::size_t rows) {
    std::string source =
        "extern \"C\" __global__ void probe(const volatile u64* in, u64* out) {\n"
        "    const u64 i = blockIdx.x * blockDim.x + threadIdx.x;\n";
    for (std::size_t column = 0; column < snippets.size(); ++column) {
        source += snippet_source(snippets[column], column, rows);
    }
    const ProbeRun run = {.input = operands, .output_words = snippets.size() * rows, .threads = rows};
    return run_probe(backend, compile_probe(source + "}\n"), run).output;
}

}  // namespace flagsweep::hopper
