#include "studies/blame/search.hpp"

#include <algorithm>
#include <numeric>
#include <vector>

namespace flagsweep {
namespace {

/// Trying items one at a time is worth its builds only where they are few.
constexpr std::size_t most_tried_singly = 32;

Subset without(Subset items, std::size_t item) {
    items.erase(item);
    return items;
}

Subset with_prefix(Subset items, const std::vector<std::size_t>& order, std::size_t length) {
    items.insert(order.begin(), order.begin() + static_cast<std::ptrdiff_t>(length));
    return items;
}

/// `found` fails with the first `low` of `order` added, and passes with the first `high`.
struct Bisection {
    const SubsetTest& test;
    const Subset& found;
    const std::vector<std::size_t>& order;

    void announce(std::size_t low, std::size_t high, unsigned steps) const {
        if (steps == 0 || high - low < 2) return;
        const std::size_t middle = std::midpoint(low, high);
        test.expect(with_prefix(found, order, middle));
        announce(low, middle, steps - 1);
        announce(middle, high, steps - 1);
    }

    std::size_t shortest_passing_prefix() const {
        std::size_t low = 0;
        std::size_t high = order.size();
        for (unsigned step = 0; high - low > 1; ++step) {
            if (step % test.lookahead == 0) announce(low, high, test.lookahead);
            const std::size_t middle = std::midpoint(low, high);
            (test.passes(with_prefix(found, order, middle)) ? high : low) = middle;
        }
        return high;
    }
};

/// The last item of the shortest passing prefix is needed, and those after it are not. Items that matter
/// only together are found too, since all before it stay in while it is looked for.
Subset grow_until_passing(Subset found, std::vector<std::size_t> order, const SubsetTest& test) {
    while (!test.passes(found) && !order.empty()) {
        order.resize(Bisection{test, found, order}.shortest_passing_prefix());
        found.insert(order.back());
        order.pop_back();
    }
    return prune_subset(std::move(found), test);
}

/// The members of `found` that even all other items together cannot make up for.
Subset indispensable(const Subset& found, const Subset& all, const SubsetTest& test) {
    for (const std::size_t item : found) test.expect(without(all, item));
    Subset needed = found;
    std::erase_if(needed, [&](std::size_t item) { return test.passes(without(all, item)); });
    return needed;
}

}  // namespace

Subset prune_subset(Subset items, const SubsetTest& test) {
    for (;;) {
        for (const std::size_t item : items) test.expect(without(items, item));
        const auto spare = std::find_if(items.rbegin(), items.rend(),
                                        [&](std::size_t item) { return test.passes(without(items, item)); });
        if (spare == items.rend()) return items;
        items = without(items, *spare);
    }
}

PassingSubset find_smallest_subset(std::size_t count, const SubsetTest& test) {
    std::vector<std::size_t> order(count);
    std::iota(order.begin(), order.end(), 0);
    Subset best = grow_until_passing({}, order, test);
    if (best.size() == 1) return {best, true};

    // Every passing subset holds these, and they alone fail unless they are all of `best`.
    const Subset needed = indispensable(best, with_prefix({}, order, count), test);
    if (best.size() <= needed.size() + 1) return {best, true};

    // Several small contributions came first in this order, where one large one may do.
    std::erase_if(order, [&](std::size_t item) { return needed.contains(item); });
    if (order.size() > most_tried_singly) {
        std::ranges::reverse(order);
        if (Subset other = grow_until_passing(needed, order, test); other.size() < best.size()) best = other;
        return {best, best.size() <= needed.size() + 1};
    }
    for (const std::size_t item : order) test.expect(with_prefix(needed, {item}, 1));
    for (const std::size_t item : order) {
        if (const Subset tried = with_prefix(needed, {item}, 1); test.passes(tried))
            return {prune_subset(tried, test), true};
    }
    return {best, best.size() == needed.size() + 2};
}

}  // namespace flagsweep
