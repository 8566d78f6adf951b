#pragma once

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

namespace flagsweep {

enum class Status : std::uint8_t {
    ok,
    out_of_tolerance,
    compile_error,
    launch_error,
    crash,
    timeout,
    unsupported
};

std::string_view to_string(Status status);
std::optional<Status> parse_status(std::string_view name);

/// Ends one variant, not the sweep: it becomes a row with this status and this one-line cause.
class VariantFailure : public std::runtime_error {
public:
    VariantFailure(Status status, const std::string& cause) : std::runtime_error(cause), status_(status) {}

    Status status() const { return status_; }

private:
    Status status_;
};

}  // namespace flagsweep
