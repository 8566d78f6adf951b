#include "studies/search/exhibit.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/files.hpp"
#include "base/text.hpp"
#include "data/data_file.hpp"
#include "data/elements.hpp"
#include "engine/case_runner.hpp"

namespace flagsweep::search {
namespace {

constexpr std::size_t most_inputs_cited = 8;

/// In every lane where they are all alike, so that norms, `blame` and `trace` see it undiluted.
Image image_of(const Contest& contest, const Found& found) {
    const Lanes& lanes = contest.lanes;
    Image image = contest.space.start;
    contest.surround(image, found.surroundings);
    for (u32 slot = 0; slot < lanes.inputs; ++slot) {
        for (std::size_t lane = 0; lane < lanes.count; ++lane)
            if (lanes.cover_all || lane == found.lane)
                contest.space.set(image, lanes.spot(slot, lane), found.values[slot]);
    }
    return image;
}

InputChanges changes_to(const Space& space, const Image& image) {
    InputChanges changes;
    for (const auto& [view, domain] : space.saved) {
        const std::size_t buffer = view.buffer;
        changes[buffer] = {chain(digest_of(image[buffer]), space.planned.buffers[buffer].initial.identity),
                           [&space, &image, buffer] {
                               const Array own = space.logical(image[buffer], buffer);
                               Array shared(own.type(), own.shape(), Sharing::with_workers);
                               std::ranges::copy(own.bytes(), shared.bytes().begin());
                               return shared;
                           }};
    }
    return changes;
}

Measurement measured(CaseRunner& runner, const Program& program, bool is_baseline) {
    Measurement measurement = runner.measure(program, is_baseline);
    if (measurement.status != Status::ok) throw VariantFailure(measurement.status, measurement.notes.front());
    return measurement;
}

/// The outputs of one run of the case, beside what they are judged by.
class Rerun {
public:
    Rerun(const Contest& contest, const Program& baseline, const Case& planned)
        : contest_(contest), runner_(contest.session, contest.device(), planned) {
        // Where the reference judges, a baseline that fails is only not shown.
        if (contest.baseline != nullptr)
            baseline_ = measured(runner_, baseline, true);
        else
            baseline_ = runner_.measure(baseline, true);
        own_ = measured(runner_, contest.program, false);
        // Timing takes turns with the baseline, so the device may now hold the baseline's outputs.
        Device::Loaded again(contest.device(), contest.program);
        again.run({});
        contest.device().take_output();
        for (const u32 view : contest.lanes.outputs()) {
            values_[view] = runner_.read_output(view - contest.space.inputs);
            if (const auto& failure = judge(view).missing_truth; failure && contest.baseline == nullptr)
                throw VariantFailure(*failure);
        }
    }

    const Judge& judge(u32 view) const { return runner_.judge_of(view - contest_.space.inputs); }

    Gap gap_at(const Spot& spot) const {
        const Format& format = contest_.space.domains[spot.view].format;
        const auto bits_in = [&](const Array& array) {
            return load_bits(reinterpret_cast<const char*>(&array.bytes()[spot.index * format.bytes]),
                             format.bytes);
        };
        const u64 own = bits_in(*values_.at(spot.view));
        if (contest_.baseline != nullptr)
            return gap_between_bits(format, own, bits_in(*judge(spot.view).baseline));
        const TrueValues& truth = *judge(spot.view).truth;
        const auto low = truth.low.as<double>();
        return gap_between(format, sum_of(format, own),
                           {truth.high.as<double>()[spot.index], low.empty() ? 0 : low[spot.index]});
    }

    Score score_of_lane(std::size_t lane, Record record) const {
        const Lanes& lanes = contest_.lanes;
        Tally tally(contest_.measure);
        for (u32 slot = lanes.inputs; slot < lanes.slots.size(); ++slot) {
            tally.add(gap_at(lanes.spot(slot, lane)));
            if (slot + 1 == lanes.slots.size() || lanes.slots[slot + 1] != lanes.slots[slot])
                tally.end_output();
        }
        return tally.score(record);
    }

