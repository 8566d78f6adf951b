#include "toolchain/shortcuts/scratch.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include <cstdlib>
#include <string>

namespace flagsweep {
namespace {

constexpr std::string_view scratch_prefix = "flagsweep-compiling-";

}  // namespace

std::filesystem::path make_scratch_folder() {
    std::error_code error;
    std::string folder =
        std::filesystem::temp_directory_path(error) / std::string(scratch_prefix).append("XXXXXX");
    return error || mkdtemp(folder.data()) == nullptr ? "" : folder;
}

ScratchClaim::ScratchClaim(std::filesystem::path path)
    : path_(std::move(path)), folder_(open(path_.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)) {
    if (folder_ && flock(folder_.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) folder_ = {};
    if (access(path_.c_str(), F_OK) != 0) folder_ = {};  // the last holder has removed it
}

ScratchClaim::~ScratchClaim() {
    if (!folder_) return;
    std::error_code error;
    for (std::filesystem::directory_iterator item(path_, error), end; !error && item != end;
         item.increment(error))
        unlinkat(folder_.get(), item->path().filename().c_str(), 0);
    rmdir(path_.c_str());
}

Descriptor nameless_file(const std::function<void(const std::filesystem::path&)>& write) {
    constexpr std::uintmax_t room_needed = std::uintmax_t{1} << 30;
    std::error_code error;
    const auto parent = std::filesystem::temp_directory_path(error);
    if (error || space(parent, error).available < room_needed || error) return {};
    const ScratchClaim claim(make_scratch_folder());
    if (!claim.is_held()) return {};
    const auto path = claim.path() / "headers.pch";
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
