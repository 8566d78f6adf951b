flagsweep_component(search USES plan report ptx)

# The code in lane/ is compiled twice: here for the host, and by NVRTC for a device. This makes strings of it.
function(flagsweep_lane_text variable)
  list(TRANSFORM ARGN PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/lane/)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${ARGN})
  foreach(path IN LISTS ARGN)
    file(READ ${path} text)
    string(REGEX REPLACE "#(include|pragma once)[^\n]*" "" text "${text}")
    string(APPEND joined "${text}")
  endforeach()
  set(${variable} "${joined}" PARENT_SCOPE)
endfunction()

flagsweep_lane_text(lane_kernels numbers.hpp harm.hpp moves.hpp arena.hpp tactics.hpp kernels.cu)
flagsweep_lane_text(interval_arithmetic numbers.hpp intervals.cuh)
file(CONFIGURE OUTPUT lane_texts.inc @ONLY CONTENT [[
constexpr const char* lane_kernels = R"lane(@lane_kernels@)lane";
constexpr const char* interval_arithmetic = R"lane(@interval_arithmetic@)lane";
]])
target_include_directories(flagsweep_search PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
