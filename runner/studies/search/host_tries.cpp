#include <algorithm>
#include <bit>

#include "base/parallel.hpp"
#include "engine/tracing.hpp"
#include "studies/search/formula_code.hpp"
#include "studies/search/lane/tactics.hpp"
#include "studies/search/tries.hpp"

namespace flagsweep::search {
namespace {

char* start_of(std::span<std::byte> bytes) { return reinterpret_cast<char*>(bytes.data()); }

class HostTries final : public TryRunner {
public:
    HostTries(const Contest& contest, const Tiling& tiling)
        : TryRunner(contest, tiling),
          space_(contest.space),
          surroundings_(contest.surroundings()),
          planned_(space_.open.with_scalars(space_.scalar_values(surroundings_))),
          image_(space_.start),
          bench_(contest.device(), tiling.applied_to(planned_, false)),
          program_(contest.device(), contest.program),
          ports_(space_.views.size()),
          truths_(space_.views.size()),
          planes_(std::size_t{plane_count} * arena_.inputs * arena_.lanes + 1) {
        if (contest.baseline != nullptr) baseline_.emplace(contest.device(), *contest.baseline);
        if (contest.needs_promotion() || contest.needs_shadow()) precise_.emplace(contest, planned_, tiling);
        for (u32 view = 0; view < ports_.size(); ++view)
            ports_[view].tile_bytes = tiling.stride(planned_.workload.buffers[space_.views[view].buffer]);
        for (u32 slot = 0; slot < arena_.inputs; ++slot)
            if (std::ranges::count(input_views_, arena_.slots[slot]) == 0)
                input_views_.push_back(arena_.slots[slot]);
        fill();
    }

    bool has_cheap_episodes() const override { return true; }

    Haul play(const Brief& brief, const Ordinals& elites, const Ordinals& surroundings,
              const std::function<bool(u32)>& goes_on) override {
        if (surroundings != surroundings_) surround(surroundings);
        Haul haul{.winners = Ordinals(arena_.winner_at(arena_.stripes(), 0))};
        std::vector<LaneState> states(arena_.lanes);
        Arena arena = arena_;
        arena.brief = &brief;
        arena.elites = elites.data();
        arena.ports = ports_.data();
        arena.states = states.data();
        arena.planes = planes_.data();
        arena.winners = haul.winners.data();
        arena.counts = haul.counts.data();
        arena.map = haul.map.data();
        do {
            open_inputs();
            for_each_lane([&](u32 lane) { propose(arena, lane); });
            run_programs();
            for_each_lane([&](u32 lane) { judge(arena, lane); });
        } while (++haul.generations < brief.generations && goes_on(haul.generations));
        for (u32 stripe = 0; stripe < arena.stripes(); ++stripe)
            for (u32 record = 0; record < record_count; ++record) hand_in(arena, stripe, record);
        return haul;
    }

private:
    /// The kernel's own code as its reference. It has a device of its own: promoted buffers have other sizes,
    /// and only the emulator has a shadow.
    struct Precise {
        Precise(const Contest& contest, const Case& planned, const Tiling& tiling)
            : is_promoted(contest.needs_promotion()),
              device(is_promoted ? contest.session.device_info().backend : "emulator",
                     contest.session.settings().reference_timeout_s),
              bench(device, tiling.applied_to(planned, is_promoted)),
              program(device, is_promoted
                                  ? contest.session.builds().take({&planned, &planned.baseline(), true})
                                  : contest.session.builds().take(contest.session.builds().for_tracing(
                                        planned, without_approximations(planned, planned.baseline())))) {}

        bool is_promoted;
        Device device;
        Bench bench;
        Device::Loaded program;
    };

    /// Laid out as a Port wants them.
    struct Truth {
        std::vector<double> high;
        std::vector<double> low;
    };

    template <typename Action>
    void for_each_lane(const Action& action) const {
        constexpr std::size_t elements_in_a_piece = 8192;
        parallel_for(arena_.lanes, elements_in_a_piece / contest_.lanes.slots.size() + 1,
                     [&](std::size_t begin, std::size_t end) {
                         for (std::size_t lane = begin; lane < end; ++lane) action(static_cast<u32>(lane));
                     });
    }

    void fill() {
        bench_.fill(planned_, tiling_, image_);
        if (precise_) precise_->bench.fill(planned_, tiling_, image_, precise_->is_promoted);
    }

