#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/digest.hpp"
#include "toolchain/shortcuts/scratch.hpp"

namespace flagsweep {

using Paths = std::vector<std::filesystem::path>;

/// Where the toolkit's programs may be: the folders of PATH, and those of the installations that CUDA_PATH,
/// CUDA_HOME and the loaded NVRTC belong to.
Paths folders_on_path();
Paths folders_beside_nvrtc();
Paths folders_of_toolkits();

/// The programs named `name` in each of the lists of folders, in order.
Paths find_programs(const std::string& name, const std::vector<Paths>& folders);

/// Changes when one of the files is replaced. Compilers are too large to be read for each run.
Digest stamp_of(const Paths& files);

/// A scratch folder, and programs that keep their temporary files in it. They stay in this process's group,
/// and so end with a worker that is stopped. Calls throw MachineError.
class ToolFolder {
public:
    ToolFolder();

    std::string path_of(std::string_view name) const { return claim_->path() / name; }
    std::string write(std::string_view name, std::string_view content) const;
    std::string read(std::string_view name) const;

    struct Outcome {
        bool succeeded = false;
        std::string log;
    };

    /// Starts the program at the path `command[0]`, with no shell, and waits for it.
    Outcome run(std::vector<std::string> command) const;

private:
    std::optional<ScratchClaim> claim_;
};

}  // namespace flagsweep
