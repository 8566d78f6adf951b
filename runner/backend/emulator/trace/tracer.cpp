#include "backend/emulator/trace/tracer.hpp"

#include <fmt/core.h>

#include <limits>

#include "backend/emulator/execute/order.hpp"

namespace flagsweep::emulator::trace {
namespace {

constexpr u64 cell_bytes = 4;

u64 cells_for(u64 bytes) { return bytes / cell_bytes + 2; }

}  // namespace

void copy_cells(const Area& from, const std::byte* source, const Area& to, const std::byte* target,
                u64 bytes) {
    if (!from.is_marked() && !to.is_marked()) return;
    const u64 alignment = distance_from(from.start, source) | distance_from(to.start, target) | bytes;
    const u32 step = alignment % 4 == 0 ? 4 : alignment % 2 == 0 ? 2 : 1;
    for (u64 done = 0; done < bytes; done += step)
        to.write(target + done, step, from.read(source + done, step));
}

double harmful_error(int precision) {
    if (precision > 24) return 1e-10;
    return std::max(1e-4, std::ldexp(16.0, -precision));
}

DoubleDouble perturbed(DoubleDouble value, double amount, u64 coin) {
    return value + DoubleDouble{value.high * ((scramble(coin) >> 40 & 1U) != 0 ? amount : -amount)};
}

Tracer::Tracer(const Instrumentation& code, std::span<Region* const> regions)
    : code_(code),
      limit_(diagnoses() ? harmful_error(code.coarsest_precision) / 4 : std::numeric_limits<double>::max()),
      events_(code.lines.size() * mishap_count),
      regions_(regions),
      origins_(taint_mask + 1),
      gauges_(code.gauges.size()) {
    constexpr u64 most_parameter_bytes = 32768;
    for (std::size_t index = 0; index < regions.size(); ++index) {
        RegionShadow& shadow = shadows_.emplace_back();
        if (index < parameter_region) continue;
        const u64 count = cells_for(index == parameter_region ? most_parameter_bytes : regions[index]->bytes);
        shadow.planes = MappedMemory(count * (2 * sizeof(double) + sizeof(u32)) + count / Cells::chunk + 1);
        auto* values = reinterpret_cast<double*>(shadow.planes.bytes().data());
        auto* tags = reinterpret_cast<u32*>(values + 2 * count);
        shadow.cells = {tags, values, values + count, reinterpret_cast<u8*>(tags + count)};
    }
}

u64 Tracer::moment(const Context& context) const {
    const Dim3& grid = context.launch->grid;
    const auto& [x, y, z] = context.block_index;
    return launches_ << 36 | (x + grid.x * (y + u64{grid.y} * z));
}

void Tracer::enrol(Event& event, Mishap mishap, u32 line) {
    constexpr u32 last_origin = (1U << origin_bits) - 1;  // 0 is for a taint with no event
    // Of two taints the greater is inherited, and that is to be the earlier.
    const u32 rank = std::min(enrolled_[static_cast<std::size_t>(mishap)]++, last_origin - 1);
    event.line = line;
    event.taint = least_taint(mishap) | (last_origin - rank);
    if (origins_[event.taint] == nullptr) origins_[event.taint] = &event;
}

std::string Tracer::in_thread(const std::string& text, const Site& site, const Context& context,
                              unsigned lane) {
    return fmt::format(
        "{}, in {}", text,
        describe_thread(*context.launch, context.block_index, context.first_thread + lane, site.location));
}

Area Tracer::area(std::size_t region) {
    RegionShadow& shadow = shadows_[region];
    return {regions_[region]->data, regions_[region]->bytes, shadow.cells, &shadow.has_marks, shadow.type};
}

void Tracer::copy(std::size_t from, u64 from_offset, std::size_t to, u64 to_offset, u64 bytes) {
    copy_cells(area(from), area(from).start + from_offset, area(to), area(to).start + to_offset, bytes);
}

void Tracer::add_gauges(const std::vector<Gauge>& gauges) {
    const std::lock_guard lock(mutex_);
    for (std::size_t index = 0; index < gauges.size(); ++index) {
        Gauge& total = gauges_[index];
        const Gauge& more = gauges[index];
        for (const auto sum :
             {&Gauge::steps, &Gauge::samples, &Gauge::bits_out, &Gauge::samples_in, &Gauge::bits_in})
            total.*sum += more.*sum;
        if (!total.is_beaten_by(more.loss, more.moment)) continue;
        total.loss = more.loss;
        total.moment = more.moment;
        total.example = more.example;
    }
}

bool Tracer::has_run(u32 line) const {
    for (std::size_t index = 0; index < gauges_.size(); ++index)
        if (code_.gauges[index] == line && gauges_[index].steps > 0) return true;
    return false;
}

std::array<Cell, 2> Area::read(const std::byte* place, u32 size) const {
    const u64 offset = distance_from(start, place);
    const Cell cell = cells.get(offset / cell_bytes);
    if (size >= cell_bytes) return {cell, size > cell_bytes ? cells.get(offset / cell_bytes + 1) : Cell()};
    return {Cell::of(cell.piece(offset / 2 % 2), {})};
}

void Area::write(const std::byte* place, u32 size, const std::array<Cell, 2>& written) const {
    const u64 offset = distance_from(start, place);
    const u64 index = offset / cell_bytes;
    if ((written[0].tags | written[1].tags) != 0) mark();
    if (size >= cell_bytes) {
        cells.set(index, written[0]);
        if (size > cell_bytes) cells.set(index + 1, written[1]);
        return;
    }
    // The other half may belong to a block on another core.
    const unsigned half = offset / 2 % 2;
    u16& tag = reinterpret_cast<u16*>(cells.tags + index)[half];
    Piece piece = written[0].piece(0);
    if (size == 1) piece = {std::max<Taint>(piece.taint(), tag & taint_mask)};
    if (piece.tag == 0 && tag == 0) return;
    const Cell before = cells.get(index);
    if (!Cell::has_upper(before.tags) && half == 0 && before.tags != 0) cells.uppers[index] = before.value;
    tag = static_cast<u16>(piece.tag);
    cells.touched[index / Cells::chunk] = 1;
    if (piece.shape() != Shape::none) (half == 0 ? cells.values : cells.uppers)[index] = piece.value;
}

void BlockShadow::Store::reserve(u64 bytes) {
    if (cells_for(bytes) <= tags.size()) return;
    tags.resize(cells_for(bytes));
    values.resize(tags.size());
    uppers.resize(tags.size());
    touched.resize(tags.size() / Cells::chunk + 1);
}

void BlockShadow::Store::clear(u64 from_byte) {
    if (has_marks)
        std::fill(tags.begin() + static_cast<std::ptrdiff_t>(from_byte / cell_bytes), tags.end(), 0);
    if (from_byte == 0) has_marks.store(false, std::memory_order_relaxed);
}

Area BlockShadow::Store::area(const std::byte* start, u64 bytes) {
    return {start, bytes, {tags.data(), values.data(), uppers.data(), touched.data()}, &has_marks};
}

BlockShadow::BlockShadow(Tracer& tracer, const Environment& launch)
    : tracer_(tracer),
      stacks_(launch.block.volume()),
      trays_((launch.block.volume() + warp_size - 1) / warp_size),
      gauges_(tracer.code().goal == TraceGoal::attribute ? tracer.code().gauges.size() : 0) {
    shared_.reserve(launch.shared_bytes);
}

void BlockShadow::open_frame(const Context& context, Extent frame, Mask lanes) {
    if (frame.bytes == 0) return;
    for (const unsigned lane : LanesIn(lanes)) {
        Store& stack = stacks_[context.first_thread + lane];
        stack.reserve(frame.offset + frame.bytes);
        stack.clear(frame.offset);
    }
}

void BlockShadow::copy_variable(const Context& context, unsigned lane, u32 from, u32 to, u32 bytes) {
    Store& stack = stacks_[context.first_thread + lane];
    const Area area = stack.area(reinterpret_cast<const std::byte*>(stack.tags.data()), 0);
    copy_cells(area, area.start + from, area, area.start + to, bytes);
}

Area BlockShadow::area_of(Context& context, unsigned lane, const std::byte* place) {
    if (is_shared(context, place)) return shared_.area(context.shared, context.launch->shared_bytes);
    const u64 stack_bytes = context.frame.offset + context.frame.bytes;
    if (distance_from(context.stacks.of(lane), place) < stack_bytes)
        return stacks_[context.first_thread + lane].area(context.stacks.of(lane), stack_bytes);
    const auto regions = context.launch->regions;
    while (distance_from(regions[latest_region_]->data, place) >= regions[latest_region_]->bytes)
        latest_region_ = (latest_region_ + 1) % regions.size();
    return tracer_.area(latest_region_);
}

}  // namespace flagsweep::emulator::trace
