#include "backend/emulator/trace/harm.hpp"

#include <fmt/core.h>

#include "backend/emulator/trace/judgement.hpp"
#include "ptx/inspect.hpp"

namespace flagsweep::emulator::trace {
namespace {

/// A relative error beyond this means that the true value is zero but for the shadow's own rounding. The
/// kernel then computes a rounding error, which is no harm.
constexpr double only_noise = 0x1p24;

/// Many an f32 kernel is shipped with a smaller error, knowingly.
constexpr double surely_harmful = 1e-3;

std::optional<Hazard::Kind> kind_of(Mishap mishap) {
    switch (mishap) {
        case Mishap::shuffle:
        case Mishap::absent_zero: return Hazard::Kind::shuffle_mask;
        case Mishap::wrapped:
        case Mishap::overflow: return Hazard::Kind::integer_overflow;
        case Mishap::conversion: return Hazard::Kind::conversion_range;
        case Mishap::nonfinite: return Hazard::Kind::nonfinite;
        case Mishap::narrowed: return Hazard::Kind::narrowing;
        case Mishap::underflow: return Hazard::Kind::underflow;
        case Mishap::cancellation: return Hazard::Kind::cancellation;
        case Mishap::absorption: return Hazard::Kind::absorption;
        default: return std::nullopt;
    }
}

/// The elements that have one taint.
struct Group {
    Taint taint = 0;
    u64 count = 0;
    double weight = 0;
    const Element* example = nullptr;
    double example_weight = -1;
};

class HarmFinder {
public:
    HarmFinder(Pass& pass, const StoredOutput& output, bool is_complete)
        : pass_(pass),
          output_(output),
          traits_(traits(output.type)),
          is_complete_(is_complete),
          elements_(pass.marked_elements(output)) {}

    std::optional<Harm> find() {
        for (const Hazard::Kind kind : {Hazard::Kind::shuffle_mask, Hazard::Kind::integer_overflow,
                                        Hazard::Kind::conversion_range, Hazard::Kind::nonfinite}) {
            const Group group = heaviest(
                [&](const Element& element) { return is_wrong_outright(element.number, kind) ? 1.0 : 0.0; });
            if (group.count > 0) return harm_from(group, "");
        }
        if (!traits_.is_float || traits_.bytes == 1) return std::nullopt;
        const double limit =
            harmful_error(std::min(pass_.tracer().code().coarsest_precision, traits_.precision));
        if (auto harm = by_norm(limit, false)) return harm;
        if (auto harm = by_element(limit)) return harm;
        return pass_.tracer().code().is_all_f64 ? by_norm(harmful_error(traits_.precision), true)
                                                : std::nullopt;
    }

private:
    template <typename Weigh>
    Group heaviest(Weigh weigh) const {
        std::map<Taint, Group> groups;
        Group best;
        for (const Element& element : elements_) {
            const double weight = weigh(element);
            if (!(weight > 0)) continue;
            Group& group = groups[element.number.taint];
            group = {element.number.taint, group.count + 1, group.weight + weight,
                     weight > group.example_weight ? &element : group.example,
                     std::max(weight, group.example_weight)};
            if (group.weight > best.weight) best = group;
        }
        return best;
    }

    bool is_wrong_outright(const Number& number, Hazard::Kind kind) const {
        const Mishap mishap = mishap_of(number.taint);
        if (kind_of(mishap) != kind || (mishap == Mishap::wrapped && output_.type != ElementType::i32))
            return false;
        if (kind != Hazard::Kind::nonfinite || !traits_.is_float) return true;
        // The logarithm of zero, and a mask that is too negative for its type, are meant to be -inf.
        const bool is_mask =
            number.real == -HUGE_VAL && number.truth.high <= -std::ldexp(1.0, 1 - traits_.min_exponent);
        const bool is_final_rounding =
            std::isinf(number.real) && std::isfinite(number.truth.high) &&
            std::fabs(number.truth.high) >= std::ldexp(1.0, 1 - traits_.min_exponent) &&
            pass_.tracer().origin_of(number.taint).is_conversion;
        return traits_.bytes > 1 && !std::isfinite(number.real) && !is_mask && !is_final_rounding;
    }

    /// Beyond the rounding to the output's type, which is nobody's fault.
    double excess_error(const Number& number) const {
        if (!std::isfinite(number.real) || !std::isfinite(number.truth.high)) return 0;
        const int exponent =
            std::max(number.truth.high == 0 ? traits_.min_exponent : std::ilogb(number.truth.high),
                     traits_.min_exponent);
        return std::max(0.0, std::fabs(number.error()) - std::ldexp(1.0, exponent - traits_.precision));
    }

    /// The root of the sum of squares, and how many went into it. Exact elements count only where all were
    /// made.
    std::pair<long double, u64> true_norm(bool with_exact) const {
        long double sum = 0;
        const u64 count = with_exact ? output_.count : elements_.size();
        for (std::size_t index = 0; index < count; ++index) {
            const long double value =
                (with_exact ? pass_.element(output_, index) : elements_[index].number).truth.high;
            if (std::isfinite(value)) sum += value * value;
        }
        return {std::sqrt(sum), count};
    }

