#include "backend/gpu/guards.hpp"

#include <fmt/core.h>

#include <utility>

namespace flagsweep::gpu {
namespace {

constexpr std::uint64_t no_damage = ~std::uint64_t{0};

}  // namespace

Guards::Guards(const Workload& workload, const std::vector<CUdeviceptr>& homes, Instruments& instruments)
    : workload_(workload), instruments_(instruments) {
    for (std::size_t buffer = 0; buffer < homes.size(); ++buffer)
        zones_.insert(zones_.end(),
                      {homes[buffer] + workload.buffers[buffer].bytes, homes[buffer] - guard_bytes});
    std::vector<CUdeviceptr> table{no_damage};
    table.insert(table.end(), zones_.begin(), zones_.end());
    const auto bytes = std::as_bytes(std::span(table));
    table_ = DeviceMemory(bytes.size(), "the guard zones' addresses");
    check(driver().cuMemcpyHtoD(table_.address(), bytes.data(), bytes.size()), "listing the guard zones");
}

void Guards::fill(std::uint8_t value) {
    if (std::exchange(value_, value) == value) return;
    for (const CUdeviceptr zone : zones_) fill_on_device(zone, value, guard_bytes);
}

void Guards::inspect(std::size_t turn) {
    if (zones_.empty()) return;
    instruments_.find_damage(table_.address() + sizeof no_damage, zones_.size(), *value_,
                             turn * zones_.size() * guard_bytes, table_.address());
}

std::optional<Guards::Damage> Guards::take_damage() {
    std::uint64_t place = 0;
    check(driver().cuMemcpyDtoH(&place, table_.address(), sizeof place), "inspecting the guard zones");
    if (place == no_damage) return std::nullopt;
    fill_on_device(table_.address(), 0xff, sizeof place);
    value_.reset();
    const std::size_t zone = place / guard_bytes % zones_.size();
    const DeviceBuffer& buffer = workload_.buffers[zone / 2];
    const auto size = static_cast<std::int64_t>(traits(buffer.type).bytes);
    const auto offset = static_cast<std::int64_t>(place % guard_bytes);
    const std::int64_t element = zone % 2 == 0
                                     ? (static_cast<std::int64_t>(buffer.bytes) + offset) / size
                                     : offset / size - static_cast<std::int64_t>(guard_bytes) / size;
    return Damage{place / guard_bytes / zones_.size(),
                  {Status::crash,
                   fmt::format("out of bounds: the kernel wrote element {} of '{}', which has {}", element,
                               buffer.name, buffer.bytes / size),
                   Fault::out_of_bounds}};
}

}  // namespace flagsweep::gpu
