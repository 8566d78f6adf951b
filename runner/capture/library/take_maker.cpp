#include "capture/library/take_maker.hpp"

#include <algorithm>
#include <cstring>

#include "capture/library/driver.hpp"

namespace flagsweep::capture {
namespace {

constexpr std::size_t most_pointers = 100'000;

}  // namespace

std::size_t TakeMaker::reach(const Region& region) {
    const auto [place, is_new] = places_.try_emplace(region.serial, take_.memory.size());
    if (!is_new) return place->second;
    take_.memory.push_back({region.bytes, region.symbol, region.module});
    live_[place->second] = region.address;
    unkept_.push_back(place->second);
    if (region.host_kind != nullptr)
        take_.notes.push_back(
            std::string("it uses ") + region.host_kind +
            " memory, which is replayed as device memory, without the host's own stores to it");
    return place->second;
}

void TakeMaker::find_pointers(Store::Piece piece, std::uint64_t offset, std::vector<Relocation>& found) {
    const std::uint64_t lowest = space_.lowest();
    const std::uint64_t span = space_.highest() - lowest;
    std::uint64_t word = 0;
    for (std::size_t at = 0; at + sizeof word <= piece.size(); at += sizeof word) {
        std::memcpy(&word, &piece[at], sizeof word);
        const Region* region = word - lowest <= span ? space_.find(word) : nullptr;
        if (region == nullptr) continue;
        if (found.size() == most_pointers)
            throw std::runtime_error("one of its buffers holds more than " + std::to_string(most_pointers) +
                                     " pointers");
        found.push_back({offset + at, reach(*region), word - region->address});
    }
}

void TakeMaker::keep_reached() {
    while (!unkept_.empty()) {
        const std::size_t place = unkept_.back();
        unkept_.pop_back();
        std::vector<Relocation> pointers;
        std::string file = store_.keep(
            live_.at(place), take_.memory[place].bytes,
            [&](Store::Piece piece, std::uint64_t offset) { find_pointers(piece, offset, pointers); });
        take_.memory[place].before = std::move(file);
        take_.memory[place].pointers = std::move(pointers);
    }
}

void TakeMaker::add_launch(Step step, const std::vector<std::uint64_t>& variables) {
    for (Parameter& parameter : step.launch.parameters) find_pointers(parameter.bytes, 0, parameter.pointers);
    for (const std::uint64_t address : variables) reach(*space_.find(address));
    keep_reached();
    take_.steps.push_back(std::move(step));
}

std::size_t TakeMaker::keep_written(std::uint64_t address, std::uint64_t bytes) {
    const std::size_t place = take_.memory.size();
    take_.memory.push_back({bytes});
    live_[place] = address;
    unkept_.push_back(place);
    keep_reached();
    live_.erase(place);
    return place;
}

void TakeMaker::add_transfer(const Transfer& transfer) {
    const Region* to = space_.find(transfer.to);
    const Region* from = space_.find(transfer.from);
    const auto is_taken = [&](const Region* region) {
        return region != nullptr && places_.contains(region->serial);
    };
    // Pinned memory is nearly always just the host's end of a copy.
    if (from != nullptr && from->host_kind != nullptr && !is_taken(from)) from = nullptr;
    if (to == nullptr || transfer.bytes * transfer.rows == 0) return;
    if (!is_taken(to) && (!is_taken(from) || to->host_kind != nullptr)) return;
    wait_for_device();
    Copy copy{.to = reach(*to),
              .to_offset = transfer.to - to->address,
              .bytes = transfer.bytes,
              .rows = transfer.rows,
              .to_pitch = transfer.to_pitch};
    if (from != nullptr) {
        copy.from = reach(*from);
        copy.from_offset = transfer.from - from->address;
        copy.from_pitch = transfer.from_pitch;
    } else {
        copy.from = keep_written(transfer.to, (transfer.rows - 1) * transfer.to_pitch + transfer.bytes);
        copy.from_pitch = transfer.to_pitch;
    }
    keep_reached();
    take_.steps.push_back({{.copy = copy}});
}

void TakeMaker::let_go(std::uint64_t address) {
    const auto held = std::ranges::find(live_, address, &decltype(live_)::value_type::second);
    if (held == live_.end()) return;
    wait_for_device();
    Memory& memory = take_.memory[held->first];
    memory.after = store_.keep_if_new(address, memory.bytes);
    live_.erase(held);
}

void TakeMaker::finish() {
    if (const CUresult fault = api().cuCtxSynchronize(); fault != CUDA_SUCCESS) {
        take_.fault = name_of(fault);
        take_.notes.push_back("the program's own launch fails with " + take_.fault +
                              "; a run of the recording looks for the line");
        for (const auto& [place, address] : live_) take_.memory[place].after = take_.memory[place].before;
        return;
    }
    while (!live_.empty()) let_go(live_.begin()->second);
}

}  // namespace flagsweep::capture
