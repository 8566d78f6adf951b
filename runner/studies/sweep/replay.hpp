#pragma once

#include "engine/session.hpp"
#include "results/analysis/answer.hpp"

namespace flagsweep {

struct ReplayCheck {
    bool gives_recorded_bits = false;
    std::vector<Statement> doubts;  // why not, and any bug that shows
};

/// Runs a recorded case's baseline, and compares it with what the program computed.
ReplayCheck check_replay(Session& session, const Case& planned);

}  // namespace flagsweep
