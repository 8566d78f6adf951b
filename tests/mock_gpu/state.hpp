#pragma once

#include <cstdlib>
#include <fstream>
#include <string>

/// The mock GPUs' state is files in the folder MOCK_GPU, so that it outlives a worker as a real one's does.
inline std::string state_path(const std::string& name) { return std::getenv("MOCK_GPU") + ("/" + name); }

inline bool is_set(const std::string& name) { return std::ifstream(state_path(name)).is_open(); }

inline unsigned state_number(const std::string& name, unsigned otherwise) {
    unsigned number = 0;
    return std::ifstream(state_path(name)) >> number ? number : otherwise;
}
