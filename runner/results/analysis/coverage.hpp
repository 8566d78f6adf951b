#pragma once

#include "model/row.hpp"

namespace flagsweep {

/// How far the search for bugs got, as limits of an answer. Nothing for rows that were stored without it.
std::vector<std::string> coverage_of(const Rows& rows);

}  // namespace flagsweep
