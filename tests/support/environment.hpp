#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>

namespace flagsweep::test {

/// What the test program runs in place of its tests when it is started as a worker, by command.
std::map<std::string, std::function<void()>>& worker_commands();

/// Sets an environment variable for as long as it lives.
class ScopedVariable {
public:
    ScopedVariable(std::string name, const std::string& value);
    ~ScopedVariable();
    ScopedVariable(const ScopedVariable&) = delete;
    ScopedVariable& operator=(const ScopedVariable&) = delete;

private:
    std::string name_;
    std::optional<std::string> before_;
};

}  // namespace flagsweep::test
