#pragma once

#include "studies/search/lane/numbers.hpp"

// Ways to make a try: from nothing, or from an earlier one.
namespace flagsweep::search {

/// Steele, Lea and Flood's SplitMix. Each try seeds its own, so no result depends on threads or their order.
class Dice {
public:
    HOST_OR_DEVICE Dice(u64 seed, u64 stream) : state_(seed) {
        state_ = word() ^ stream * 0xd1342543de82ef95ULL;
    }

    HOST_OR_DEVICE u64 word() {
        u64 x = state_ += 0x9e3779b97f4a7c15ULL;
        x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9ULL;
        x = (x ^ x >> 27) * 0x94d049bb133111ebULL;
        return x ^ x >> 31;
    }
    HOST_OR_DEVICE u32 below(u32 count) { return static_cast<u32>((word() >> 32) * count >> 32); }
    HOST_OR_DEVICE bool one_in(u32 count) { return below(count) == 0; }
    HOST_OR_DEVICE double fraction() { return static_cast<double>(word() >> 11) * 0x1p-53; }

    HOST_OR_DEVICE u64 up_to(u64 most) {
        if (most + 1 == 0) return word();
#ifdef __CUDACC__
        return __umul64hi(word(), most + 1);
#else
        return static_cast<u64>(static_cast<unsigned __int128>(word()) * (most + 1) >> 64);
#endif
    }

private:
    u64 state_;
};

/// The ordinals of one try, `stride` apart.
struct Point {
    u64* values;
    u64 stride;
    u32 size;
    const Domain* domains;
    const u32* kinds;  // each value's domain

