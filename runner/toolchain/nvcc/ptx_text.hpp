#pragma once

#include <string>
#include <vector>

namespace flagsweep {

/// The name whose address the kernel `probe` takes. The address becomes 0, so that nothing is kept for its
/// sake.
std::string take_address_from(std::string& ptx, const std::string& probe);

/// Without the functions that neither `entries` nor a variable leads to. Debug information, which refers to
/// all of them, keeps them.
std::string without_other_functions(const std::string& ptx, const std::vector<std::string>& entries);

/// Whether two compilations gave these kernels, and what they call, the same floating-point instructions and
/// constants, in whatever order. Integer code is left out: NVRTC addresses shared memory differently from
/// nvcc.
bool have_same_arithmetic(const std::string& first, const std::string& first_kernel,
                          const std::string& second, const std::string& second_kernel);

}  // namespace flagsweep
