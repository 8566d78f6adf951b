#include "base/version.hpp"

namespace flagsweep {

std::string_view version() { return FLAGSWEEP_VERSION; }

}  // namespace flagsweep
