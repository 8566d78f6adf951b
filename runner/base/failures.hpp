#pragma once

#include <string>

namespace flagsweep {

/// The system's words for an error number, followed by any of the process's own limits that can cause it:
/// "File too large; `ulimit -f` allows 500.0 KiB".
std::string describe_errno(int error);

/// For any exception but an InputError: whether the machine lacked something. The rest are flagsweep's own
/// bugs.
bool is_the_machines(const std::exception& error);

/// The cause in words that say whose fault it is.
std::string describe_failure(const std::exception& error);

}  // namespace flagsweep
