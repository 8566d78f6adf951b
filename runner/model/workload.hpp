#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "model/element_type.hpp"

namespace flagsweep {

/// What a buffer holds when a run starts: `in` and `inout` their initial bytes, `scratch` zeros,
/// `out` poison.
enum class Role : std::uint8_t { in, out, inout, scratch };

inline bool is_output(Role role) { return role == Role::out || role == Role::inout; }
inline bool is_input(Role role) { return role == Role::in || role == Role::inout; }

/// Eight bytes of a parameter or a buffer, which the back end fills with an address.
struct Relocation {
    std::size_t at = 0;
    std::size_t buffer = 0;  // index into Workload::buffers
    std::size_t offset = 0;  // in that buffer
};

/// A buffer as the kernel finds it in memory: layout and padding are already applied.
struct DeviceBuffer {
    std::string name;
    ElementType type = ElementType::f32;
    Role role = Role::in;
    std::size_t bytes = 0;
    /// If set, the buffer is the start of this `__constant__` or `__device__` variable (a key of
    /// Module::lowered_names) in every module that has it. Outputs are read from the last such module.
    std::string symbol;
    /// For `in` and `inout`. Whoever loads the workload keeps these bytes alive until the next one.
    std::span<const std::byte> initial;
    /// Among the initial bytes. They lead to the memory that a buffer has in the first step.
    std::vector<Relocation> pointers;
    /// Equal in two workloads only if `initial` is; 0 says nothing.
    std::uint64_t serial = 0;
};

struct Parameter {
    enum class Kind : std::uint8_t { scalar, pointer, structure };

    std::string name;
    Kind kind = Kind::scalar;
    ElementType type = ElementType::f32;  // of a scalar's lanes, or of what a pointer points to
    std::vector<std::byte> bytes;
    std::vector<Relocation> pointers;
    bool is_untyped = false;  // a pointer that fits any
    /// Where the value depends on the step: the bytes for each step after the first, in a row.
    std::vector<std::byte> later_bytes;

    std::span<const std::byte> bytes_in(std::uint64_t step) const {
        if (step == 0 || later_bytes.empty()) return bytes;
        return std::span(later_bytes).subspan((step - 1) * bytes.size(), bytes.size());
    }
};

struct Dim3 {
    std::uint32_t x = 1;
    std::uint32_t y = 1;
    std::uint32_t z = 1;

    std::uint64_t volume() const { return std::uint64_t{x} * y * z; }
};

/// Of `rows` times `bytes`, between two buffers.
struct Copy {
    std::size_t from = 0;
    std::size_t from_offset = 0;
    std::size_t to = 0;
    std::size_t to_offset = 0;
    std::size_t bytes = 0;
    std::size_t rows = 1;
    std::size_t from_pitch = 0;
    std::size_t to_pitch = 0;
};

struct Launch {
    std::size_t module = 0;  // index into Program::modules
    std::string entry;       // as the user wrote it: a key of Module::lowered_names
    Dim3 grid;
    Dim3 block;
    std::uint32_t dynamic_shared_bytes = 0;
    std::vector<Parameter> parameters;
    std::optional<Copy> copy;  // in place of a kernel
};

/// All that a case does on a device, whichever variant does it. One run is `steps` times the launches.
struct Workload {
    std::vector<DeviceBuffer> buffers;
    std::vector<Launch> launches;
    std::uint64_t steps = 1;
    /// Pairs of buffers of equal size whose memory is exchanged after each step, the last included: a name
    /// means the memory that it would be bound to in the next step. Every run starts unexchanged.
    std::vector<std::pair<std::size_t, std::size_t>> swaps;
};

/// Whether runs are expected to overwrite the buffer's initial bytes.
inline bool is_restored(const Workload& workload, std::size_t buffer) {
    const Role role = workload.buffers[buffer].role;
    const auto is_swapped = [&](const auto& pair) { return pair.first == buffer || pair.second == buffer; };
    const auto is_overwritten = [&](const Launch& launch) {
        return launch.copy && launch.copy->to == buffer;
    };
    return role == Role::inout ||
           (role == Role::in && (std::ranges::any_of(workload.swaps, is_swapped) ||
                                 std::ranges::any_of(workload.launches, is_overwritten)));
}

}  // namespace flagsweep
