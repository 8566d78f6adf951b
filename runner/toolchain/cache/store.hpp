#pragma once

#include <cstdint>
#include <filesystem>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>

#include "base/digest.hpp"

namespace flagsweep {

struct StoreSettings {
    std::filesystem::path folder;
    /// With 0, nothing is read or written.
    std::uint64_t limit_bytes = 0;
};

/// From XDG_CACHE_HOME, HOME and FLAGSWEEP_CACHE_MB. Throws InputError for a limit that is no number.
StoreSettings store_settings();

/// Bytes by key, in a folder that any number of threads, processes and machines share without a lock.
/// Nothing here fails: an entry that is damaged is absent, and one that cannot be written is not kept.
class Store {
public:
    /// All shelves count towards the limit, and a store reads and writes only its own.
    Store(StoreSettings settings, Digest shelf);

    bool is_empty() const;
    std::optional<std::string> load(Digest key) const;

    /// Makes room by removing the entries that were used longest ago.
    void save(Digest key, std::string_view bytes);

private:
    bool count_in(std::uint64_t bytes) const;
    void evict(std::uint64_t room_for);

    StoreSettings settings_;
    std::filesystem::path shelf_;
    std::mutex counting_;
};

}  // namespace flagsweep
