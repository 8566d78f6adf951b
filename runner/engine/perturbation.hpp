#pragma once

#include "engine/host_data.hpp"

namespace flagsweep {

/// Each element of the float inputs goes to one of its two neighbours, at random but always the same. Zeros,
/// infinities and NaNs stay. `data` must outlive the result.
InputChanges inputs_moved_by_one_ulp(const Case& planned, const CaseData& data);

}  // namespace flagsweep