    HOST_OR_DEVICE u64& operator[](u32 index) const { return values[index * stride]; }
    HOST_OR_DEVICE const Domain& domain(u32 index) const { return domains[kinds[index]]; }
    HOST_OR_DEVICE double value(u32 index) const { return domain(index).format.value_at((*this)[index]); }
    HOST_OR_DEVICE void copy(const Point& from) const {
        for (u32 index = 0; index < size; ++index) (*this)[index] = from[index];
    }
};

/// A step of any scale up to 2^bits is as likely as one of any other.
HOST_OR_DEVICE u64 any_step(Dice& dice, u32 bits) {
    const u32 scale = dice.below(bits) + 1;
    return (dice.word() | 1ULL << 63) >> (64 - scale);
}

HOST_OR_DEVICE u32 bits_across(const Domain& domain) {
    return lesser(exponent_of(static_cast<double>(domain.high - domain.low)) + 1, 64);
}

HOST_OR_DEVICE u64 stepped(const Domain& domain, u64 from, u64 step, bool is_up) {
    return is_up ? from + lesser(step, domain.high - from) : from - lesser(step, from - domain.low);
}

CALLED_ON_HOST_OR_DEVICE u64 jittered(Dice& dice, const Domain& domain, u64 from, u32 bits) {
    const u64 step = any_step(dice, lesser(bits, bits_across(domain)));
    return stepped(domain, from, step, dice.one_in(2));
}

HOST_OR_DEVICE u64 any_bits(Dice& dice, const Domain& domain) {
    return domain.low + dice.up_to(domain.high - domain.low);
}

/// What "random inputs" means.
CALLED_ON_HOST_OR_DEVICE u64 any_value(Dice& dice, const Domain& domain) {
    return domain.is_logarithmic || !domain.format.is_float() ? any_bits(dice, domain)
                                                              : domain.at_fraction(dice.fraction());
}

/// At or near `value` or its opposite, whichever is in range. If neither is, anywhere.
CALLED_ON_HOST_OR_DEVICE u64 around(Dice& dice, const Domain& domain, double value) {
    if (!domain.holds(value)) value = -value;
    if (!domain.holds(value)) return any_value(dice, domain);
    const u64 exact = domain.nearest(value);
    return dice.one_in(3) ? exact : jittered(dice, domain, exact, dice.one_in(2) ? 3 : 24);
}

CALLED_ON_HOST_OR_DEVICE u64 any_edge(Dice& dice, const Domain& domain) {
    const double somewhere =
        domain.format.value_at(dice.one_in(2) ? any_value(dice, domain) : any_bits(dice, domain));
    const double side = dice.one_in(2) ? -1 : 1;
    const double quarter_turn = 1.5707963267948966;
    const int least_exponent = domain.format.min_exponent;
    switch (dice.below(10)) {
        case 0: return dice.one_in(2) ? domain.low : domain.high;
        case 1: return around(dice, domain, side < 0 ? domain.least : domain.greatest);
        case 2: return around(dice, domain, side * 0.0);
        case 3: return around(dice, domain, side * power_of_two(least_exponent));
        // Where a square leaves the normal numbers.
        case 4:
            return around(dice, domain,
                          side * power_of_two(dice.one_in(2) ? least_exponent / 2 : 1 - least_exponent / 2));
        case 5: return around(dice, domain, side);
        case 6: return around(dice, domain, side * power_of_two(exponent_of(somewhere)));
        case 7: return around(dice, domain, rint(2 * somewhere) / 2);
        default: return around(dice, domain, rint(somewhere / quarter_turn) * quarter_turn);
    }
}

CALLED_ON_HOST_OR_DEVICE u64 anything(Dice& dice, const Domain& domain) {
    const u32 kind = dice.below(3);
    return kind == 0 ? any_value(dice, domain) : kind == 1 ? any_bits(dice, domain) : any_edge(dice, domain);
}

/// Sets one value so that it equals, or cancels, a simple term in the others.
CALLED_ON_HOST_OR_DEVICE void relate(Dice& dice, const Point& point) {
    const u32 target = dice.below(point.size);
    double others[3];
    for (double& other : others)
        other = point.value((target + 1 + dice.below(greater(point.size - 1, 1U))) % point.size);
    const double a = others[0], b = others[1], c = others[2];
    double term = a;
    switch (dice.below(12)) {
        case 0: term = a * b; break;
        case 1: term = a / b; break;
        case 2: term = a + b; break;
        case 3: term = a - b; break;
        case 4: term = sqrt(fabs(a * b)); break;
        case 5: term = a * b / c; break;
        case 6: term = 1 / a; break;
        case 7: term = a * (2 + dice.below(9)); break;
        case 8:
            term = 0;
            for (u32 index = 0; index < point.size; ++index) term += index == target ? 0 : point.value(index);
            break;
        default: break;
    }
    const double side = dice.one_in(2) ? -1 : 1;
    point[target] = around(dice, point.domain(target), side * term);
}

HOST_OR_DEVICE void draw_evenly(Dice& dice, const Point& point) {
    for (u32 index = 0; index < point.size; ++index) point[index] = any_value(dice, point.domain(index));
}

/// All values close to one, or to it and its opposite.
HOST_OR_DEVICE void draw_cluster(Dice& dice, const Point& point) {
    const Domain& first = point.domain(dice.below(point.size));
    const double centre = first.format.value_at(anything(dice, first));
    const u32 spread = 1 + dice.below(first.format.is_float() ? first.format.precision : 4);
    const bool has_opposites = dice.one_in(2);
    for (u32 index = 0; index < point.size; ++index) {
        const Domain& domain = point.domain(index);
        const double value = has_opposites && domain.holds(-centre) && dice.one_in(2) ? -centre : centre;
        point[index] = domain.holds(value) ? jittered(dice, domain, domain.nearest(value), spread)
                                           : any_value(dice, domain);
    }
}

HOST_OR_DEVICE void draw_boldly(Dice& dice, const Point& point) {
    const u32 style = dice.below(8);
    if (style == 0) return draw_cluster(dice, point);
    for (u32 index = 0; index < point.size; ++index) {
        const Domain& domain = point.domain(index);
        point[index] = style == 1  ? any_bits(dice, domain)
                       : style < 4 ? anything(dice, domain)
                                   : any_value(dice, domain);
    }
    if (style == 4) {
        const u32 index = dice.below(point.size);
        point[index] = any_edge(dice, point.domain(index));
    }
    if (style == 3 || style == 5) relate(dice, point);
}

/// `bits` limits the steps.
HOST_OR_DEVICE void nudge(Dice& dice, const Point& point, u32 bits) {
    const u32 move = dice.below(16);
    const u32 chosen = dice.below(point.size);
    if (move == 0) return relate(dice, point);
    if (move == 1) {
        point[chosen] = anything(dice, point.domain(chosen));
    } else if (move < 4) {
        // Equal steps away from zero scale all values alike, which keeps a cancellation.
        const u64 step = any_step(dice, lesser(bits, bits_across(point.domain(chosen))));
        const bool grows = dice.one_in(2);
        for (u32 index = 0; index < point.size; ++index)
            point[index] =
                stepped(point.domain(index), point[index], step, grows == (point.value(index) > 0));
    } else if (move < 9) {
        const u32 reach = 1 + dice.below(lesser(bits, bits_across(point.domain(chosen))));
        const auto rarity = static_cast<u32>(any_step(dice, exponent_of(point.size) + 1));
        for (u32 index = 0; index < point.size; ++index) {
            if (index != chosen && !dice.one_in(rarity)) continue;
            const u64 step = dice.word() >> (64 - reach);
            point[index] = stepped(point.domain(index), point[index], step, dice.one_in(2));
        }
    } else {
        point[chosen] = jittered(dice, point.domain(chosen), point[chosen], bits);
    }
}

/// False if nothing is left between the two.
HOST_OR_DEVICE bool halve(const Point& first, const Point& second, bool by_value, const Point& middle) {
    bool is_new = false;
    for (u32 index = 0; index < middle.size; ++index) {
        const u64 low = lesser(first[index], second[index]), high = greater(first[index], second[index]);
        u64 between = low + (high - low) / 2;
        if (by_value && high - low > 1)
            between =
                lesser(greater(middle.domain(index).nearest(first.value(index) / 2 + second.value(index) / 2),
                               low + 1),
                       high - 1);
        middle[index] = between;
        is_new |= high - low > 1;
    }
    return is_new;
}

}  // namespace flagsweep::search
