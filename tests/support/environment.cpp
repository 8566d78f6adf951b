#include "support/environment.hpp"

#include <cstdlib>

namespace flagsweep::test {

std::map<std::string, std::function<void()>>& worker_commands() {
    static std::map<std::string, std::function<void()>> commands;
    return commands;
}

ScopedVariable::ScopedVariable(std::string name, const std::string& value) : name_(std::move(name)) {
    if (const char* before = std::getenv(name_.c_str())) before_ = before;
    setenv(name_.c_str(), value.c_str(), 1);
}

ScopedVariable::~ScopedVariable() {
    before_ ? setenv(name_.c_str(), before_->c_str(), 1) : unsetenv(name_.c_str());
}

}  // namespace flagsweep::test
