#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ptx/module.hpp"
#include "studies/blame/mix.hpp"

namespace flagsweep {

/// A floating-point instruction, and what mixing must know about it.
struct Operation {
    ptx::Instruction instruction;
    std::vector<std::string> operands;  // as text
    SourceLine line;
    /// Its function and every call site that it was inlined at: equal in two builds of one text.
    std::string place;
    bool is_inline_assembly = false;
    /// The source asks for this very rounding, as `fmaf` and `__fdiv_rn` do, so no flag changes it.
    bool is_explicit = false;
    /// A division by a power of two, which precise builds make a multiplication.
    bool only_scales = false;
    /// For a reciprocal: the square root in its basic block that gave its operand.
    std::optional<std::size_t> root;

    bool is_f32_division() const;
};

/// PTX with line information.
struct Listing {
    std::vector<std::string> text;  // by line
    std::vector<Operation> operations;
};

/// Each operation gets its innermost line in one of `user_files`. Throws VariantFailure.
Listing list_operations(const std::string& ptx, const std::vector<std::string>& user_files);

/// `twin` is the same text with fusing, precise division or precise roots turned off. What it still
/// rounds in the same way is explicit.
void mark_explicit(Listing& listing, const Listing& twin);

/// A division that is hoisted out of a loop loses its line, but under -use_fast_math it keeps it. So
/// `fast`, such a build of the same source, gives it back wherever the two builds' divisions pair up.
void locate_moved_divisions(Listing& listing, const Listing& fast);

}  // namespace flagsweep