    void surround(const Ordinals& surroundings) {
        if (!std::equal(surroundings.begin(), surroundings.begin() + std::ssize(space_.scalars),
                        surroundings_.begin())) {
            planned_ = space_.open.with_scalars(space_.scalar_values(surroundings));
            bench_.set_workload(tiling_.applied_to(planned_, false));
            if (precise_) precise_->bench.set_workload(tiling_.applied_to(planned_, precise_->is_promoted));
        }
        surroundings_ = surroundings;
        contest_.surround(image_, surroundings);
        if (!contest_.lanes.shared.empty()) fill();
    }

    void open_inputs() {
        for (const u32 view : input_views_) {
            const std::size_t buffer = space_.views[view].buffer;
            ports_[view].own = start_of(bench_.edit(buffer));
            if (!precise_) continue;
            ports_[view].other = start_of(precise_->bench.edit(buffer));
            ports_[view].other_is_f64 = precise_->is_promoted && space_.views[view].type == ElementType::f32;
        }
    }

    void run_programs() {
        bench_.run(program_);
        own_ = bench_.read_outputs();
        if (precise_ && !precise_->is_promoted) {
            run_shadow();
        } else if (baseline_ || precise_) {
            Bench& bench = precise_ ? precise_->bench : bench_;
            bench.run(precise_ ? precise_->program : *baseline_);
            others_ = bench.read_outputs();
        }
        for (const u32 view : contest_.lanes.outputs()) {
            Port& port = ports_[view];
            port.own = start_of(own_[space_.views[view].buffer].bytes());
            if (baseline_ || contest_.is_promoted(view)) {
                port.other = start_of(others_[space_.views[view].buffer].bytes());
                port.other_is_f64 = !baseline_ && space_.views[view].type == ElementType::f32;
                continue;
            }
            if (!contest_.is_shadowed(view)) compute_truth(view);
            port.other = reinterpret_cast<char*>(truths_[view].high.data());
            port.other_low =
                truths_[view].low.empty() ? nullptr : reinterpret_cast<char*>(truths_[view].low.data());
            port.other_is_f64 = true;
        }
    }

    /// Each output is asked for as its whole buffer, which is how a Port wants it.
    void run_shadow() {
        TraceRequest request{.goal = TraceGoal::truth,
                             .budget_s = contest_.session.settings().reference_timeout_s};
        std::vector<u32> views = contest_.lanes.outputs();
        std::erase_if(views, [&](u32 view) { return !contest_.is_shadowed(view); });
        for (const u32 view : views) {
            const View& output = space_.views[view];
            const std::size_t bytes = traits(output.type).bytes;
            request.outputs.push_back({output.name, output.buffer, output.type,
                                       bench_.workload().buffers[output.buffer].bytes / bytes, 0, bytes});
        }
        TraceReport report = precise_->bench.trace(precise_->program, request);
        for (std::size_t at = 0; at < views.size(); ++at)
            truths_[views[at]] = {std::move(report.outputs[at].high), std::move(report.outputs[at].low)};
    }

    Array tile_of(std::size_t buffer, std::size_t tile) const {
        return space_.logical(
            bench_.input(buffer).subspan(tile * tiling_.stride(planned_.workload.buffers[buffer])), buffer);
    }

    TrueValues truth_in_tile(const Output& output, std::size_t tile) const {
        const Reference& reference = *output.reference;
        if (reference.kind == Reference::Kind::blas) {
            const BlasReference& blas = reference.blas;
            const Array first = tile_of(blas.first, tile);
            const Array second = blas.second ? tile_of(*blas.second, tile) : Array();
            const Array initial = blas.reads_output ? tile_of(output.buffer, tile) : Array();
            return blas_reference(blas.problem,
                                  {&first, blas.second ? &second : nullptr,
                                   blas.reads_output ? &initial : nullptr, output.type, output.shape});
        }
        std::vector<std::shared_ptr<const Array>> held;
        std::map<std::string, const Array*> named;
        for (const View& view : reference.reads)
            named[view.name] =
                held.emplace_back(elements_in(std::make_shared<const Array>(tile_of(view.buffer, tile)), view,
                                              planned_))
                    .get();
        return reference.compute(named);
    }

