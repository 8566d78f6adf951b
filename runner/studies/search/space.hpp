#pragma once

#include "cases/toml/plan/open_case.hpp"
#include "engine/host_data.hpp"
#include "studies/search/lane/moves.hpp"

namespace flagsweep::search {

Format format_of(ElementType type);
Domain domain_of(ElementType type, const InputRange& range);

/// Exact for every type.
long double exact_value(ElementType type, u64 ordinal);

/// By buffer: an input's bytes as the kernel finds them.
using Image = std::vector<std::vector<std::byte>>;
using Ordinals = std::vector<u64>;

/// An element, by its flat, logical index.
struct Spot {
    u32 view = 0;
    std::size_t index = 0;
};

/// All that a search may vary in a case, and the outputs.
class Space {
public:
    Space(const OpenCase& open_case, HostStore& store);

    const OpenCase& open;
    const Case& planned;
    /// The inputs that can take more than one value, and then the outputs.
    std::vector<View> views;
    u32 inputs = 0;
    /// By view, and then by free scalar. An output's has only its format.
    std::vector<Domain> domains;
    /// The views whose contents a result must save, with those that a range pins to one value.
    std::vector<std::pair<View, Domain>> saved;
    /// The config's own inputs, moved into their ranges.
    Image start;
    Ordinals scalars;
    std::vector<u32> scalar_domains;

    std::size_t size_of(u32 view) const { return element_count(views[view].shape); }
    /// In bytes, from the start of its buffer.
    std::size_t place_of(const View& view, std::size_t index) const;
    std::size_t place_of(const Spot& spot) const { return place_of(views[spot.view], spot.index); }
    u64 get(const Image& image, const Spot& spot) const;
    void set(Image& image, const Spot& spot, u64 ordinal) const;

    /// `ordinals` starts with the scalars'.
    std::vector<long double> scalar_values(const Ordinals& ordinals) const;
    /// From one tile's stored bytes.
    Array logical(std::span<const std::byte> stored, std::size_t buffer) const;
    /// "x[3, 17]"
    std::string name_of(const Spot& spot) const;

private:
    void add_input(const FreeView& view, const std::shared_ptr<const Array>& whole);
};

}  // namespace flagsweep::search
