#pragma once

#include <stdexcept>
#include <string_view>

#include "ptx/module.hpp"

namespace flagsweep::ptx {

/// Reads "PTX line 12: expected ';', found '}'".
class ParseError : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// Checks syntax and resolves names. It accepts any opcode and modifiers.
Module parse(std::string_view text);

}  // namespace flagsweep::ptx
