#pragma once

#include <map>
#include <string>
#include <vector>

#include "cases/toml/config/config.hpp"
#include "model/variant.hpp"

namespace flagsweep {

/// What replaces an argument's own keys. Empty members change nothing.
struct ArgumentEdit {
    std::string init;  // the one to keep of a list
    std::string file;
    std::vector<std::size_t> shape;
    std::vector<std::string> value;
    std::vector<std::string> range;
};

/// One case of a kernel, with other inputs.
struct CaseEdits {
    std::string kernel;
    NamedTexts params;
    NamedTexts defines;
    std::vector<std::string> variants;
    std::map<std::string, ArgumentEdit> arguments;  // a field of an array is "p.x"
};

/// A config of that case alone, which may be saved in any folder. Reference files and recorded results are
/// of the old inputs, and are left out.
std::string case_text(const Config& config, const CaseEdits& edits);

}  // namespace flagsweep
