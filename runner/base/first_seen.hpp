#pragma once

#include <string>
#include <unordered_map>
#include <vector>

namespace flagsweep {

/// Numbers names in the order in which they first appear.
class FirstSeen {
public:
    std::size_t index_of(const std::string& name) {
        const auto [entry, is_new] = indices_.try_emplace(name, names_.size());
        if (is_new) names_.push_back(name);
        return entry->second;
    }
    const std::vector<std::string>& names() const { return names_; }

private:
    std::unordered_map<std::string, std::size_t> indices_;
    std::vector<std::string> names_;
};

}  // namespace flagsweep
