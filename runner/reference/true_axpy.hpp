#pragma once

#include <string>

#include "data/array.hpp"
#include "reference/estimate.hpp"

namespace flagsweep {

/// Fills `into` with alpha x + y, and returns the name of the method.
std::string true_axpy(double alpha, const Array& x, const Array& y, Accuracy accuracy, TrueValues& into);

}  // namespace flagsweep
