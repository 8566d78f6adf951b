find_package(GTest REQUIRED)
flagsweep_find_system_library(rapidcheck rapidcheck.h)

# CTest reads this before it starts any test, so that none uses the user's compile cache.
set(test_environment ${CMAKE_CURRENT_BINARY_DIR}/environment.cmake)
file(WRITE ${test_environment} "set(ENV{XDG_CACHE_HOME} \"${CMAKE_CURRENT_BINARY_DIR}/cache\")\n")
set_property(DIRECTORY APPEND PROPERTY TEST_INCLUDE_FILES ${test_environment})

flagsweep_add_subdirectories(.)
flagsweep_add_subdirectories(backend)
