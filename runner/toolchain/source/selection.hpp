#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <vector>

#include "toolchain/source/declarations.hpp"
#include "toolchain/source/unit.hpp"

namespace flagsweep {

struct SelectionRequest {
    /// The names to start from.
    NameSet roots;
    bool every_kernel = false;
    /// Functions and variables with no annotation are device code, as under NVRTC's -default-device.
    bool device_by_default = false;
    /// Keys of declarations that turned out not to compile. Those of one name go together, so that
    /// code that needs one fails, and never finds another in its place.
    NameSet excluded;
    std::set<const Declaration*> left_out;
    /// Each class gets a typedef `__flagsweep_members` with the types of its bases and data members.
    bool lists_members = false;
};

/// The part of a unit that some kernels need.
struct Selection {
    /// With the directives that are left for NVRTC.
    Tokens tokens;
    std::vector<const Declaration*> declarations;
    NameSet names;  // every identifier in it
    std::vector<std::string> headers;
};

/// Leaves out host code, and all that the roots do not lead to. Throws VariantFailure if what is left
/// depends on a macro that a missing header may define.
Selection select_device_code(const Unit& unit, const Outline& outline, const SelectionRequest& request);

bool is_host_code(const Declaration& declaration);

/// The keys that would exclude the declaration at `position`. None if it is a function, which is there
/// because the kernel calls it.
std::vector<std::string> exclusion_keys(const Unit& unit, const Selection& selection,
                                        const SourcePosition& position);

}  // namespace flagsweep
