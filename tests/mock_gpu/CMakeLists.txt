# A driver and an NVML that can be made to fail, for what no test may do to a real GPU.
foreach(library cuda nvidia-ml)
  add_library(mock_${library} SHARED ${library}.cpp)
  target_link_libraries(mock_${library} PRIVATE system::cuda_headers)
  target_compile_options(mock_${library} PRIVATE -O0 -Wall)
  set_target_properties(mock_${library} PROPERTIES OUTPUT_NAME ${library} SOVERSION 1
                        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/mock_gpu)
endforeach()
