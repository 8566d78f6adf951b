#include "backend/gpu/staging.hpp"

#include <algorithm>

#include "base/parallel.hpp"

namespace flagsweep::gpu {

void Staging::use(std::span<std::byte> memory) {
    pinned_.reset();
    size_ = memory.size();
    if (driver().cuMemHostRegister(memory.data(), size_, 0) == CUDA_SUCCESS) pinned_.reset(memory.data());
}

void Staging::upload(CUdeviceptr to, std::span<const std::byte> bytes, std::string_view doing) {
    if (!pinned_) return check(driver().cuMemcpyHtoD(to, bytes.data(), bytes.size()), doing);
    for (std::size_t done = 0; done < bytes.size(); done += size_) {
        const auto piece = bytes.subspan(done, std::min(size_, bytes.size() - done));
        parallel_copy(piece, pinned_.get());
        check(driver().cuMemcpyHtoD(to + done, pinned_.get(), piece.size()), doing);
    }
}

}  // namespace flagsweep::gpu
