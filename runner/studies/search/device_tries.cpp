#include <algorithm>
#include <cstddef>

#include "studies/search/formula_code.hpp"
#include "studies/search/tries.hpp"

// One workload holds a whole episode. Each of its steps is a generation: restore the buffers, write the
// tries, run both programs, and score. Only the stripes' winners and the counts come back.
namespace flagsweep::search {
namespace {

#include <lane_texts.inc>

/// One thread walks through a lane.
constexpr std::size_t most_slots_on_device = 16384;
constexpr std::uint32_t threads_in_block = 256;

Parameter pointer_to(std::size_t buffer) {
    return {.kind = Parameter::Kind::pointer, .bytes = std::vector<std::byte>(8), .pointers = {{0, buffer}}};
}

template <typename T>
std::vector<T> values_in(const MappedMemory& memory) {
    const std::span values(reinterpret_cast<const T*>(memory.bytes().data()),
                           memory.bytes().size() / sizeof(T));
    return {values.begin(), values.end()};
}

class DeviceTries final : public TryRunner {
public:
    DeviceTries(const Contest& contest, const Tiling& tiling)
        : TryRunner(contest, tiling),
          space_(contest.space),
          surroundings_(contest.surroundings()),
          image_(space_.start),
          ports_(space_.views.size()) {
        add_side(own_, contest.program, false);
        if (contest.baseline != nullptr)
            add_side(other_, *contest.baseline, false);
        else if (contest.needs_promotion())
            add_side(other_,
                     contest.session.builds().take({&space_.planned, &space_.planned.baseline(), true}),
                     true);
        add_arena();
        const std::size_t kernels =
            add_module(lane_kernels, {"propose_tries", "judge_tries", "hand_in_tries"});
        add_launch(kernels, "propose_tries", arena_.lanes, {arena_parameter_});
        for (const u32 view : contest.lanes.outputs())
            if (other_.launches.empty()) add_formula(view);
        for (const Side* side : {&own_, &other_})
            std::ranges::copy(side->launches, std::back_inserter(workload_.launches));
        add_launch(kernels, "judge_tries", arena_.lanes, {arena_parameter_});
        add_launch(kernels, "hand_in_tries", std::size_t{arena_.stripes()} * record_count,
                   {arena_parameter_});
        connect_ports();

        bench_.emplace(contest.device(), workload_);
        loaded_.emplace(contest.device(), program_);
        for (const auto& [buffer, bytes] : tables_) std::ranges::copy(bytes, bench_->edit(buffer).begin());
        fill();
    }

    bool has_cheap_episodes() const override { return false; }

    Haul play(const Brief& brief, const Ordinals& elites, const Ordinals& surroundings,
              const std::function<bool(u32)>& /*goes_on*/) override {
        if (std::exchange(surroundings_, surroundings) != surroundings) {
            contest_.surround(image_, surroundings);
            fill();
        }
        workload_.steps = brief.generations;
        bench_->set_workload(workload_);
        std::ranges::copy(std::as_bytes(std::span(&brief, 1)), bench_->edit(brief_).begin());
        std::ranges::copy(std::as_bytes(std::span(elites)), bench_->edit(elites_).begin());
        bench_->run(*loaded_);
        if (values_in<u32>(bench_->read(doubt_)).front() != 0) throw DoubtfulReference();
        return {brief.generations, values_in<u64>(bench_->read(winners_)),
                values_in<u32>(bench_->read(counts_)), values_in<Score>(bench_->read(map_))};
    }

private:
    /// One of the two programs. Its indices are by the case's buffer.
    struct Side {
        bool is_promoted = false;
        std::vector<std::size_t> pristine;
        std::vector<std::size_t> working;
        std::vector<Launch> launches;
    };

    std::size_t add_buffer(DeviceBuffer buffer) {
        workload_.buffers.push_back(std::move(buffer));
        return workload_.buffers.size() - 1;
    }
    std::size_t add_buffer(Role role, std::size_t bytes) {
        return add_buffer({"the search's own memory", ElementType::u8, role, bytes});
    }

    template <typename T>
    std::size_t add_table(const std::vector<T>& table) {
        const std::size_t buffer = add_buffer(Role::in, table.size() * sizeof(T));
        tables_.emplace(buffer, std::as_bytes(std::span(table)));
        return buffer;
    }

