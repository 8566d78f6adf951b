#pragma once

#include "engine/session.hpp"
#include "model/trace.hpp"

namespace flagsweep {

/// Traces a variant of a case. If `device` is an emulator, it must be using the case's setup, and does the
/// work; otherwise an emulator is started. Throws VariantFailure.
TraceReport trace_case(Session& session, Device* device, const Case& planned, const Variant& variant,
                       TraceGoal goal, double budget_s);

/// The baseline without the flags that approximate, whose harm is not the code's fault.
Variant without_approximations(const Case& planned, const Variant& variant);

struct UsersFile {
    std::string path;  // as the user spells it
    std::string text;
};

/// The source that was compiled, for a file that a trace names.
std::optional<UsersFile> users_file(const Case& planned, const std::string& traced_path);

/// For an output of a trace with TraceGoal::truth.
TrueValues shadow_values(const Case& planned, const Output& output, const OutputTrace& traced);

}  // namespace flagsweep
