#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "model/element_type.hpp"
#include "toolchain/nvrtc/build.hpp"

namespace flagsweep {

/// A type as the compiler sees it, with typedefs and template parameters resolved.
struct CppType {
    std::string name;  // `float const*`
    std::size_t bytes = 0;
    bool is_pointer = false;  // or a reference

    // What is left without the pointer and without array bounds. An enum counts as its integer type.
    std::string element_name;
    std::size_t element_bytes = 0;  // 0 for void and for incomplete types
    bool element_is_const = false;
    /// PTX does not tell an address from an integer of its size.
    bool may_be_pointer = false;

    /// Nothing for void and for structs.
    std::optional<ValueType> element() const { return parse_value_type(element_name); }

    bool is_f64_output() const {
        const auto type = element();
        return is_pointer && !element_is_const && type && type->element == ElementType::f64;
    }
};

struct Signatures {
    std::vector<std::vector<CppType>> entries;
    std::vector<CppType> types;
    /// From `read_layouts`, for a request that promotes, unless there is no struct, `void*` or symbol to
    /// check.
    std::vector<std::string> layouts;
};

/// The parameters of each of the request's entries, and any further `types`, such as `decltype(taps)`.
/// Costs one compilation, and throws as `compile` does.
Signatures read_signatures(const CompileRequest& request, const std::vector<std::string>& types = {},
                           const BuildHooks& hooks = {});

}  // namespace flagsweep
