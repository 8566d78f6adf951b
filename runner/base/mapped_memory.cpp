#include "base/mapped_memory.hpp"

#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <thread>

#include "base/errors.hpp"
#include "base/failures.hpp"
#include "base/parallel.hpp"
#include "base/text.hpp"

namespace flagsweep {
namespace {

[[noreturn]] void fail_to_allocate(std::size_t size) {
    const int cause = errno;
    throw MachineError(fmt::format("cannot allocate {} of host memory: {}",
                                   format_bytes(static_cast<double>(size)), describe_errno(cause)));
}

std::uint64_t find_host_memory_bytes() {
    std::uint64_t bytes = static_cast<std::uint64_t>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE);
    std::ifstream groups("/proc/self/cgroup");
    for (std::string line; std::getline(groups, line);) {
        constexpr std::string_view unified = "0::/";
        if (!line.starts_with(unified)) continue;
        // A limit on any enclosing group binds too; "max" does not parse, and means none.
        for (std::filesystem::path group = line.substr(unified.size());; group = group.parent_path()) {
            std::ifstream file("/sys/fs/cgroup" / group / "memory.max");
            if (std::uint64_t limit = 0; file >> limit) bytes = std::min(bytes, limit);
            if (!group.has_relative_path()) break;
        }
    }
    return bytes;
}

}  // namespace

MappedMemory::MappedMemory(std::size_t bytes, Sharing sharing) {
    if (sharing == Sharing::with_workers) {
        descriptor_ = Descriptor(memfd_create("flagsweep", MFD_CLOEXEC));
        if (!descriptor_ || ftruncate(descriptor_.get(), static_cast<off_t>(bytes)) != 0)
            fail_to_allocate(bytes);
    }
    map(bytes);
}

MappedMemory::MappedMemory(Descriptor shared) : descriptor_(std::move(shared)) {
    struct stat status {};
    if (fstat(descriptor_.get(), &status) != 0) fail_to_allocate(0);
    map(static_cast<std::size_t>(status.st_size));
}

void MappedMemory::map(std::size_t size) {
    if (size == 0) return;
    const int flags = descriptor_ ? MAP_SHARED : MAP_PRIVATE | MAP_ANONYMOUS;
    void* start = mmap(nullptr, size, PROT_READ | PROT_WRITE, flags, descriptor_.get(), 0);
    if (start == MAP_FAILED) fail_to_allocate(size);
    madvise(start, size, MADV_HUGEPAGE);  // a hint: fewer page faults where the system allows it
    start_ = {static_cast<std::byte*>(start), Unmap{size, flags == MAP_SHARED}};
}

void MappedMemory::populate() {
    constexpr std::size_t piece = std::size_t{4} << 20;
    parallel_for(bytes().size(), piece, [&](std::size_t begin, std::size_t end) {
        madvise(&bytes()[begin], end - begin, MADV_POPULATE_WRITE);  // a hint too
    });
}

void MappedMemory::Unmap::operator()(std::byte* start) const noexcept {
    // Shared memory has small pages, and freeing them takes 0.2 ms a megabyte.
    constexpr std::size_t least_slow_bytes = std::size_t{16} << 20;
    try {
        if (is_shared && size >= least_slow_bytes && size <= host_memory_bytes() / 64)
            return std::thread(munmap, start, size).detach();
    } catch (const std::exception&) {
        // No thread can be had, so this one waits.
    }
    munmap(start, size);
}

std::uint64_t host_memory_bytes() {
    static const std::uint64_t bytes = find_host_memory_bytes();
    return bytes;
}

}  // namespace flagsweep
