#include "toolchain/cache/store.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <tuple>
#include <vector>

#include "base/descriptor.hpp"
#include "base/errors.hpp"
#include "base/wire.hpp"

namespace flagsweep {
namespace {

constexpr std::uint64_t mebibyte = 1 << 20;

/// The tally has one byte for each block that the entries take. Writers append to it, so that the folder
/// is listed only when it may be full.
constexpr const char* tally_name = "tally";
constexpr std::uint64_t block_bytes = 4096;

std::uint64_t blocks_for(std::uint64_t bytes) { return bytes / block_bytes + 1; }

std::string name_for(Digest key) { return fmt::format("{:016x}{:016x}", key.high, key.low); }

/// Entries, their unfinished copies and shelves. Whatever else the folder holds is left alone.
bool is_named_for_key(const std::filesystem::path& path) {
    const std::string name = path.filename();
    return std::min(name.find_first_not_of("0123456789abcdef"), name.size()) == name_for({}).size();
}

/// Starts each entry. It covers the key, so an entry under another's name counts as damaged.
std::string checksum(Digest key, std::string_view bytes) { return wire::pack(chain(key, bytes)); }

bool write_whole(const Descriptor& file, std::string_view bytes) {
    return write(file.get(), bytes.data(), bytes.size()) == static_cast<ssize_t>(bytes.size());
}

struct StoredFile {
    std::filesystem::path path;
    std::uint64_t blocks = 0;
    timespec used{};
};

std::vector<std::filesystem::path> keyed_paths_in(const std::filesystem::path& folder) {
    std::vector<std::filesystem::path> paths;
    std::error_code error;
    for (std::filesystem::directory_iterator item(folder, error), end; !error && item != end;
         item.increment(error))
        if (is_named_for_key(item->path())) paths.push_back(item->path());
    return paths;
}

std::vector<StoredFile> stored_files_oldest_first(const std::filesystem::path& folder) {
    std::vector<StoredFile> files;
    for (const auto& shelf : keyed_paths_in(folder)) {
        for (const auto& path : keyed_paths_in(shelf))
            if (struct stat facts{}; lstat(path.c_str(), &facts) == 0)
                files.push_back({path, blocks_for(facts.st_size), facts.st_mtim});
    }
    std::sort(files.begin(), files.end(), [](const StoredFile& a, const StoredFile& b) {
        return std::tie(a.used.tv_sec, a.used.tv_nsec) < std::tie(b.used.tv_sec, b.used.tv_nsec);
    });
    return files;
}

std::string_view environment_value(const char* name) {
    const char* value = std::getenv(name);
    return value == nullptr ? "" : value;
}

}  // namespace

StoreSettings store_settings() {
    std::uint32_t mebibytes = 1024;
    if (const auto text = environment_value("FLAGSWEEP_CACHE_MB"); !text.empty()) {
        const auto read = std::from_chars(text.data(), text.data() + text.size(), mebibytes);
        if (read.ec != std::errc() || read.ptr != text.data() + text.size())
            throw InputError(fmt::format(
                "FLAGSWEEP_CACHE_MB must be a whole number of MiB, or 0 for no cache; got '{}'", text));
    }
    std::filesystem::path caches = environment_value("XDG_CACHE_HOME");
    const std::filesystem::path home = environment_value("HOME");
    if (caches.empty() && home.empty()) return {};
    if (caches.empty()) caches = home / ".cache";
    return {caches / "flagsweep", mebibytes * mebibyte};
}

Store::Store(StoreSettings settings, Digest shelf)
    : settings_(std::move(settings)), shelf_(settings_.folder / name_for(shelf)) {}

bool Store::is_empty() const { return settings_.limit_bytes == 0 || access(shelf_.c_str(), R_OK) != 0; }

std::optional<std::string> Store::load(Digest key) const {
    if (settings_.limit_bytes == 0) return std::nullopt;
    const Descriptor file(open((shelf_ / name_for(key)).c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
    struct stat facts {};
    if (!file || fstat(file.get(), &facts) != 0) return std::nullopt;
    const auto size = static_cast<std::uint64_t>(facts.st_size);
    if (!S_ISREG(facts.st_mode) || size < sizeof(Digest) || size > settings_.limit_bytes) return std::nullopt;
    std::string entry(size, '\0');
    if (read(file.get(), entry.data(), size) != facts.st_size) return std::nullopt;
    if (!entry.starts_with(checksum(key, std::string_view(entry).substr(sizeof(Digest)))))
        return std::nullopt;
    futimens(file.get(), nullptr);  // marks it as used
    return entry.substr(sizeof(Digest));
}

void Store::save(Digest key, std::string_view bytes) {
    const std::string entry = checksum(key, bytes).append(bytes);
    if (entry.size() > settings_.limit_bytes / 4) return;
    std::error_code error;
    create_directories(settings_.folder, error);
    // The last of a disk is better spent on the journal.
    constexpr std::uint64_t spared_bytes = 64 * mebibyte;
    if (space(settings_.folder, error).available < entry.size() + spared_bytes || error) return;
    if (const std::lock_guard lock(counting_); !count_in(entry.size())) evict(entry.size());

    create_directory(shelf_, error);
    const std::string path = shelf_ / name_for(key);
    std::string partial = path + ".XXXXXX";
    Descriptor file(mkostemp(partial.data(), O_CLOEXEC));
    if (!file) return;
    const bool written = write_whole(file, entry);
    file = {};  // NFS sends the data on closing
    if (!written || std::rename(partial.c_str(), path.c_str()) != 0) unlink(partial.c_str());
}

/// False if the folder may be full, or has not been counted.
bool Store::count_in(std::uint64_t bytes) const {
    const auto path = settings_.folder / tally_name;
    const Descriptor tally(open(path.c_str(), O_WRONLY | O_APPEND | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC));
    if (!tally || !write_whole(tally, std::string(blocks_for(bytes), '\0'))) return false;
    const auto blocks = static_cast<std::uint64_t>(lseek(tally.get(), 0, SEEK_CUR));
    return blocks > blocks_for(bytes) && blocks <= settings_.limit_bytes / block_bytes;
}

void Store::evict(std::uint64_t room_for) {
    const std::vector<StoredFile> files = stored_files_oldest_first(settings_.folder);
    std::uint64_t blocks = blocks_for(room_for);
    for (const StoredFile& file : files) blocks += file.blocks;
    // Well below the limit, so that the next listing is far off.
    const std::uint64_t wanted = settings_.limit_bytes / block_bytes * 4 / 5;
    for (const StoredFile& file : files) {
        if (blocks <= wanted) break;
        unlink(file.path.c_str());
        blocks -= file.blocks;
    }
    for (const auto& shelf : keyed_paths_in(settings_.folder))
        if (shelf != shelf_) rmdir(shelf.c_str());  // succeeds only if it is empty

    const auto path = settings_.folder / tally_name;
    const Descriptor tally(
        open(path.c_str(), O_WRONLY | O_CREAT | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC, 0666));
    if (tally && ftruncate(tally.get(), static_cast<off_t>(blocks)) != 0) unlink(path.c_str());
}

}  // namespace flagsweep
