#include "toolchain/tools.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/wait.h>

#include <cstring>
#include <fstream>

#include "base/files.hpp"
#include "base/status.hpp"
#include "toolchain/compiler.hpp"
#include "toolchain/words.hpp"

namespace flagsweep {
namespace {

Paths paths_in(const char* variable) {
    const char* value = std::getenv(variable);
    const auto parts = split_at(value == nullptr ? "" : value, ":");
    return {parts.begin(), parts.end()};
}

std::vector<char*> pointers_to(std::vector<std::string>& words) {
    std::vector<char*> pointers;
    pointers.reserve(words.size() + 1);
    for (std::string& word : words) pointers.push_back(word.data());
    pointers.push_back(nullptr);
    return pointers;
}

}  // namespace

Paths folders_on_path() { return paths_in("PATH"); }

Paths folders_beside_nvrtc() {
    const auto library = nvrtc_info().library.parent_path();
    // CUDA 13's wheels; a toolkit or conda, with targets/x86_64-linux/lib; CUDA 12's wheels.
    Paths folders{library / "../bin", library / "../../../bin", library / "../../cuda_nvcc/bin"};
    for (auto& folder : folders) folder = folder.lexically_normal();
    return folders;
}

Paths folders_of_toolkits() {
    Paths folders;
    for (const char* variable : {"CUDA_PATH", "CUDA_HOME", "CONDA_PREFIX"})
        for (const auto& root : paths_in(variable)) folders.push_back(root / "bin");
    folders.emplace_back("/usr/local/cuda/bin");
    return folders;
}

Paths find_programs(const std::string& name, const std::vector<Paths>& folders) {
    Paths programs;
    std::error_code ignored;
    for (const Paths& list : folders)
        for (const auto& folder : list)
            if (const auto path = folder / name;
                is_regular_file(path, ignored) && access(path.c_str(), X_OK) == 0)
                programs.push_back(path);
    return programs;
}

Digest stamp_of(const Paths& files) {
    Digest digest;
    std::error_code ignored;
    for (const auto& file : files)
        digest =
            chain(digest, fmt::format("{} {} {}", canonical(file, ignored).string(), file_size(file, ignored),
                                      last_write_time(file, ignored).time_since_epoch().count()));
    return digest;
}

ToolFolder::ToolFolder() {
    // Another process may clear a folder away between its making and its locking.
    constexpr int attempts = 8;
    for (int attempt = 0; attempt < attempts; ++attempt)
        if (claim_.emplace(make_scratch_folder()).is_held()) return;
    throw MachineError("cannot make a temporary folder for the compiler; set TMPDIR to a folder with room");
}

std::string ToolFolder::write(std::string_view name, std::string_view content) const {
    std::string path = path_of(name);
    if (!(std::ofstream(path, std::ios::binary) << content << std::flush))
        throw MachineError(fmt::format("cannot write '{}'; set TMPDIR to a folder with room", path));
    return path;
}

std::string ToolFolder::read(std::string_view name) const {
    return std::filesystem::exists(path_of(name)) ? read_file(path_of(name)) : "";
}

ToolFolder::Outcome ToolFolder::run(std::vector<std::string> command) const {
    // The plan has put nvcc's two variables among the options already.
    std::vector<std::string> environment{"TMPDIR=" + claim_->path().string(), "LC_ALL=C"};
    for (char** variable = environ; *variable != nullptr; ++variable)
        if (!starts_with_one_of(*variable, "TMPDIR= LC_ALL= NVCC_PREPEND_FLAGS= NVCC_APPEND_FLAGS="))
            environment.emplace_back(*variable);

    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, path_of("log").c_str(),
                                     O_WRONLY | O_CREAT | O_TRUNC, 0600);
    posix_spawn_file_actions_adddup2(&files, STDOUT_FILENO, STDERR_FILENO);
    pid_t process = 0;
    const int error = posix_spawn(&process, command[0].c_str(), &files, nullptr, pointers_to(command).data(),
                                  pointers_to(environment).data());
    posix_spawn_file_actions_destroy(&files);
    if (error != 0)
        throw MachineError(fmt::format("cannot start '{}': {}", command[0], std::strerror(error)));
    int status = 0;
    while (waitpid(process, &status, 0) < 0 && errno == EINTR) continue;
    if (WIFSIGNALED(status))
        throw VariantFailure(Status::compile_error,
                             fmt::format("{} was killed by signal {}", command[0], WTERMSIG(status)),
                             Fault::machine);
    return {WEXITSTATUS(status) == 0, read("log")};
}

}  // namespace flagsweep
