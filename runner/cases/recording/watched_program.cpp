#include "cases/recording/watched_program.hpp"

#include <fmt/format.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>

#include "base/files.hpp"
#include "toolchain/compiler.hpp"
#include "toolchain/tools.hpp"

namespace flagsweep {

std::filesystem::path find_capture_library() {
    const std::filesystem::path own = std::filesystem::canonical("/proc/self/exe").parent_path();
    for (const char* folder : {".", "../lib/flagsweep"}) {
        if (const auto path = own / folder / "libflagsweep-capture.so"; exists(path)) return canonical(path);
    }
    throw MachineError(
        "this flagsweep was built without CUPTI's headers, so it cannot record; install the CUDA Toolkit, "
        "and build it again");
}

std::filesystem::path find_cupti() {
    Paths folders{nvrtc_info().library.parent_path(),
                  nvrtc_info().library.parent_path() / "../../cuda_cupti/lib"};
    for (const Paths& programs : {folders_beside_nvrtc(), folders_of_toolkits()}) {
        for (const std::filesystem::path& bin : programs)
            folders.insert(folders.end(), {bin / "../lib64", bin / "../lib", bin / "../extras/CUPTI/lib64"});
    }
    for (const std::filesystem::path& folder : folders) {
        for (const char* name : {"libcupti.so.13", "libcupti.so.12"})
            if (exists(folder / name)) return canonical(folder / name);
    }
    throw MachineError(
        "record needs CUPTI, which is part of the CUDA Toolkit; set CUDA_PATH, or install cuda-cupti or the "
        "wheel nvidia-cuda-cupti");
}

WatchedProgram::WatchedProgram(std::vector<std::string> command, capture::Request request,
                               std::filesystem::path captured)
    : captured_(std::move(captured)) {
    const std::filesystem::path library = find_capture_library();
    request.cupti = find_cupti();
    remove_all(captured_);
    create_directories(captured_);
    replace_file(captured_ / capture::request_file, wire::pack(request));

    std::vector<std::string> variables{
        "CUDA_INJECTION64_PATH=" + library.string(),
        fmt::format("{}={}", capture::folder_variable, absolute(captured_).string())};
    for (char** variable = environ; *variable != nullptr; ++variable) {
        if (!std::string_view(*variable).starts_with("CUDA_INJECTION64_PATH="))
            variables.emplace_back(*variable);
    }
    const auto list_of = [](std::vector<std::string>& words) {
        std::vector<char*> list(words.size() + 1);
        std::ranges::transform(words, list.begin(), [](std::string& word) { return word.data(); });
        return list;
    };
    // This process blocks some signals and ignores others, and the program must not inherit that.
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    sigset_t signals;
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes, &signals);
    for (const int signal : {SIGPIPE, SIGXFSZ}) sigaddset(&signals, signal);
    posix_spawnattr_setsigdefault(&attributes, &signals);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
    const int error = posix_spawnp(&process_, command.front().c_str(), nullptr, &attributes,
                                   list_of(command).data(), list_of(variables).data());
    posix_spawnattr_destroy(&attributes);
    if (error == 0) return;
    remove_all(captured_);
    throw InputError(fmt::format("cannot start '{}': {}", command.front(), std::strerror(error)));
}

WatchedProgram::~WatchedProgram() {
    std::error_code ignored;
    remove_all(captured_, ignored);
    std::filesystem::remove(captured_.parent_path(), ignored);  // if nothing was recorded
}

int WatchedProgram::wait() const {
    // It stays a zombie, so that `send` cannot reach another process with its number.
    siginfo_t ended{};
    while (waitid(P_PID, process_, &ended, WEXITED | WNOWAIT) != 0 && errno == EINTR) continue;
    return ended.si_code == CLD_EXITED ? ended.si_status : 128 + ended.si_status;
}

void WatchedProgram::send(int signal) const { kill(process_, signal); }

}  // namespace flagsweep