    /// The pristine buffer keeps the case's role, so it starts with the contents, the poison or the zeros.
    void add_side(Side& side, const Program& program, bool promoted) {
        Workload own = tiling_.applied_to(space_.planned, promoted);
        side.is_promoted = promoted;
        for (std::size_t index = 0; index < own.buffers.size(); ++index) {
            DeviceBuffer& buffer = own.buffers[index];
            if (buffer.role == Role::inout) buffer.role = Role::in;
            side.pristine.push_back(&side == &own_ || promoted ? add_buffer(buffer) : own_.pristine[index]);
            buffer.role = Role::scratch;
            side.working.push_back(buffer.symbol.empty() ? add_buffer(buffer) : side.pristine.back());
            if (buffer.symbol.empty())
                workload_.launches.push_back(
                    {.entry = "a copy",
                     .copy = Copy{
                         .from = side.pristine.back(), .to = side.working.back(), .bytes = buffer.bytes}});
        }
        for (Launch& launch : own.launches) {
            launch.module += program_.modules.size();
            for (Parameter& parameter : launch.parameters)
                for (Relocation& pointer : parameter.pointers) pointer.buffer = side.working[pointer.buffer];
            if (launch.copy) launch.copy->from = side.working[launch.copy->from];
            if (launch.copy) launch.copy->to = side.working[launch.copy->to];
        }
        side.launches = std::move(own.launches);
        std::ranges::copy(program.modules, std::back_inserter(program_.modules));
    }

    void add_arena() {
        const Haul sizes;
        brief_ = add_buffer(Role::in, sizeof(Brief));
        elites_ = add_buffer(Role::in, most_elites * (arena_.inputs + 1ULL) * sizeof(u64));
        ports_buffer_ = add_table(ports_);
        winners_ = add_buffer(Role::scratch, arena_.winner_at(arena_.stripes(), 0) * sizeof(u64));
        counts_ = add_buffer(Role::scratch, std::span(sizes.counts).size_bytes());
        map_ = add_buffer(Role::scratch, std::span(sizes.map).size_bytes());
        doubt_ = add_buffer(Role::scratch, sizeof(u32));
        const auto bytes = std::as_bytes(std::span(&arena_, 1));
        arena_parameter_ = {
            .kind = Parameter::Kind::structure,
            .bytes = {bytes.begin(), bytes.end()},
            .pointers = {
                {offsetof(Arena, brief), brief_},
                {offsetof(Arena, elites), elites_},
                {offsetof(Arena, domains), add_table(space_.domains)},
                {offsetof(Arena, ports), ports_buffer_},
                {offsetof(Arena, slots), add_table(contest_.lanes.slots)},
                {offsetof(Arena, places), add_table(places_)},
                {offsetof(Arena, states), add_buffer(Role::scratch, arena_.lanes * sizeof(LaneState))},
                {offsetof(Arena, planes),
                 add_buffer(Role::scratch, sizeof(u64) * plane_count * arena_.inputs * arena_.lanes)},
                {offsetof(Arena, winners), winners_},
                {offsetof(Arena, counts), counts_},
                {offsetof(Arena, map), map_}}};
    }

    std::size_t add_module(const std::string& text, std::vector<std::string> entries) {
        // Unfused, so that the device makes the very tries that the host would.
        program_.modules.push_back(contest_.session.builds()
                                       .compile({.source = snapshot_text("search.cu", text),
                                                 .options = {"--fmad=false", "--std=c++17"},
                                                 .entries = std::move(entries),
                                                 .architecture = contest_.session.device_info().architecture})
                                       .get());
        return program_.modules.size() - 1;
    }

    void add_launch(std::size_t module, const char* entry, std::size_t threads,
                    std::vector<Parameter> parameters) {
        const auto blocks = static_cast<std::uint32_t>((threads + threads_in_block - 1) / threads_in_block);
        workload_.launches.push_back({module, entry, {blocks}, {threads_in_block}, 0, std::move(parameters)});
    }