    /// Planning a formula costs more than computing a small tile, so all tiles are one array where they can
    /// be.
    std::optional<TrueValues> truth_in_all_tiles(const Output& output) const {
        const Formula* own = space_.open.formula(output.name);
        if (own == nullptr || !tiling_.is_stacked || !space_.scalars.empty() ||
            !is_element_wise(*own, output, planned_))
            return std::nullopt;
        Formula formula = *own;
        formula.output_shape = {tiling_.count * element_count(output.shape)};
        std::deque<Array> held;
        std::map<std::string, const Array*> named;
        for (const View& view : output.reference->reads) {
            Array& all = held.emplace_back(view.type, formula.output_shape);
            parallel_copy(bench_.input(view.buffer), all.bytes().data());
            named[view.name] = &all;
        }
        return formula_reference(formula, named);
    }

    void compute_truth(u32 view) {
        const Output& output = planned_.outputs[view - space_.inputs];
        const std::size_t bytes = traits(output.type).bytes, size = element_count(output.shape);
        Truth& truth = truths_[view];
        truth.high.resize(bench_.workload().buffers[output.buffer].bytes / bytes + 1);
        if (bytes == 8 || !traits(output.type).is_float) truth.low.resize(truth.high.size());
        const std::optional<TrueValues> all = truth_in_all_tiles(output);
        const auto place_tiles = [&](std::size_t begin, std::size_t end) {
            for (std::size_t tile = begin; tile < end; ++tile) {
                const TrueValues own = all ? TrueValues{} : truth_in_tile(output, tile);
                const auto high = (all ? *all : own).high.as<double>(),
                           low = (all ? *all : own).low.as<double>();
                for (std::size_t index = 0, from = all ? tile * size : 0; index < size; ++index, ++from) {
                    const std::size_t to =
                        (tile * ports_[view].tile_bytes + space_.place_of(output, index)) / bytes;
                    truth.high[to] = high[from];
                    if (!truth.low.empty()) truth.low[to] = low.empty() ? 0 : low[from];
                }
            }
        };
        // BLIS has threads of its own.
        parallel_for(tiling_.count, output.has(Reference::Kind::blas) ? tiling_.count : 4096 / size + 1,
                     place_tiles);
    }

    const Space& space_;
    Ordinals surroundings_;
    Case planned_;
    Image image_;
    Bench bench_;
    Device::Loaded program_;
    std::optional<Device::Loaded> baseline_;
    std::optional<Precise> precise_;
    std::vector<u32> input_views_;
    std::vector<Port> ports_;
    std::vector<Truth> truths_;  // by view
    Ordinals planes_;
    std::vector<MappedMemory> own_;
    std::vector<MappedMemory> others_;
};

}  // namespace

bool Contest::needs_promotion() const {
    return std::ranges::any_of(lanes.outputs(), [&](u32 view) { return is_promoted(view); });
}

bool Contest::needs_shadow() const {
    return std::ranges::any_of(lanes.outputs(), [&](u32 view) { return is_shadowed(view); });
}

Ordinals Contest::surroundings() const {
    Ordinals ordinals = space.scalars;
    for (const Spot& spot : lanes.shared) ordinals.push_back(space.get(space.start, spot));
    return ordinals;
}

void Contest::surround(Image& image, const Ordinals& surroundings) const {
    for (std::size_t at = 0; at < lanes.shared.size(); ++at)
        space.set(image, lanes.shared[at], surroundings[space.scalars.size() + at]);
}

TryRunner::TryRunner(const Contest& contest, Tiling tiling) : contest_(contest), tiling_(std::move(tiling)) {
    const Lanes& lanes = contest.lanes;
    places_.reserve(lanes.indices.size());
    for (u32 slot = 0; slot < lanes.slots.size(); ++slot)
        for (std::size_t lane = 0; lane < lanes.count; ++lane)
            places_.push_back(contest.space.place_of(lanes.spot(slot, lane)));
    const auto all = static_cast<u32>(lanes.count * tiling_.count);
    arena_ = {.domains = contest.space.domains.data(),
              .slots = lanes.slots.data(),
              .places = places_.data(),
              .lanes = all,
              .lanes_in_tile = static_cast<u32>(lanes.count),
              .lanes_in_stripe = std::clamp(std::bit_floor(all / 512), 1U, 256U),
              .inputs = lanes.inputs,
              .outputs = static_cast<u32>(lanes.slots.size()) - lanes.inputs,
              .measure = contest.measure};
}

std::unique_ptr<TryRunner> tries_on_host(const Contest& contest, const Tiling& tiling) {
    return std::make_unique<HostTries>(contest, tiling);
}

}  // namespace flagsweep::search
