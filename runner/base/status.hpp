#pragma once

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

#include "base/errors.hpp"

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

/// What lies behind a failure, where something is done about it.
enum class Fault : std::uint8_t {
    other,
    out_of_bounds,
    too_big_to_emulate,
    machine,  // the device or the host, not the variant: it is tried again on resuming
};

std::string_view to_string(Fault fault);
std::optional<Fault> parse_fault(std::string_view name);

/// Ends one variant, not the sweep: it becomes a row with this status and this one-line cause.
class VariantFailure : public std::runtime_error {
public:
    VariantFailure(Status status, const std::string& cause, Fault fault = Fault::other,
                   SourcePosition position = {})
        : std::runtime_error(cause), status_(status), fault_(fault), position_(std::move(position)) {}

    Status status() const { return status_; }
    Fault fault() const { return fault_; }
    /// The source line that failed, where the back end knows it.
    const SourcePosition& position() const { return position_; }

private:
    Status status_;
    Fault fault_;
    SourcePosition position_;
};

}  // namespace flagsweep
