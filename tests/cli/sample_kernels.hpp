#pragma once

#include <string>

namespace flagsweep::test {

inline const std::string divide_source = R"(
__global__ void divide(const float* x, float* y) { y[threadIdx.x] = x[threadIdx.x] / (3.0f + threadIdx.x); }
)";

/// A [[kernel]] table for `divide`, or for another kernel of k.cu with its signature.
inline std::string kernel_table(const std::string& name, const std::string& more = "") {
    return "[[kernel]]\nname = '" + name + R"toml('
source = "k.cu"
grid = 1
block = 64
args = [
  { name = "x", type = "f32", shape = 64, init = "uniform(1, 2)" },
  { name = "y", type = "f32", shape = 64, role = "out" },
]
)toml" + more +
           "\n";
}

inline const std::string divide_reference = "reference = { output = 'y', expr = 'x / (3 + i)' }\n";

}  // namespace flagsweep::test
