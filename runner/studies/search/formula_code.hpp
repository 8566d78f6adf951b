#pragma once

#include "reference/formula.hpp"
#include "studies/search/bench.hpp"
#include "studies/search/lane/harm.hpp"

namespace flagsweep::search {

/// Whether each element of the output follows from the same element of whole, plain buffers, and not from its
/// index.
bool is_element_wise(const Formula& formula, const Output& output, const Case& planned);

/// An element-wise formula as the kernel `true_values(truth, doubt, buffers that it reads...)`, for all
/// tiles. It needs lane/intervals.cuh before it. Nothing if doubles cannot serve, or a function has no known
/// bound.
std::optional<std::string> formula_code(const Formula& formula, const Output& output, const Case& planned,
                                        const Tiling& tiling, Measure measure);

}  // namespace flagsweep::search
