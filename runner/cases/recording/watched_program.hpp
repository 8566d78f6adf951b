#pragma once

#include <sys/types.h>

#include <filesystem>

#include "capture/log.hpp"

namespace flagsweep {

/// Both throw MachineError.
std::filesystem::path find_capture_library();
std::filesystem::path find_cupti();

/// The user's program, running with the capture library in it. Its input and output are this process's own.
class WatchedProgram {
public:
    /// Makes the folder `captured`, and removes it again at the end. Throws InputError if the program cannot
    /// be started, and MachineError without the library or CUPTI.
    WatchedProgram(std::vector<std::string> command, capture::Request request,
                   std::filesystem::path captured);
    ~WatchedProgram();
    WatchedProgram(const WatchedProgram&) = delete;
    WatchedProgram& operator=(const WatchedProgram&) = delete;

    /// Its exit status as a shell gives it.
    int wait() const;
    void send(int signal) const;

private:
    std::filesystem::path captured_;
    pid_t process_ = 0;
};

}  // namespace flagsweep