    /// The lane's own, unless another is worse; and whether it is the lane's.
    std::pair<Spot, bool> worst_element(std::size_t lane, Record record) const {
        const Measure measure =
            contest_.measure == Measure::relative_l2 ? Measure::absolute : contest_.measure;
        std::pair<Spot, bool> shown;
        Score most = 0;
        const auto consider = [&](const Spot& spot, bool is_own) {
            Tally tally(measure);
            tally.add(gap_at(spot));
            tally.end_output();
            if (tally.score(record) <= most) return;
            most = tally.score(record);
            shown = {spot, is_own};
        };
        for (u32 slot = contest_.lanes.inputs; slot < contest_.lanes.slots.size(); ++slot)
            consider(contest_.lanes.spot(slot, lane), true);
        for (const auto& [view, values] : values_)
            for (std::size_t index = 0, size = values->size(); index < size; ++index)
                consider({view, index}, false);
        return shown;
    }

    void describe(const Spot& spot, const std::string& metric, Exhibit& exhibit) const {
        const Judge& judged = judge(spot.view);
        const auto element_of = [&](const Array& array) {
            return load_element(array.type(), &array.bytes()[spot.index * traits(array.type()).bytes]);
        };
        exhibit.output = {contest_.space.name_of(spot), judged.judged->type,
                          element_of(*values_.at(spot.view))};
        exhibit.gap = gap_at(spot);
        if (judged.baseline) exhibit.baseline = element_of(*judged.baseline);
        if (judged.truth) exhibit.truth_source = judged.truth->description;
        // Where it is only shown, a value that the shadow may have lost track of would pass for the truth.
        if (judged.truth &&
            (contest_.baseline == nullptr || exhibit.truth_source.find(partial_shadow) == std::string::npos))
            exhibit.truth = judged.truth->high.as<double>()[spot.index];

        const std::size_t index = spot.view - contest_.space.inputs;
        const Output& output = contest_.output(spot.view);
        Row row{.flags = MathFlags{}, .difference = own_.outputs[index].judgement.difference};
        // A reference that was added to show the true value has no say in the tolerance.
        if (output.reference && !output.has(Reference::Kind::file)) {
            row.error = own_.outputs[index].judgement.error;
            row.reference = exhibit.truth_source;
        }
        exhibit.figure = shown_error(row, metric).value_or(0);
        exhibit.missed_limits = apply_tolerance(row, output.tolerance);
        if (!row.has_tolerance) exhibit.missed_limits.clear();
        exhibit.is_deterministic =
            own_.outputs[index].deterministic != false &&
            (baseline_.outputs.empty() || baseline_.outputs[index].deterministic != false);
    }

private:
    const Contest& contest_;
    CaseRunner runner_;
    Measurement baseline_;
    Measurement own_;
    std::map<u32, std::shared_ptr<const Array>> values_;
};

/// A device's true values are good to a thousandth of an ulp, and the host's to more.
bool are_alike(Score first, Score second) {
    const double larger = std::max(size_in(first), size_in(second));
    return first == second || (harm_in(first) == harm_in(second) &&
                               std::fabs(size_in(first) - size_in(second)) <= 0.01 * larger);
}

/// `among` is the range of lanes that the element may belong to.
std::vector<Spot> inputs_behind(const Contest& contest, const Program& baseline, const Case& planned,
                                const Spot& element, std::pair<std::size_t, std::size_t> among,
                                const Exhibit& exhibit) {
    const Lanes& lanes = contest.lanes;
    std::vector<Spot> spots;
    for (u32 slot = 0; slot < lanes.inputs; ++slot) {
        for (std::size_t each = among.first; each < among.second; ++each)
            spots.push_back(lanes.spot(slot, each));
    }
    std::ranges::copy(lanes.shared, std::back_inserter(spots));
    if (spots.size() <= most_inputs_cited || lanes.are_dense) return spots;
    std::vector programs{&contest.program};
    if (exhibit.baseline) programs.push_back(&baseline);
    const auto traced = Prober(contest.space, planned, contest.device(), programs)
                            .inputs_of(element, exhibit.image, most_inputs_cited);
    return traced && !traced->empty() ? *traced : spots;
}

void cite_inputs(const Space& space, const std::vector<Spot>& spots, Exhibit& exhibit) {
    for (auto value = exhibit.scalars.begin(); const FreeScalar& scalar : space.open.scalars()) {
        for (std::size_t part = 0; part < scalar.values.size(); ++part)
            exhibit.inputs.push_back(
                {scalar.values.size() > 1 ? fmt::format("{}[{}]", scalar.name, part) : scalar.name,
                 scalar.type, *value++});
    }
    const auto value_of = [&](const Spot& spot) {
        return exact_value(space.views[spot.view].type, space.get(exhibit.image, spot));
    };
    const auto reading_of = [&](const Spot& spot) {
        return Reading{space.name_of(spot), space.views[spot.view].type, value_of(spot)};
    };
    std::map<u32, std::vector<Spot>> by_view;
    for (const Spot& spot : spots) by_view[spot.view].push_back(spot);
    for (const auto& [view, own] : by_view) {
        if (own.size() <= most_inputs_cited) {
            std::ranges::transform(own, std::back_inserter(exhibit.inputs), reading_of);
            continue;
        }
        const auto [first, last] = std::ranges::minmax(own, {}, &Spot::index);
        const auto [least, greatest] =
            std::ranges::minmax(own, {}, [&](const Spot& spot) { return space.get(exhibit.image, spot); });
        exhibit.stretches.push_back(
            {space.name_of(first), space.name_of(last), own.size(), reading_of(least), reading_of(greatest)});
    }
}

/// A user's name may hold anything, and a file's may not.
std::string file_name_for(const std::string& name) {
    std::string plain = name.substr(0, 64);
    std::ranges::replace_if(
        plain,
        [](char letter) {
            return letter != '.' && !is_identifier(std::string{'_', letter});
        },
        '_');
    return fmt::format("worst-{}{}.npy", plain, plain == name ? "" : short_id('-', digest_of(name)));
}

}  // namespace

Exhibit exhibit_of(const Contest& contest, const Program& baseline, const std::string& metric,
                   const Found& found, Record record) {
    const Space& space = contest.space;
    Exhibit exhibit{image_of(contest, found), space.scalar_values(found.surroundings)};
    const Case planned = with_inputs(record == worst ? space.open.with_true_values(exhibit.scalars)
                                                     : space.open.with_scalars(exhibit.scalars),
                                     changes_to(space, exhibit.image));
    std::pair<Spot, bool> element;
    {
        const Rerun rerun(contest, baseline, planned);
        element = rerun.worst_element(found.lane, record);
        rerun.describe(element.first, metric, exhibit);
        exhibit.repeats = are_alike(rerun.score_of_lane(found.lane, record), found.score);
    }
    using Range = std::pair<std::size_t, std::size_t>;
    const Range among = element.second ? Range(found.lane, found.lane + 1) : Range(0, contest.lanes.count);
    cite_inputs(space, inputs_behind(contest, baseline, planned, element.first, among, exhibit), exhibit);
    return exhibit;
}

void save_case(const Config& config, const Space& space, const std::vector<Variant>& variants,
               const Image& image, const std::vector<long double>& scalars,
               const std::filesystem::path& folder) {
    std::filesystem::create_directories(folder);
    CaseEdits edits = space.open.edits(scalars, variants);
    for (const auto& [view, domain] : space.saved) {
        for (const u64 end : {domain.low, domain.high})
            edits.arguments[view.name].range.push_back(exact_text(exact_value(view.type, end)));
    }
    for (const auto& [buffer, contents] : changes_to(space, image)) {
        const auto whole = std::make_shared<const Array>(space.logical(image[buffer], buffer));
        for (const View& part : space.open.parts_of(buffer)) {
            const std::string name = edits.arguments[part.name].file = file_name_for(part.name);
            write_npy(folder / name, *elements_in(whole, part, space.planned));
            // The array's own file gave its length.
            if (part.stride != 0)
                edits.arguments[space.planned.buffers[buffer].name].shape = {whole->shape().begin(),
                                                                             whole->shape().end() - 1};
        }
    }
    replace_file(folder / worst_config_name,
                 "# The worst inputs that `flagsweep search` found.\n" + case_text(config, edits));
}

}  // namespace flagsweep::search
