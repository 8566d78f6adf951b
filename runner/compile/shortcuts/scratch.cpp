#include "compile/shortcuts/scratch.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include <cstdlib>
#include <string>

namespace flagsweep {
namespace {

constexpr std::string_view scratch_prefix = "flagsweep-pch-";
constexpr const char* scratch_file = "headers.pch";

/// A scratch folder, which is in use for as long as some process holds its lock.
class ScratchClaim {
public:
    explicit ScratchClaim(std::filesystem::path path)
        : path_(std::move(path)),
          folder_(open(path_.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)) {
        if (folder_ && flock(folder_.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) folder_ = {};
    }
    ScratchClaim(const ScratchClaim&) = delete;
    ScratchClaim& operator=(const ScratchClaim&) = delete;
    ~ScratchClaim() {
        if (!folder_) return;
        unlinkat(folder_.get(), scratch_file, 0);
        rmdir(path_.c_str());
    }

    bool is_held() const { return static_cast<bool>(folder_); }

private:
    std::filesystem::path path_;
    Descriptor folder_;
};

}  // namespace

Descriptor nameless_file(const std::function<void(const std::filesystem::path&)>& write) {
    constexpr std::uintmax_t room_needed = std::uintmax_t{1} << 30;
    std::error_code error;
    const auto parent = std::filesystem::temp_directory_path(error);
    if (error || space(parent, error).available < room_needed || error) return {};
    std::string folder = parent / std::string(scratch_prefix).append("XXXXXX");
    if (mkdtemp(folder.data()) == nullptr) return {};
    const ScratchClaim claim(folder);
    if (!claim.is_held()) return {};
    const auto path = std::filesystem::path(folder) / scratch_file;
    write(path);
    return Descriptor(open(path.c_str(), O_RDWR | O_CLOEXEC));
}

void remove_abandoned_scratch() {
    std::error_code error;
    const auto parent = std::filesystem::temp_directory_path(error);
    for (std::filesystem::directory_iterator item(parent, error), end; !error && item != end;
         item.increment(error))
        if (item->path().filename().string().starts_with(scratch_prefix)) ScratchClaim{item->path()};
}

}  // namespace flagsweep
