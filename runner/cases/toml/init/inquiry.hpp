#pragma once

#include <map>
#include <string>
#include <vector>

#include "toolchain/signature.hpp"
#include "toolchain/source/declarations.hpp"

namespace flagsweep {

struct OutlinedUnit {
    Unit unit;
    Outline outline;
};

/// The questions that `init` has for the compiler about one file. A compilation may take a second for its
/// headers alone, so none is made twice, headers are precompiled, and kernels can be asked about together.
/// What is not said to return a failure throws VariantFailure.
class Inquiry {
public:
    const OutlinedUnit& read(const CompileRequest& request);

    /// Prepares the answers of `parameters` for all of the request's entries, if they compile together.
    void expect(const CompileRequest& request);

    /// Of the request's one entry.
    const std::vector<CppType>& parameters(const CompileRequest& request);

    std::vector<CppType> types(const CompileRequest& request, const std::vector<std::string>& questions);

    /// Why the request's one entry cannot be promoted. Empty if it can.
    std::string promotion_obstacle(CompileRequest request);

    /// As `promotion_obstacle`, for entries that have a body and no f64 output. It gives only the first.
    std::string joint_promotion_obstacle(CompileRequest request);

private:
    BuildHooks hooks_for(const CompileRequest& request);

    std::map<Defines, OutlinedUnit> units_;
    std::map<std::pair<Defines, std::string>, std::vector<CppType>> parameters_;
    std::map<Digest, CompilerOutput> outputs_;
};

}  // namespace flagsweep
