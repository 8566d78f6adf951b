#pragma once

#include <optional>
#include <string>

namespace flagsweep {

/// What stands for an f32 type or function in promoted code.
struct Counterpart {
    std::string name;
    std::string definition;  // empty if CUDA has it
};

std::optional<Counterpart> f64_counterpart(const std::string& name);

}  // namespace flagsweep
