#pragma once

#include <string>

namespace flagsweep {

/// While it lives, it names what the command is doing, for a user who has to wait. For one thread at a time.
class Activity {
public:
    explicit Activity(std::string doing);
    ~Activity();
    Activity(const Activity&) = delete;
    Activity& operator=(const Activity&) = delete;

    /// Empty if nothing is named. Any thread may ask.
    static std::string current();

private:
    std::string outer_;
};

}  // namespace flagsweep
