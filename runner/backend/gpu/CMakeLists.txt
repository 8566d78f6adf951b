flagsweep_component(gpu USES model toolchain LIBRARIES system::cuda_headers ${CMAKE_DL_LIBS})
