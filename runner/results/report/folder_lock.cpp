#include "results/report/folder_lock.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

namespace flagsweep {
namespace {

bool is_still_at(const std::filesystem::path& path, const Descriptor& file) {
    struct stat named {};
    struct stat opened {};
    return stat(path.c_str(), &named) == 0 && fstat(file.get(), &opened) == 0 &&
           named.st_ino == opened.st_ino;
}

}  // namespace

FolderLock::FolderLock(const std::filesystem::path& folder, IfTaken if_taken)
    : path_(folder / ".reports.lock") {
    for (;;) {
        // Where the folder cannot be written, the write that follows says why.
        file_ = Descriptor(open(path_.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666));
        if (!file_) return;
        if (flock(file_.get(), if_taken == IfTaken::wait ? LOCK_EX : LOCK_EX | LOCK_NB) == 0) {
            // The last holder removes the file, and a lock on a removed file keeps nobody out.
            if (is_still_at(path_, file_)) return;
        } else if (errno != EINTR) {
            gave_up_ = errno == EWOULDBLOCK;  // some cluster file systems have no locks
            return;
        }
    }
}

FolderLock::~FolderLock() {
    if (file_ && !gave_up_) unlink(path_.c_str());
}

}  // namespace flagsweep
