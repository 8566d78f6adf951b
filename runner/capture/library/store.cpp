#include "capture/library/store.hpp"

#include <cerrno>
#include <cstring>
#include <fstream>

#include "base/digest.hpp"
#include "capture/library/driver.hpp"

namespace flagsweep::capture {
namespace {

constexpr std::size_t bytes_a_copy = 8 * file_digest_piece;

void finish(std::ofstream& file) {
    file.close();
    if (!file) throw std::runtime_error(std::string("cannot write the recording: ") + std::strerror(errno));
}

}  // namespace

void Store::write(const std::string& name, std::string_view bytes) const {
    std::ofstream file(folder_ / ("." + name), std::ios::binary);
    finish(static_cast<std::ofstream&>(file << bytes));
    std::filesystem::rename(folder_ / ("." + name), folder_ / name);
}

std::string Store::read_through(std::uint64_t address, std::uint64_t bytes, const Visit& visit) {
    buffer_.resize(bytes_a_copy);
    Digest digest;
    for (std::uint64_t done = 0; done < bytes; done += bytes_a_copy) {
        const Piece copied = std::span(buffer_).first(std::min<std::uint64_t>(bytes_a_copy, bytes - done));
        check(api().cuMemcpy(reinterpret_cast<CUdeviceptr>(buffer_.data()), address + done, copied.size()),
              "copying the program's memory");
        for (std::size_t at = 0; at < copied.size(); at += file_digest_piece)
            digest =
                chain(digest, digest_of(copied.subspan(at, std::min(file_digest_piece, copied.size() - at))));
        if (visit) visit(copied, done);
    }
    return short_id('d', digest) + ".bin";
}

std::string Store::keep(std::uint64_t address, std::uint64_t bytes, const Visit& visit) {
    if (stored_bytes_ + bytes > most_bytes_)
        throw std::runtime_error("the recording would pass its limit of " +
                                 std::to_string(most_bytes_ >> 30) +
                                 " GiB; choose with --kernel, or run a smaller problem");
    const std::filesystem::path partial = folder_ / ".data";
    std::ofstream file(partial, std::ios::binary);
    std::string name = read_through(address, bytes, [&](Piece piece, std::uint64_t offset) {
        file.write(reinterpret_cast<const char*>(piece.data()), std::ssize(piece));
        if (visit) visit(piece, offset);
    });
    finish(file);
    if (std::filesystem::exists(folder_ / name)) {
        std::filesystem::remove(partial);
        return name;
    }
    std::filesystem::rename(partial, folder_ / name);
    stored_bytes_ += bytes;
    return name;
}

std::string Store::keep_if_new(std::uint64_t address, std::uint64_t bytes) {
    const std::string name = read_through(address, bytes, nullptr);
    return std::filesystem::exists(folder_ / name) ? name : keep(address, bytes);
}

}  // namespace flagsweep::capture
