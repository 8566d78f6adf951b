flagsweep_component(gpu USES model compile LIBRARIES system::cuda_headers ${CMAKE_DL_LIBS})
