#include "base/status.hpp"

#include <algorithm>
#include <array>

namespace flagsweep {
namespace {

constexpr std::array<std::string_view, 7> status_names{
    "ok", "out_of_tolerance", "compile_error", "launch_error", "crash", "timeout", "unsupported"};
constexpr std::array<std::string_view, 4> fault_names{"other", "out_of_bounds", "too_big_to_emulate",
                                                      "machine"};

template <typename Enum, std::size_t count>
std::optional<Enum> named(const std::array<std::string_view, count>& names, std::string_view name) {
    const auto* found = std::find(names.begin(), names.end(), name);
    if (found == names.end()) return std::nullopt;
    return static_cast<Enum>(found - names.begin());
}

}  // namespace

std::string_view to_string(Status status) { return status_names.at(static_cast<std::size_t>(status)); }

std::optional<Status> parse_status(std::string_view name) { return named<Status>(status_names, name); }

std::string_view to_string(Fault fault) { return fault_names.at(static_cast<std::size_t>(fault)); }

std::optional<Fault> parse_fault(std::string_view name) { return named<Fault>(fault_names, name); }

}  // namespace flagsweep
