#pragma once

#include <memory>
#include <unordered_map>

#include "capture/library/address_space.hpp"
#include "capture/library/driver.hpp"
#include "capture/library/store.hpp"

namespace flagsweep::capture {

/// The cubins that the program has loaded, and their variables.
class Modules {
public:
    struct Loaded {
        std::string file;  // in the store
        std::vector<std::uint64_t> variables;
    };

    void add_cubin(std::string_view bytes);

    /// Stores the kernel's cubin and enters its variables in the address space, the first time for each
    /// module. Throws std::runtime_error.
    const Loaded& of(CUfunction function, const std::string& kernel, AddressSpace& space, const Store& store);

    /// The handles of a context that is destroyed may come again.
    void forget_handles() { loaded_.clear(); }

private:
    std::unordered_multimap<std::string, std::shared_ptr<const std::string>> cubins_;  // by kernel
    std::unordered_map<CUmodule, Loaded> loaded_;
};

}  // namespace flagsweep::capture
