#include "base/failures.hpp"

#include <fmt/core.h>
#include <sys/resource.h>

#include <cerrno>
#include <cstring>
#include <system_error>

#include "base/errors.hpp"
#include "base/status.hpp"
#include "base/text.hpp"

namespace flagsweep {

std::string describe_errno(int error) {
    std::string text = std::strerror(error);
    const auto add = [&](bool applies, auto resource, char option, bool in_bytes) {
        rlimit limit{};
        if (!applies || getrlimit(resource, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) return;
        text += fmt::format(
            "; `ulimit -{}` allows {}", option,
            in_bytes ? format_bytes(static_cast<double>(limit.rlim_cur)) : std::to_string(limit.rlim_cur));
    };
    add(error == EFBIG, RLIMIT_FSIZE, 'f', true);
    add(error == ENOMEM || error == EAGAIN, RLIMIT_AS, 'v', true);  // a thread's stack counts too
    add(error == ENOMEM || error == EAGAIN, RLIMIT_DATA, 'd', true);
    add(error == EAGAIN, RLIMIT_NPROC, 'u', false);
    add(error == EMFILE, RLIMIT_NOFILE, 'n', false);
    return text;
}

std::string describe_failure(const std::exception& error) {
    if (dynamic_cast<const std::bad_alloc*>(&error) != nullptr)
        return "out of host memory: " + describe_errno(ENOMEM);
    if (const auto* refusal = dynamic_cast<const std::system_error*>(&error)) {
        const std::string cause = describe_errno(refusal->code().value());
        return error.what() + cause.substr(std::min(cause.find(';'), cause.size()));
    }
    if (is_the_machines(error)) return error.what();
    return fmt::format("internal error: {}. This is a bug in flagsweep, not in your files or your machine",
                       error.what());
}

bool is_the_machines(const std::exception& error) {
    // A VariantFailure gets this far only where a device or a compiler fails outside any row.
    return dynamic_cast<const VariantFailure*>(&error) != nullptr ||
           dynamic_cast<const MachineError*>(&error) != nullptr ||
           dynamic_cast<const std::bad_alloc*>(&error) != nullptr ||
           dynamic_cast<const std::system_error*>(&error) != nullptr;
}

}  // namespace flagsweep
