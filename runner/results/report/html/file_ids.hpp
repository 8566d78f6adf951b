#pragma once

#include <map>
#include <string>
#include <string_view>

namespace flagsweep::html {

/// Reads each source file once.
class FileIds {
public:
    /// False for a file that is not here, as in a folder copied from another machine.
    bool is_edited(const std::string& path, std::string_view id_then);

private:
    std::map<std::string, std::string> ids_;
};

}  // namespace flagsweep::html
