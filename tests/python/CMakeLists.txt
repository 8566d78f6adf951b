# scripts/test fills these environments from PyPI. Without one, its tests are skipped.
function(flagsweep_pytest name environment pattern)
  file(GLOB files CONFIGURE_DEPENDS ${pattern})
  add_test(NAME ${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run ${PROJECT_SOURCE_DIR}/build/${environment} ${files})
  set(variables FLAGSWEEP=$<TARGET_FILE:flagsweep> CUDA_HOME=${FLAGSWEEP_CUDA_ROOT})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${variables}" SKIP_RETURN_CODE 77)
  flagsweep_limit_test(${name} ${ARGN})
endfunction()

flagsweep_pytest(python python test_*.py)
flagsweep_pytest(python_frameworks python-all slow_*.py SLOW)
flagsweep_pytest(python_wheel python-all wheel_test.py SLOW)
