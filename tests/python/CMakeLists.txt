# scripts/test fills these environments from PyPI. Without one, its tests are skipped.
function(flagsweep_pytest name environment)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "" "RUN")
  add_test(NAME ${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run ${PROJECT_SOURCE_DIR}/build/${environment} ${arg_RUN}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set(variables FLAGSWEEP=$<TARGET_FILE:flagsweep>)
  if(FLAGSWEEP_CUDA_ROOT)  # where Numba finds NVVM
    list(APPEND variables CUDA_HOME=${FLAGSWEEP_CUDA_ROOT})
  endif()
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${variables}" SKIP_RETURN_CODE 77)
  flagsweep_limit_test(${name} ${arg_UNPARSED_ARGUMENTS})
endfunction()

flagsweep_pytest(python python RUN test_cuda.py test_numba.py -m "not slow")
flagsweep_pytest(python_all python-all SLOW RUN test_cuda.py test_numba.py slow_cupy.py slow_numba.py slow_triton.py)
flagsweep_pytest(python_wheel python-all SLOW RUN wheel_test.py)