    /// Before the program, which may overwrite its inputs.
    void add_formula(u32 view) {
        const Output& output = contest_.output(view);
        truths_[view] = add_buffer(
            Role::scratch,
            widened(workload_.buffers[own_.working[output.buffer]].bytes, space_.domains[view].format));
        std::vector parameters{pointer_to(truths_[view]), pointer_to(doubt_)};
        for (const View& read : output.reference->reads)
            parameters.push_back(pointer_to(own_.working[read.buffer]));
        const std::string code = *formula_code(*space_.open.formula(output.name), output, space_.planned,
                                               tiling_, contest_.measure);
        add_launch(add_module(interval_arithmetic + code, {"true_values"}), "true_values",
                   tiling_.count * element_count(output.shape), std::move(parameters));
    }

    void connect_ports() {
        std::vector<Relocation>& pointers = workload_.buffers[ports_buffer_].pointers;
        for (u32 view = 0; view < ports_.size(); ++view) {
            const std::size_t buffer = space_.views[view].buffer, at = view * sizeof(Port);
            if (!space_.planned.workload.buffers[buffer].symbol.empty()) continue;
            ports_[view].tile_bytes = tiling_.stride(space_.planned.workload.buffers[buffer]);
            ports_[view].other_is_f64 =
                truths_.contains(view) || (other_.is_promoted && space_.views[view].type == ElementType::f32);
            pointers.push_back({at + offsetof(Port, own), own_.working[buffer]});
            if (truths_.contains(view) || !other_.working.empty())
                pointers.push_back({at + offsetof(Port, other),
                                    truths_.contains(view) ? truths_[view] : other_.working[buffer]});
        }
    }

    void fill() {
        for (const Side* side : {&own_, &other_}) {
            for (std::size_t buffer = 0; buffer < image_.size() && (side == &own_ || side->is_promoted);
                 ++buffer) {
                if (!image_[buffer].empty())
                    tiling_.fill(space_.planned.workload.buffers[buffer], image_[buffer], side->is_promoted,
                                 bench_->edit(side->pristine[buffer]));
            }
        }
    }

    const Space& space_;
    Ordinals surroundings_;
    Image image_;
    std::vector<Port> ports_;
    Workload workload_;
    Program program_;
    Side own_;
    Side other_;
    Parameter arena_parameter_;
    std::map<std::size_t, std::span<const std::byte>> tables_;  // by buffer
    std::map<u32, std::size_t> truths_;                         // by view
    std::size_t brief_ = 0, elites_ = 0, ports_buffer_ = 0, winners_ = 0, counts_ = 0, map_ = 0, doubt_ = 0;
    std::optional<Bench> bench_;
    std::optional<Device::Loaded> loaded_;
};

}  // namespace

/// What a back end restores only between runs cannot be restored between generations.
bool can_try_on_device(const Contest& contest) {
    const Space& space = contest.space;
    const Workload& workload = space.planned.workload;
    const auto is_in_the_way = [&](const DeviceBuffer& buffer) {
        return !buffer.pointers.empty() ||
               (!buffer.symbol.empty() && (buffer.role != Role::in || contest.needs_promotion()));
    };
    const auto has_variables = [](const Program* program) {
        return program != nullptr && std::ranges::any_of(program->modules, [](const Module& module) {
                   return !module.mutable_globals.empty();
               });
    };
    const auto is_in_a_symbol = [&](u32 view) {
        return !workload.buffers[space.views[view].buffer].symbol.empty();
    };
    const auto has_truth = [&](u32 view) {
        if (contest.baseline != nullptr || contest.needs_promotion())
            return contest.baseline != nullptr || contest.is_promoted(view);
        const Formula* formula = space.open.formula(space.views[view].name);
        return formula != nullptr &&
               formula_code(*formula, contest.output(view), space.planned, {}, contest.measure);
    };
    return space.scalars.empty() && workload.steps == 1 && workload.swaps.empty() &&
           contest.lanes.slots.size() <= most_slots_on_device &&
           std::ranges::none_of(workload.buffers, is_in_the_way) &&
           std::ranges::none_of(contest.lanes.slots, is_in_a_symbol) && !has_variables(&contest.program) &&
           !has_variables(contest.baseline) && std::ranges::all_of(contest.lanes.outputs(), has_truth);
}

std::unique_ptr<TryRunner> tries_on_device(const Contest& contest, const Tiling& tiling) {
    return std::make_unique<DeviceTries>(contest, tiling);
}

}  // namespace flagsweep::search
