#pragma once

#include "model/blas.hpp"

namespace flagsweep {

/// An operation on row-major host memory, in `float` or `double` throughout.
template <typename T>
struct HostOperation {
    BlasProblem problem;
    const T* first = nullptr;
    const T* second = nullptr;
    T* output = nullptr;  // holds the initial values

    /// On all threads.
    void run_in_blis() const;

    /// Every sum from left to right, and every product rounded, on one thread.
    void run_serially() const;
};

}  // namespace flagsweep
