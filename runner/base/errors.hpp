#pragma once

#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace flagsweep {

/// A place in a user's file. Lines and columns count from 1; 0 means unknown.
struct SourcePosition {
    std::string file;
    int line = 0;
    int column = 0;
};

/// `file:line:column`, without the parts that are unknown.
std::string to_string(const SourcePosition& position);

/// Bad usage, config or data file: exit status 2. Reads `file:line:column: error: cause`.
class InputError : public std::runtime_error {
public:
    InputError(SourcePosition position, const std::string& cause);
    explicit InputError(const std::string& cause) : InputError({}, cause) {}

    const SourcePosition& position() const { return position_; }
    const std::string& cause() const { return cause_; }

private:
    SourcePosition position_;
    std::string cause_;
};

/// The machine lacks or lost something: exit status 3.
class MachineError : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// "; did you mean 'fmad'?" where a candidate is near `word`, and otherwise nothing.
std::string spelling_hint(std::string_view word, const std::vector<std::string>& candidates);

}  // namespace flagsweep
