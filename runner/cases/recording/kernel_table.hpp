#pragma once

#include "capture/log.hpp"
#include "cases/recording/sources.hpp"

namespace flagsweep {

/// A take whose kernels were all found in the sources.
struct KnownTake {
    std::string name;
    const capture::Take* take = nullptr;
    std::vector<KnownKernel> kernels;  // for each step; empty ones for copies
};

struct KernelTable {
    std::string text;
    std::set<std::string> files;  // of the capture, that the text names under data/
    std::vector<std::string> notes;
};

/// The take's [[kernel]] table. Throws InputError for what a config cannot say.
KernelTable kernel_table(const KnownTake& known, const SourceCopies& copies,
                         const std::filesystem::path& captured);

}  // namespace flagsweep
