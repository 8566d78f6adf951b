#pragma once

#include <string>

#include "cases/toml/init/survey.hpp"
#include "model/workload.hpp"
#include "toolchain/source/declarations.hpp"
#include "toolchain/source/unit.hpp"

namespace flagsweep {

/// The macro whose absence a compiler's message complains of. Empty if there is none.
std::string missing_macro(const CompileRequest& request, const std::string& message);

/// A type or a number, as the macro's uses in `tokens` suggest.
std::string guess_macro_value(const std::string& name, TokenSpan tokens);

/// For each template parameter: what the file itself passes, else its default, else a usual value.
NamedValues guess_template_values(const Unit& unit, const Declaration& kernel, bool from_uses);

/// `out` if the body only assigns to the pointer's elements, `in` if it only reads them.
Role guess_role(const std::string& pointer, TokenSpan body);

/// PyTorch's 16-bit types that the file's `AT_DISPATCH` macros would run the kernel with.
std::vector<std::string> dispatched_types(const Unit& unit, const Declaration& kernel);

/// The index of the template parameter that those macros choose.
std::optional<std::size_t> dispatched_parameter(const Unit& unit, const Declaration& kernel);

}  // namespace flagsweep
