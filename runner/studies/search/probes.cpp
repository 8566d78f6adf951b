#include "studies/search/probes.hpp"

#include <algorithm>
#include <set>

#include "base/status.hpp"

namespace flagsweep::search {
namespace {

/// In emulated instructions, about half a second. Work is counted and not timed, so that a search repeats.
constexpr double most_tracing_work = 5e8;
constexpr double work_for_an_element = 30;
constexpr std::size_t most_launches_in_a_run = 128;

u64 bits_in(const Space& space, const std::vector<MappedMemory>& outputs, const Spot& spot,
            std::size_t tile_start = 0) {
    const std::byte* buffer = outputs[space.views[spot.view].buffer].bytes().data();
    return load_bits(reinterpret_cast<const char*>(buffer) + tile_start + space.place_of(spot),
                     space.domains[spot.view].format.bytes);
}

/// Only what the config says is repeated: a variable has one copy, and stored pointers lead to the first
/// tile.
bool can_tile(const Space& space, const Lanes& lanes) {
    const std::vector<DeviceBuffer>& buffers = space.planned.workload.buffers;
    const auto is_single = [](const DeviceBuffer& buffer) {
        return !buffer.pointers.empty() || (!buffer.symbol.empty() && buffer.role != Role::in);
    };
    return lanes.inputs > 0 && std::ranges::none_of(buffers, is_single) &&
           std::ranges::all_of(lanes.slots,
                               [&](u32 view) { return buffers[space.views[view].buffer].symbol.empty(); });
}

/// Guesses at how the kernel is told its size, the likeliest first.
std::vector<Tiling> ways_to_stack(const Space& space, const Lanes& lanes) {
    const std::vector<Launch>& launches = space.planned.workload.launches;
    if (std::ranges::any_of(launches, [](const Launch& launch) { return launch.copy.has_value(); }))
        return {};
    const View& output = space.views[lanes.slots.back()];
    const std::set<u64> sizes{lanes.count, output.shape.front(), element_count(output.shape)};
    std::vector<std::string> names;
    for (const Parameter& parameter : launches.front().parameters) {
        const ElementTraits& type = traits(parameter.type);
        if (parameter.kind == Parameter::Kind::scalar && !type.is_float && type.bytes >= 4 &&
            std::ranges::count(space.open.scalars(), parameter.name, &FreeScalar::name) == 0 &&
            sizes.contains(load_bits(reinterpret_cast<const char*>(parameter.bytes.data()),
                                     static_cast<u32>(type.bytes))))
            names.push_back(parameter.name);
    }
    names.emplace_back();
    std::vector<Tiling> ways;
    for (const auto axis : {&Dim3::y, &Dim3::x}) {
        if (axis == &Dim3::y && launches.front().grid.y * launches.front().block.y == 1) continue;
        for (const std::string& name : names)
            ways.push_back({.is_stacked = true, .axis = axis, .size_name = name});
    }
    return ways;
}

}  // namespace

std::vector<u32> Lanes::outputs() const {
    std::vector<u32> views(slots.begin() + inputs, slots.end());
    views.erase(std::unique(views.begin(), views.end()), views.end());
    return views;
}

Prober::Prober(const Space& space, const Case& planned, Device& device,
               const std::vector<const Program*>& programs)
    : space_(space), planned_(planned), device_(device), bench_(device, planned.workload) {
    for (const Program* program : programs) programs_.emplace_back(device, *program);
}

Prober::Outputs Prober::run(const Image& image) {
    bench_.fill(planned_, {}, image);
    Outputs outputs;
    for (Device::Loaded& program : programs_) {
        const RunReport report = bench_.run(program);
        if (runs_++ == 0) instructions_ = report.instructions.value_or(0);
        outputs.push_back(bench_.read_outputs());
    }
    return outputs;
}

bool Prober::differ(const Outputs& first, const Outputs& second, const Spot& output) const {
    for (std::size_t program = 0; program < first.size(); ++program)
        if (bits_in(space_, first[program], output) != bits_in(space_, second[program], output)) return true;
    return false;
}

u64 Prober::draw(u32 view, Draw kind) {
    if (kind == Draw::from_config)
        return space_.get(space_.start, {view, dice_.up_to(space_.size_of(view) - 1)});
    return kind == Draw::evenly ? any_value(dice_, space_.domains[view])
                                : anything(dice_, space_.domains[view]);
}

void Prober::redraw(Image& image, u32 view, Draw kind) {
    for (std::size_t index = 0, size = space_.size_of(view); index < size; ++index)
        space_.set(image, {view, index}, draw(view, kind));
}

Image Prober::drawn(Draw kind) {
    Image image = space_.start;
    for (u32 view = 0; view < space_.inputs; ++view) redraw(image, view, kind);
    return image;
}

/// A thin scatter of changes seldom hits a few inputs, and nearly always hits a long row.
bool Prober::reads_many(const Spot& output, const Image& image, const Outputs& before) {
    constexpr u32 thinness = 32;
    constexpr int hits_needed = 6;
    for (int hits = 0; hits < hits_needed; ++hits) {
        Image changed = image;
        for (u32 view = 0; view < space_.inputs; ++view) {
            for (std::size_t index = 0, size = space_.size_of(view); size > thinness && index < size; ++index)
                if (dice_.one_in(thinness)) space_.set(changed, {view, index}, draw(view, Draw::evenly));
        }
        if (!differ(before, run(changed), output)) return false;
    }
    return true;
}

bool Prober::matters(const Spot& output, const Image& image, const Outputs& before, const Spot& first,
                     std::size_t end) {
    return std::ranges::any_of(std::array{Draw::evenly, Draw::boldly}, [&](Draw kind) {
        Image changed = image;
        for (Spot spot = first; spot.index < end; ++spot.index)
            space_.set(changed, spot, draw(spot.view, kind));
        return differ(before, run(changed), output);
    });
}

std::optional<std::vector<Spot>> Prober::inputs_of(const Spot& output, const Image& image, std::size_t most) {
    const Outputs before = run(image);
    if (reads_many(output, image, before)) return std::nullopt;
    double work_in_a_run = static_cast<double>(instructions_);
    for (const DeviceBuffer& buffer : planned_.workload.buffers)
        work_in_a_run += work_for_an_element * static_cast<double>(buffer.bytes) / sizeof(float);
    const std::size_t first_run = runs_;
    std::vector<Spot> found;
    std::vector<std::pair<Spot, std::size_t>> stretches;
    for (u32 view = space_.inputs; view-- > 0;) stretches.push_back({{view, 0}, space_.size_of(view)});
    while (!stretches.empty()) {
        if (static_cast<double>(runs_ - first_run) * work_in_a_run > most_tracing_work) return std::nullopt;
        const auto [first, end] = stretches.back();
        stretches.pop_back();
        if (!matters(output, image, before, first, end)) continue;
        const std::size_t middle = first.index + (end - first.index) / 2;
        if (middle > first.index)
            stretches.insert(stretches.end(), {{{first.view, middle}, end}, {first, middle}});
        else if (found.push_back(first); found.size() > most)
            return std::nullopt;
    }
    return found;
}

std::vector<bool> Prober::alike_lanes(const Lanes& lanes, u32 points) {
    std::vector<bool> is_alike(lanes.count, true);
    const std::size_t outputs = lanes.slots.size() - lanes.inputs;
    for (const Draw kind : {Draw::from_config, Draw::evenly, Draw::boldly}) {
        Ordinals tried(std::size_t{points} * lanes.inputs);
        for (std::size_t at = 0; at < tried.size(); ++at)
            tried[at] = draw(lanes.slots[at % lanes.inputs], kind);
        std::vector<Ordinals> expected(points);
        for (int launch = 0; launch < 2; ++launch) {
            Image image = drawn(kind);
            for (const Spot& spot : lanes.shared) space_.set(image, spot, space_.get(space_.start, spot));
            std::vector<u32> point_in(lanes.count);
            for (std::size_t lane = 0; lane < lanes.count; ++lane) {
                point_in[lane] = dice_.below(points);
                for (u32 slot = 0; slot < lanes.inputs; ++slot)
                    space_.set(image, lanes.spot(slot, lane), tried[point_in[lane] * lanes.inputs + slot]);
            }
            const Outputs got = run(image);
            Ordinals bits(got.size() * outputs);
            for (std::size_t lane = 0; lane < lanes.count; ++lane) {
                for (std::size_t at = 0; at < bits.size(); ++at)
                    bits[at] = bits_in(space_, got[at / outputs],
                                       lanes.spot(lanes.inputs + static_cast<u32>(at % outputs), lane));
                if (expected[point_in[lane]].empty()) expected[point_in[lane]] = bits;
                if (expected[point_in[lane]] != bits) is_alike[lane] = false;
            }
        }
    }
    return is_alike;
}

bool Prober::keeps_bits(const Lanes& lanes, const Tiling& tiling,
                        const std::vector<std::pair<Image, Outputs>>& samples) {
    const std::vector<DeviceBuffer>& buffers = planned_.workload.buffers;
    Bench bench(device_, tiling.applied_to(planned_, false));
    for (std::size_t tile = 0; tile < tiling.count; ++tile) {
        const Image& image = samples[tile % samples.size()].first;
        for (std::size_t buffer = 0; buffer < image.size(); ++buffer) {
            if (!image[buffer].empty())
                std::ranges::copy(image[buffer], &bench.edit(buffer)[tile * tiling.stride(buffers[buffer])]);
        }
    }
    try {
        bench.run(programs_.front());
    } catch (const VariantFailure&) {
        return false;  // a wrong guess, and not the kernel's fault
    }
    const std::vector<MappedMemory> got = bench.read_outputs();
    for (std::size_t tile = 0; tile < tiling.count; ++tile) {
        const std::vector<MappedMemory>& expected = samples[tile % samples.size()].second.front();
        for (u32 slot = lanes.inputs; slot < lanes.slots.size(); ++slot) {
            const std::size_t start = tile * tiling.stride(buffers[space_.views[lanes.slots[slot]].buffer]);
            for (std::size_t lane = 0; lane < lanes.count; ++lane) {
                const Spot spot = lanes.spot(slot, lane);
                if (bits_in(space_, got, spot, start) != bits_in(space_, expected, spot)) return false;
            }
        }
    }
    return true;
}

Tiling Prober::tiling_for(const Lanes& lanes, std::size_t count) {
    if (count < 2 || !can_tile(space_, lanes)) return {};
    std::vector<std::pair<Image, Outputs>> samples;
    for (const Draw kind : {Draw::from_config, Draw::evenly, Draw::boldly}) {
        Image image = space_.start;
        for (u32 slot = 0; slot < lanes.inputs; ++slot)
            for (std::size_t lane = 0; lane < lanes.count; ++lane)
                space_.set(image, lanes.spot(slot, lane), draw(lanes.slots[slot], kind));
        Outputs outputs = run(image);
        samples.emplace_back(std::move(image), std::move(outputs));
    }
    for (Tiling way : lanes.count > 1 ? ways_to_stack(space_, lanes) : std::vector<Tiling>()) {
        // A few tiles first: a wrong guess may make the kernel's loops as much longer.
        way.count = std::min(count, samples.size());
        if (!keeps_bits(lanes, way, samples)) continue;
        way.count = std::min<std::size_t>(
            count, way.axis == &Dim3::y ? UINT16_MAX / planned_.workload.launches.front().grid.y : count);
        if (keeps_bits(lanes, way, samples)) return way;
    }
    const Tiling repeated{std::min<std::size_t>(
        count, most_launches_in_a_run / (planned_.workload.launches.size() * planned_.workload.steps))};
    return repeated.count > 1 && keeps_bits(lanes, repeated, samples) ? repeated : Tiling{};
}

}  // namespace flagsweep::search
