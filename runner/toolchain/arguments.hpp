#pragma once

#include <vector>

#include "toolchain/signature.hpp"

namespace flagsweep {

/// The first half of `check_arguments`: the request whose signatures the launches need.
CompileRequest signature_request(CompileRequest request, const std::vector<Launch>& launches);

/// The second half, given that request and its signatures.
void check_signatures(const CompileRequest& asked, const Signatures& signatures,
                      const std::vector<Launch>& launches);

}  // namespace flagsweep
