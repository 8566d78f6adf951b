cmake_minimum_required(VERSION 3.22)
project(flagsweep VERSION 0.1.0 LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

option(FLAGSWEEP_TESTS "Build the tests and the maintainers' tools" ON)
option(FLAGSWEEP_WERROR "Treat warnings in the product's source as errors" OFF)

find_program(CMAKE_CXX_COMPILER_LAUNCHER ccache)
if(NOT CMAKE_CXX_COMPILER_LAUNCHER)
  unset(CMAKE_CXX_COMPILER_LAUNCHER CACHE)
endif()

include(cmake/dependencies.cmake)
include(cmake/components.cmake)

add_subdirectory(runner)
add_subdirectory(packaging)
if(FLAGSWEEP_TESTS)
  enable_testing()
  add_subdirectory(tests)
  flagsweep_add_subdirectories(tools)
endif()
