#include "data/csv/cache.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <list>
#include <mutex>

#include "base/files.hpp"

namespace flagsweep {
namespace {

constexpr std::size_t csv_cache_bytes = std::size_t{512} << 20;

}  // namespace

std::shared_ptr<const CsvTable> cached_csv(const DataFile& file, CsvElements elements) {
    static std::mutex mutex;
    static std::list<std::pair<Digest, std::shared_ptr<const CsvTable>>> newest_first;
    const Digest key = chain(file_digest(file.path, file.named_at),
                             fmt::format("{} {} {}", traits(file.type).name, static_cast<int>(elements),
                                         file.shape ? to_string(*file.shape) : ""));
    const std::lock_guard lock(mutex);
    const auto found = std::find_if(newest_first.begin(), newest_first.end(),
                                    [&](const auto& entry) { return entry.first == key; });
    if (found != newest_first.end())
        newest_first.splice(newest_first.begin(), newest_first, found);
    else
        newest_first.emplace_front(key, std::make_shared<const CsvTable>(read_csv(file, elements)));
    auto table = newest_first.front().second;
    std::size_t bytes = 0;
    newest_first.remove_if(
        [&](const auto& entry) { return (bytes += entry.second->bytes.size()) > csv_cache_bytes; });
    return table;
}

}  // namespace flagsweep
