#pragma once

#include <unordered_map>

#include "capture/library/address_space.hpp"
#include "capture/library/store.hpp"
#include "capture/log.hpp"

namespace flagsweep::capture {

/// A copy or a memset that has ended. A memset, and the host, have a source that is in no region.
struct Transfer {
    std::uint64_t to = 0;
    std::uint64_t from = 0;
    std::uint64_t bytes = 0;  // in each row
    std::uint64_t rows = 1;
    std::uint64_t to_pitch = 0;
    std::uint64_t from_pitch = 0;
};

/// Gathers one take. Memory is kept as it is when a step first reaches it, which is how it was when the take
/// began, as far as the take can tell. Calls throw std::runtime_error.
class TakeMaker {
public:
    TakeMaker(const AddressSpace& space, Store& store, std::uint64_t launch)
        : space_(space), store_(store), take_{launch} {}

    /// Before it starts. `variables` are those of its module.
    void add_launch(Step step, const std::vector<std::uint64_t>& variables);
    void add_transfer(const Transfer& transfer);
    /// Before the program frees the memory.
    void let_go(std::uint64_t address);
    /// After the last launch.
    void finish();

    Take& take() { return take_; }

private:
    std::size_t reach(const Region& region);
    void keep_reached();
    void find_pointers(Store::Piece piece, std::uint64_t offset, std::vector<Relocation>& found);
    std::size_t keep_written(std::uint64_t address, std::uint64_t bytes);

    const AddressSpace& space_;
    Store& store_;
    Take take_;
    std::unordered_map<std::uint64_t, std::size_t> places_;  // by serial
    std::map<std::size_t, std::uint64_t> live_;              // addresses, by place
    std::vector<std::size_t> unkept_;
};

}  // namespace flagsweep::capture
