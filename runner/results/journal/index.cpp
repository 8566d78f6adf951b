#include "results/journal/index.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <fstream>
#include <unordered_set>

#include "base/parallel.hpp"

namespace flagsweep {
namespace {

/// Rows that could not be read must not pass for rows that were never measured.
[[noreturn]] void fail_to_read(const std::filesystem::path& path) {
    throw MachineError(fmt::format("cannot read '{}': {}", path.string(), std::strerror(errno)));
}

}  // namespace

JournalIndex::JournalIndex(const std::filesystem::path& path)
    : path_(path), file_(open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
    std::ifstream file(path, std::ios::binary);
    off_t offset = 0;
    for (std::string text; std::getline(file, text); offset += std::ssize(text) + 1) {
        ends_torn_ = file.eof();
        add(text, {offset, text.size(), ++lines_});
    }
    if (!file_ || file.bad()) fail_to_read(path);
}

void JournalIndex::add(std::string_view text, const Place& place) {
    // A newer format may have another checksum. Damage does not give two lines running the same number.
    const int format = stated_format(text);
    if (std::exchange(last_format_, format) == format && format > journal_format)
        throw newer_format_error(format, {path_, static_cast<int>(place.line) - 1});
    if (const std::string_view key = key_at_start(text); !key.empty() && !ends_torn_)
        return places_[std::string(key)].push_back(place);
    auto record = decode_record(text, {path_, static_cast<int>(place.line)});
    if (!record) return unreadable_lines_.push_back(static_cast<int>(place.line));
    if (const auto* rows = std::get_if<RowsRecord>(&*record)) return places_[rows->key].push_back(place);
    latest_run_ = std::get<RunRecord>(std::move(*record));
    latest_run_line_ = place.line;
    for (const std::string& key : latest_run_->withdrawn) places_.erase(key);
}

std::optional<int> JournalIndex::line_of_lost_run() const {
    const auto damaged = std::ranges::upper_bound(unreadable_lines_, static_cast<int>(latest_run_line_));
    if (damaged == unreadable_lines_.end() || !latest_run_) return std::nullopt;
    const std::unordered_set<std::string_view> known(latest_run_->keys.begin(), latest_run_->keys.end());
    for (const auto& [key, places] : places_) {
        if (static_cast<int>(places.back().line) > *damaged && !known.contains(key)) return *damaged;
    }
    return std::nullopt;
}

JournalIndex::Found JournalIndex::read_latest(std::vector<Place>& places) const {
    for (std::size_t left = places.size(); left > 0; --left) {
        Place& place = places[left - 1];
        std::string text(place.length, '\0');
        if (pread(file_.get(), text.data(), text.size(), place.offset) < 0) fail_to_read(path_);
        auto record = decode_record(text, {path_, static_cast<int>(place.line)});
        if (auto* rows = record ? std::get_if<RowsRecord>(&*record) : nullptr)
            return {std::move(*rows), place.line};
        place.damaged = true;
    }
    return {};
}

std::vector<JournalIndex::Found> JournalIndex::read(std::span<const std::string> keys) {
    std::vector<std::vector<Place>*> wanted;
    for (const std::string& key : keys) {
        if (const auto found = places_.find(key); found != places_.end()) wanted.push_back(&found->second);
    }
    std::ranges::sort(wanted);
    wanted.erase(std::unique(wanted.begin(), wanted.end()), wanted.end());
    std::vector<Found> records(wanted.size());
    parallel_for(wanted.size(), 256, [&](std::size_t begin, std::size_t end) {
        for (std::size_t index = begin; index < end; ++index) records[index] = read_latest(*wanted[index]);
    });
    std::erase_if(records, [](const Found& found) { return found.line == 0; });
    return records;
}

std::vector<int> JournalIndex::damaged_lines() const {
    std::vector<int> lines = unreadable_lines_;
    for (const auto& [key, places] : places_) {
        for (const Place& place : places) {
            if (place.damaged) lines.push_back(static_cast<int>(place.line));
        }
    }
    std::ranges::sort(lines);
    return lines;
}

}  // namespace flagsweep
