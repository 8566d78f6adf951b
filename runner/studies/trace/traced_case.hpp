#pragma once

#include "engine/session.hpp"
#include "model/diagnosis.hpp"

namespace flagsweep {

struct TracedLine {
    std::string file;  // empty for code without lines
    int number = 0;
    std::string source;
    Digest file_text;
    std::string part;  // where one line rounds in two ways, which of them
    double share = 0;
    std::optional<double> bits_lost;  // absent on a line that is listed only for its neighbours' sake
    bool is_first_nonfinite = false;
    std::string example;
};

struct TracedOutput {
    std::string name;
    std::optional<double> rel_l2_err;
    std::vector<TracedLine> lines;  // by file and number
    std::vector<std::string> notes;
};

struct TracedCase {
    const Case* planned = nullptr;
    std::string variant;
    std::string failure;  // why there is no trace
    std::vector<Diagnosis> bugs;
    std::vector<TracedOutput> outputs;
    std::vector<std::string> notes;
};

/// The session's device must be an emulator.
TracedCase trace_lines(Session& session, const Case& planned, const Variant& variant);

}  // namespace flagsweep
