#pragma once

#include <deque>
#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "model/element_type.hpp"

namespace flagsweep {

struct TypeLayout;

/// Some numbers or pointers in a row, within a type.
struct Member {
    std::string path;  // "position.x"; empty where the type is no struct
    std::size_t at = 0;
    std::size_t count = 1;
    ElementType type = ElementType::u8;  // u64 for a pointer
    const TypeLayout* pointee = nullptr;
    bool is_const_pointee = false;
    /// Of a union, bit fields or `void`: bytes that may hold anything.
    bool is_opaque = false;

    std::size_t bytes() const { return count * traits(type).bytes; }
};

/// A C++ type, with its structs and arrays flattened.
struct TypeLayout {
    std::size_t bytes = 1;
    std::vector<Member> members{{.is_opaque = true}};
    /// Such addresses are of one build's machine code, and mean nothing in another's.
    bool holds_code_address = false;
    bool holds_texture = false;           // or a surface
    const TypeLayout* element = nullptr;  // of an array of structs

    bool is_struct() const { return members.size() != 1 || !members.front().path.empty(); }
};

struct Declared {
    std::string name;
    const TypeLayout* type = nullptr;
};

/// What a cubin that was built with -G says of its kernels and variables.
struct DebugInfo {
    std::map<std::string, std::vector<Declared>> functions;  // their parameters, by full name
    std::map<std::string, const TypeLayout*> variables;      // by mangled name
    std::deque<TypeLayout> types;
};

/// Empty for a cubin without debug information.
std::unique_ptr<const DebugInfo> read_debug_info(std::string cubin);

/// The files in a cubin's table of lines, which -lineinfo and -G both give.
std::vector<std::filesystem::path> files_with_lines(std::string cubin);

}  // namespace flagsweep
