flagsweep_component(gpu USES model process compile LIBRARIES system::cuda_headers ${CMAKE_DL_LIBS})
