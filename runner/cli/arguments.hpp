#pragma once

namespace flagsweep {

/// Parses the command line and runs its command. Returns the exit status.
int dispatch(int argc, char** argv);

}  // namespace flagsweep
