# Adds each folder under `parent` that has a CMakeLists.txt.
function(flagsweep_add_subdirectories parent)
  file(GLOB lists CONFIGURE_DEPENDS ${parent}/*/CMakeLists.txt)
  foreach(list IN LISTS lists)
    get_filename_component(folder ${list} DIRECTORY)
    add_subdirectory(${folder})
  endforeach()
endfunction()

function(flagsweep_set_options target)
  # Inputs, references and the serial loop must give the same bits on every machine: no host fusing.
  target_compile_options(${target} PRIVATE -ffp-contract=off -Wall -Wextra -Wshadow -Wconversion
                         -Wno-sign-conversion -Wno-missing-field-initializers)
  if(FLAGSWEEP_WERROR)
    # GCC 12's -Wrestrict fires inside std::string (GCC bug 105329).
    target_compile_options(${target} PRIVATE -Werror $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>)
  endif()
endfunction()

# The library flagsweep_NAME, from every source below the calling folder.
# USES names other components; LIBRARIES are seen by this component alone.
function(flagsweep_component name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "USES;LIBRARIES")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  list(TRANSFORM arg_USES PREPEND flagsweep_)
  add_library(flagsweep_${name} STATIC ${sources})
  target_include_directories(flagsweep_${name} PUBLIC ${PROJECT_SOURCE_DIR}/runner)
  target_link_libraries(flagsweep_${name} PUBLIC ${arg_USES} fmt::fmt PRIVATE ${arg_LIBRARIES})
  flagsweep_set_options(flagsweep_${name})
endfunction()

# Every test's time limit. One that is SLOW is labelled so, and left to `scripts/test --all`.
function(flagsweep_limit_test name)
  set_tests_properties(${name} PROPERTIES TIMEOUT 600)
  if(SLOW IN_LIST ARGN)
    set_tests_properties(${name} PROPERTIES TIMEOUT 1800 LABELS slow)
  endif()
endfunction()

# A test in the system's Python, which sees the system's packages. It starts in the calling folder.
function(flagsweep_python_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "RUN")
  add_test(NAME ${name} COMMAND /usr/bin/python3 -B ${arg_RUN} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT FLAGSWEEP=$<TARGET_FILE:flagsweep> SKIP_RETURN_CODE 77)
  flagsweep_limit_test(${name} ${arg_UNPARSED_ARGUMENTS})
endfunction()

# The program NAME_tests, from every source below the calling folder, as one CTest test.
# Suites whose names start with "Gpu" form a second test, labelled gpu, when GPU is given.
# Those that start with "Slow" are left to a test that the caller adds.
function(flagsweep_tests name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "GPU" "" "USES;LIBRARIES")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  list(TRANSFORM arg_USES PREPEND flagsweep_)
  add_executable(${name}_tests ${sources})
  target_link_libraries(${name}_tests PRIVATE test_support ${arg_USES} ${arg_LIBRARIES})
  # Optimising test code costs more build time than it saves.
  target_compile_options(${name}_tests PRIVATE -O0 -ffp-contract=off -Wall -Wextra
                         -Wno-missing-field-initializers)
  set_target_properties(${name}_tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  add_test(NAME ${name} COMMAND ${name}_tests --gtest_filter=-Gpu*:Slow*)
  flagsweep_limit_test(${name})
  if(arg_GPU)
    add_test(NAME ${name}_gpu COMMAND ${name}_tests --gtest_filter=Gpu*)
    set_tests_properties(${name}_gpu PROPERTIES LABELS gpu SKIP_RETURN_CODE 77 RUN_SERIAL ON)
    flagsweep_limit_test(${name}_gpu)
  endif()
endfunction()
