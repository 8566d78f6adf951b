#pragma once

#include <map>
#include <set>

#include "model/program.hpp"
#include "model/workload.hpp"
#include "ptx/module.hpp"

namespace flagsweep::search {

/// All that one stored value may follow from, on any path through its kernel.
struct Slice {
    /// By buffer: each register that is loaded from it, as an instruction and a register, and the bytes.
    std::map<std::size_t, std::map<std::pair<std::size_t, ptx::RegisterId>, std::size_t>> loads;
    /// The opcodes and constants of its float arithmetic, which copies of the same code share.
    std::set<std::string> arithmetic;
    bool reads_index = false;  // of its thread or block
    bool is_opaque = false;    // it reads what other threads computed, or what cannot be followed
    /// It passes through local memory that other values use too, so some of the loads may be theirs.
    bool has_strangers = false;
};

struct StoredValue {
    std::size_t bytes = 0;
    Slice slice;
    /// The branches on the thread's index that lead to the store, such as a bound's check or a loop.
    std::vector<std::size_t> index_branches;
    bool is_conditional = false;  // loaded values decide whether it is stored
};

enum class Holds : std::uint8_t { one_value, fixed_values, varying_values };

/// Each value that a launch's code may store in `buffer`. `contents` is by buffer, and only loads of
/// varying values are listed.
std::vector<StoredValue> values_stored(const ptx::Module& code, const Module& module,
                                       const Workload& workload, const Launch& launch,
                                       const std::vector<Holds>& contents, std::size_t buffer);

}  // namespace flagsweep::search
