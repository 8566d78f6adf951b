#include "toolchain/nvcc/installation.hpp"

#include <fmt/core.h>

#include <map>

#include "toolchain/options.hpp"
#include "toolchain/tools.hpp"
#include "toolchain/words.hpp"

namespace flagsweep {
namespace {

std::string variable_named(const char* name) {
    const char* value = std::getenv(name);
    return value == nullptr ? "" : value;
}

/// As a shell finds a command.
Paths programs_for(const std::string& command) {
    return find_programs(command, {command.find('/') == std::string::npos ? folders_on_path() : Paths{""}});
}

}  // namespace

std::filesystem::path find_nvcc() {
    const std::string named = variable_named("CUDACXX");
    const Paths found =
        named.empty()
            ? find_programs("nvcc", {folders_on_path(), folders_beside_nvrtc(), folders_of_toolkits()})
            : programs_for(named);
    if (!found.empty()) return found.front();
    if (!named.empty())
        throw MachineError(fmt::format("nvcc was not found: CUDACXX names '{}', which is no program", named));
    throw MachineError(
        "nvcc was not found on PATH, beside NVRTC or under CUDA_PATH; install the CUDA Toolkit, or set "
        "CUDACXX to "
        "the path of nvcc");
}

std::string nvcc_version() {
    const std::string nvcc = find_nvcc();
    thread_local std::map<std::string, std::string> versions;
    if (versions.contains(nvcc)) return versions.at(nvcc);
    const auto [succeeded, log] = ToolFolder().run({nvcc, "--version"});
    constexpr std::string_view mark = ", V";
    const std::size_t at = log.find(mark);
    if (!succeeded || at == std::string::npos)
        throw MachineError(fmt::format("'{} --version' does not answer as nvcc does: {}", nvcc,
                                       log.substr(0, log.find('\n'))));
    return versions[nvcc] = log.substr(at + mark.size(), log.find('\n', at) - at - mark.size());
}

void choose_nvcc(SourceSnapshot& snapshot) {
    snapshot.compiler = Compiler::nvcc;
    snapshot.digest = chain(snapshot.digest, "nvcc " + nvcc_version());
}

Digest nvcc_identity(const std::vector<std::string>& options) {
    Paths files{find_nvcc()};
    const auto folder = canonical(files[0]).parent_path();
    for (const char* part :
         {"nvcc.profile", "ptxas", "../nvvm/bin/cicc", "../nvvm/libdevice/libdevice.10.bc"})
        files.push_back(folder / part);
    for (const std::filesystem::path libraries : option_values(options, "libdevice-directory"))
        files.push_back(libraries / "libdevice.10.bc");
    std::vector<std::string> hosts = option_values(options, "compiler-bindir");
    hosts.insert(hosts.end(), {variable_named("NVCC_CCBIN"), "gcc"});
    for (const std::string& host : hosts)
        for (const std::string& command : {host, host + "/gcc"})  // it may name a folder
            if (const Paths found = programs_for(command); !found.empty()) files.push_back(found.front());

    // The version tells of the real nvcc where a script stands in for it.
    Digest digest = chain(stamp_of(files), nvcc_version());
    for (const char* name : {"CPATH", "CPLUS_INCLUDE_PATH", "GCC_EXEC_PREFIX", "COMPILER_PATH", "INCLUDES",
                             "SYSTEM_INCLUDES", "CUDAFE_FLAGS", "NVCC_CCBIN"})
        digest = chain(digest, variable_named(name));
    return digest;
}

}  // namespace flagsweep
