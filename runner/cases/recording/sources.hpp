#pragma once

#include <map>
#include <set>

#include "cases/recording/build_lines.hpp"
#include "cases/recording/debug_info.hpp"
#include "toolchain/pool.hpp"

namespace flagsweep {

/// One of the program's files, built for its types.
struct KnownSource {
    BuildUnit unit;
    std::vector<std::string> files;  // itself, and the headers that it may include
    std::set<std::string> kernels;   // mangled
    std::unique_ptr<const DebugInfo> info;
    std::string failure;  // why it does not build
};

/// A recorded kernel in the sources.
struct KnownKernel {
    const KnownSource* source = nullptr;
    std::string entry;
    const std::vector<Declared>* parameters = nullptr;
};

class ProgramSources {
public:
    /// Builds each file that mentions one of the mangled `kernels` with debug information. Throws
    /// MachineError.
    ProgramSources(const std::vector<BuildUnit>& units, const std::set<std::string>& kernels,
                   int architecture);

    /// `neighbours` are the kernels of its cubin, which tell apart static kernels of one name.
    std::optional<KnownKernel> find(const Launch& launch, const std::set<std::string>& neighbours) const;

    const std::vector<KnownSource>& sources() const { return sources_; }

private:
    std::vector<KnownSource> sources_;
};

/// Copies sources and their headers below a recording, in their own arrangement.
class SourceCopies {
public:
    SourceCopies(const std::set<const KnownSource*>& sources, const std::filesystem::path& recording);

    /// From the recording's folder.
    std::string path_of(const std::filesystem::path& original) const;

    /// As typed for nvcc, with the copies' paths and without the math flags.
    std::vector<std::string> options_of(const KnownSource& source) const;

private:
    bool has_copy_below(const std::filesystem::path& folder) const;

    std::filesystem::path root_;
    std::set<std::filesystem::path> copied_;
};

}  // namespace flagsweep