    std::optional<Harm> by_norm(double limit, bool of_narrowing) const {
        const auto marked_norm = static_cast<double>(true_norm(false).first);
        const auto share = [&](const Element& element) {
            const Mishap mishap = mishap_of(element.number.taint);
            if (!kind_of(mishap) || mishap < Mishap::narrowed || (mishap == Mishap::narrowed) != of_narrowing)
                return 0.0;
            return excess_error(element.number) / marked_norm;
        };
        double sum = 0;
        for (const Element& element : elements_) sum += share(element) * share(element);
        const Group group = heaviest([&](const Element& element) { return share(element) * share(element); });
        if (!(std::sqrt(sum) > limit) ||
            (std::sqrt(sum) > only_noise && mishap_of(group.taint) != Mishap::nonfinite))
            return std::nullopt;
        const double error =
            std::sqrt(sum) * (is_complete_ ? static_cast<double>(marked_norm / true_norm(true).first) : 1);
        if (!(error > limit)) return std::nullopt;
        Harm harm = harm_from(group, fmt::format(", with a relative error of {:.2g} overall", error));
        harm.hazard.is_proven = error > surely_harmful || limit < harmful_error(24) ||
                                pass_.tracer().origin_of(group.taint).is_stalled;
        if (is_degraded(mishap_of(group.taint)))
            add_witnesses(harm, group,
                          [&](const Element& element) { return share(element) > 0 ? 1 / marked_norm : 0; });
        return harm;
    }

    /// Large elements can hide that a good part of the others has lost its digits.
    std::optional<Harm> by_element(double limit) const {
        constexpr double least_share = 0.25;
        constexpr u64 least_count = 8;
        const auto [norm, count] = true_norm(false);
        const auto negligible = static_cast<double>(0x1p-20 * norm / std::sqrt(count));
        const auto is_harmed = [&, least = negligible](const Element& element) {
            const double size = std::fabs(element.number.truth.high);
            return mishap_of(element.number.taint) == Mishap::cancellation && size > least &&
                   excess_error(element.number) > 10 * limit * size &&
                   excess_error(element.number) < only_noise * size;
        };
        const Group group = heaviest([&](const Element& element) { return is_harmed(element) ? 1.0 : 0.0; });
        if (traits_.precision < 24 || group.count < least_count ||
            static_cast<double>(group.count) <
                least_share * static_cast<double>(is_complete_ ? output_.count : count))
            return std::nullopt;
        Harm harm = harm_from(group, "");
        add_witnesses(harm, group, [&](const Element& element) {
            return is_harmed(element) ? 1 / excess_error(element.number) : 0;
        });
        return harm;
    }

    template <typename Weigh>
    void add_witnesses(Harm& harm, const Group& group, Weigh weigh) const {
        harm.precision = pass_.tracer().origin_of(group.taint).precision;
        for (const Element& element : elements_) {
            const double weight = weigh(element);
            if (!(weight > 0)) continue;
            harm.witnesses.push_back({element.index, element.number.truth, weight});
            harm.error = std::hypot(harm.error, weight * element.number.error());
        }
    }

    Harm harm_from(const Group& group, const std::string& extent) const {
        const Tracer& tracer = pass_.tracer();
        const Event& event = tracer.origin_of(group.taint);
        const bool is_echo = event.because != 0 && kind_of(mishap_of(event.because));
        const Taint root = is_echo ? event.because : group.taint;
        const Number& example = group.example->number;
        const bool has_truth =
            example.truth.high != example.real && std::isfinite(example.truth.high) && traits_.is_float;
        const std::string evidence = fmt::format(
            "{}{}; this reaches {} of the {} elements of '{}'{}: element {} is {}{}",
            is_echo ? tracer.origin_of(root).what + "; then " : "", event.what, group.count, output_.count,
            output_.name, extent, group.example->index,
            number_text(example.real, traits_.is_float ? traits_.precision : 53),
            has_truth ? ", and should be " + number_text(example.truth.high, traits_.precision) : "");
        return {{*kind_of(mishap_of(root)), evidence,
                 tracer.code().lines[tracer.origin_of(root).line].position, output_.name},
                &output_};
    }

    Pass& pass_;
    const StoredOutput& output_;
    const ElementTraits& traits_;
    bool is_complete_;
    std::vector<Element> elements_;
};

}  // namespace

bool Harm::is_explained_by(Pass& perturbed) const {
    constexpr double stable_ratio = 16;
    double shift = 0;
    for (const Witness& witness : witnesses)
        shift = std::hypot(
            shift, witness.weight * (perturbed.element(*output, witness.index).truth - witness.truth).high);
    return !(error > stable_ratio * shift);
}

std::optional<Harm> find_harm(Pass& pass, const StoredOutput& output, bool is_complete) {
    if (mishap_of(pass.worst_taint(output)) < Mishap::wrapped) return std::nullopt;
    return HarmFinder(pass, output, is_complete).find();
}

}  // namespace flagsweep::emulator::trace
