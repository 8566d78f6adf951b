# What the tests in tests/backend/hopper and the two programs here share.
add_library(flagsweep_hopper_probes STATIC approximate_forms.cpp awkward_operands.cpp fit.cpp harness.cpp
                                            instructions.cpp matrices.cpp matrix_operands.cpp
                                            random_kernel.cpp results.cpp)
target_include_directories(flagsweep_hopper_probes PUBLIC ..)
target_link_libraries(flagsweep_hopper_probes PUBLIC flagsweep_toolchain flagsweep_emulator flagsweep_gpu)
flagsweep_set_options(flagsweep_hopper_probes)

foreach(program fit_interpolator record_results)
  add_executable(${program} ${program}.cpp)
  target_link_libraries(${program} PRIVATE flagsweep_hopper_probes)
  flagsweep_set_options(${program})
endforeach()
