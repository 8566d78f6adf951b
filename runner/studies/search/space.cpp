#include "studies/search/space.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "data/elements.hpp"

namespace flagsweep::search {
namespace {

/// For a value between the type's ends, which an integer type needs whole.
u64 bits_of(ElementType type, long double value) {
    u64 bits = 0;
    if (!store_element(type, value, reinterpret_cast<std::byte*>(&bits)))
        throw std::logic_error("a bound does not fit its type");
    return bits;
}

/// The ordinal of the type's nearest value on the range's side of `bound`.
u64 inner_end(ElementType type, const Format& format, long double bound, bool is_low) {
    if (!format.has_infinity || !std::isinf(bound))
        bound = std::clamp(bound, range_of(type).lowest, range_of(type).highest);
    if (!format.is_float()) bound = is_low ? std::ceil(bound) : std::floor(bound);
    const u64 ordinal = format.ordinal_of(bits_of(type, bound == 0 ? 0 : bound));
    const long double rounded = exact_value(type, ordinal);
    return is_low ? ordinal + (rounded < bound ? 1 : 0) : ordinal - (rounded > bound ? 1 : 0);
}

/// Even draws from such a range would all have the few largest exponents.
bool spans_many_magnitudes(const InputRange& range) {
    return std::max(-range.low, range.high) > 1e12L || (range.low > 0 && range.high > 1e6L * range.low);
}

}  // namespace

long double exact_value(ElementType type, u64 ordinal) {
    const ElementTraits& own = traits(type);
    const u64 bits = Format{static_cast<u32>(own.bytes), own.precision, 0, own.is_signed}.bits_at(ordinal);
    return load_element(type, reinterpret_cast<const std::byte*>(&bits));
}

Format format_of(ElementType type) {
    const ElementTraits& own = traits(type);
    Format format{static_cast<u32>(own.bytes), own.precision, own.min_exponent, own.is_signed};
    const long double highest = range_of(type).highest;
    format.largest = bits_of(type, highest);
    format.has_infinity = own.has_infinity;
    format.overflow = infinity();
    if (!own.is_float || own.bytes == 8) return format;
    const auto tie = static_cast<double>(highest + std::ldexp(1.0L, std::ilogb(highest) - own.precision));
    // Without infinity the largest number is even, so the tie above it rounds down.
    format.overflow = own.has_infinity ? tie : std::nextafter(tie, HUGE_VAL);
    return format;
}

Domain domain_of(ElementType type, const InputRange& range) {
    Domain domain{format_of(type)};
    domain.low = inner_end(type, domain.format, range.low, true);
    domain.high = inner_end(type, domain.format, range.high, false);
    domain.least = static_cast<double>(std::max(exact_value(type, domain.low), range_of(type).lowest));
    domain.greatest = static_cast<double>(std::min(exact_value(type, domain.high), range_of(type).highest));
    domain.is_logarithmic = range.is_logarithmic || std::isinf(range.low) || std::isinf(range.high) ||
                            (range.is_stated && spans_many_magnitudes(range)) ||
                            domain.greatest / 2 == domain.least / 2;
    return domain;
}

Space::Space(const OpenCase& open_case, HostStore& store)
    : open(open_case), planned(open_case.planned()), start(planned.buffers.size()) {
    const CaseData data(store, planned);
    for (std::size_t buffer = 0; buffer < planned.buffers.size(); ++buffer) {
        if (!is_input(planned.buffers[buffer].role)) continue;
        const MappedMemory stored = to_storage(*data.input(buffer), planned.buffers[buffer].layout);
        start[buffer].assign(stored.bytes().begin(), stored.bytes().end());
    }
    for (const FreeView& view : open.views()) add_input(view, data.input(view.buffer));
    inputs = static_cast<u32>(views.size());
    for (const View& output : planned.outputs) {
        views.push_back(output);
        domains.push_back({format_of(output.type)});
    }
    for (const FreeScalar& scalar : open.scalars()) {
        const Domain& domain = domains.emplace_back(domain_of(scalar.type, scalar.range));
        for (const long double value : scalar.values) {
            scalars.push_back(domain.clamped(domain.format.ordinal_of(bits_of(scalar.type, value))));
            scalar_domains.push_back(static_cast<u32>(domains.size() - 1));
        }
    }
}

void Space::add_input(const FreeView& view, const std::shared_ptr<const Array>& whole) {
    std::optional<InputRange> range = view.range;
    if (!range) {
        const Survey survey = survey_of(*elements_in(whole, view, planned));
        if (!(survey.lowest < survey.highest)) return;
        range = {survey.lowest, survey.highest};
        range->is_logarithmic = spans_many_magnitudes(*range);
    }
    const Domain domain = domain_of(view.type, *range);
    for (std::size_t index = 0, size = element_count(view.shape); index < size; ++index) {
        char* element = reinterpret_cast<char*>(&start[view.buffer][place_of(view, index)]);
        const Format& format = domain.format;
        store_bits(element, format.bytes,
                   format.bits_at(domain.clamped(format.ordinal_of(load_bits(element, format.bytes)))));
    }
    saved.emplace_back(view, domain);
    if (domain.low == domain.high) return;
    views.push_back(view);
    domains.push_back(domain);
}

std::size_t Space::place_of(const View& view, std::size_t index) const {
    const std::size_t bytes = traits(view.type).bytes;
    if (view.stride != 0) return view.offset + index / view.run * view.stride + index % view.run * bytes;
    const Buffer& buffer = planned.buffers[view.buffer];
    const Layout& layout = buffer.layout;
    if (!layout.column_major && layout.leading_dimension == 0) return view.offset + index * bytes;
    const std::size_t line = line_length(buffer.shape, layout);
    std::size_t item = index / layout.lanes;
    if (layout.column_major) {
        std::size_t reversed = 0;
        for (std::size_t axis = buffer.shape.size() - (layout.lanes > 1 ? 1 : 0); axis-- > 0;
             item /= buffer.shape[axis])
            reversed = reversed * buffer.shape[axis] + item % buffer.shape[axis];
        item = reversed;
    }
    item = item / line * std::max(line, layout.leading_dimension) + item % line;
    return view.offset + (item * layout.lanes + index % layout.lanes) * bytes;
}

u64 Space::get(const Image& image, const Spot& spot) const {
    const Format& format = domains[spot.view].format;
    return format.ordinal_of(load_bits(
        reinterpret_cast<const char*>(&image[views[spot.view].buffer][place_of(spot)]), format.bytes));
}

void Space::set(Image& image, const Spot& spot, u64 ordinal) const {
    const Format& format = domains[spot.view].format;
    store_bits(reinterpret_cast<char*>(&image[views[spot.view].buffer][place_of(spot)]), format.bytes,
               format.bits_at(ordinal));
}

std::vector<long double> Space::scalar_values(const Ordinals& ordinals) const {
    std::vector<long double> values;
    values.reserve(scalars.size());
    for (std::size_t index = 0; index < scalars.size(); ++index)
        values.push_back(
            exact_value(open.scalars()[scalar_domains[index] - views.size()].type, ordinals[index]));
    return values;
}

Array Space::logical(std::span<const std::byte> stored, std::size_t buffer) const {
    const Buffer& declared = planned.buffers[buffer];
    MappedMemory memory(planned.workload.buffers[buffer].bytes);
    std::copy_n(stored.begin(), memory.bytes().size(), memory.bytes().begin());
    return from_storage(std::move(memory), declared.type, declared.shape, declared.layout);
}

std::string Space::name_of(const Spot& spot) const {
    const View& view = views[spot.view];
    Shape indices = view.shape;
    for (std::size_t axis = indices.size(), rest = spot.index; axis-- > 0; rest /= view.shape[axis])
        indices[axis] = rest % view.shape[axis];
    return fmt::format("{}[{}]", view.name, fmt::join(indices, ", "));
}

}  // namespace flagsweep::search
