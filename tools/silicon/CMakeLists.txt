# What the tests in tests/backend/silicon and the two programs here share.
add_library(flagsweep_silicon_probes STATIC approximate_forms.cpp awkward_operands.cpp fit.cpp harness.cpp
                                            instructions.cpp random_kernel.cpp results.cpp)
target_include_directories(flagsweep_silicon_probes PUBLIC ..)
target_link_libraries(flagsweep_silicon_probes PUBLIC flagsweep_compile flagsweep_emulator flagsweep_gpu)
flagsweep_set_options(flagsweep_silicon_probes)

foreach(program fit_interpolator record_results)
  add_executable(${program} ${program}.cpp)
  target_link_libraries(${program} PRIVATE flagsweep_silicon_probes)
  flagsweep_set_options(${program})
endforeach()
