#include "model/status.hpp"

#include <algorithm>
#include <array>

namespace flagsweep {
namespace {

constexpr std::array<std::string_view, 7> status_names{
    "ok", "out_of_tolerance", "compile_error", "launch_error", "crash", "timeout", "unsupported"};

}  // namespace

std::string_view to_string(Status status) { return status_names.at(static_cast<std::size_t>(status)); }

std::optional<Status> parse_status(std::string_view name) {
    const auto* found = std::find(status_names.begin(), status_names.end(), name);
    if (found == status_names.end()) return std::nullopt;
    return static_cast<Status>(found - status_names.begin());
}

}  // namespace flagsweep
