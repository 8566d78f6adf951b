#pragma once

#include <cstring>
#include <string>
#include <vector>

#include "data/array.hpp"

namespace flagsweep::test {

inline std::vector<double> values_of(const Array& array) {
    std::vector<double> values(array.size());
    array.widen(0, values);
    return values;
}

template <typename T>
std::string bytes_of(const std::vector<T>& values) {
    return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

}  // namespace flagsweep::test
