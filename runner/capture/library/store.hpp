#pragma once

#include <filesystem>
#include <functional>
#include <span>
#include <string>
#include <vector>

namespace flagsweep::capture {

/// The folder that the library fills. A file appears whole or not at all. Calls throw std::runtime_error.
class Store {
public:
    using Piece = std::span<const std::byte>;
    using Visit = std::function<void(Piece, std::uint64_t offset)>;

    Store(std::filesystem::path folder, std::uint64_t most_bytes)
        : folder_(std::move(folder)), most_bytes_(most_bytes) {}

    void write(const std::string& name, std::string_view bytes) const;

    /// Stores device memory under its digest, unless that is there already, and gives the file's name.
    std::string keep(std::uint64_t address, std::uint64_t bytes, const Visit& visit = nullptr);
    /// The same for memory that may well be as it was: it is read once more only if it is new.
    std::string keep_if_new(std::uint64_t address, std::uint64_t bytes);

private:
    std::string read_through(std::uint64_t address, std::uint64_t bytes, const Visit& visit);

    std::filesystem::path folder_;
    std::uint64_t most_bytes_;
    std::uint64_t stored_bytes_ = 0;
    std::vector<std::byte> buffer_;
};

}  // namespace flagsweep::capture
