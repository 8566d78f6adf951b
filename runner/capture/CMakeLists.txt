add_library(flagsweep_capture STATIC names.cpp)
target_link_libraries(flagsweep_capture PUBLIC flagsweep_model)
flagsweep_set_options(flagsweep_capture)

# Only `record` needs CUPTI, so a toolkit without it builds all the rest.
find_path(cupti_INCLUDE_DIR cupti.h HINTS ${cuda_hints}
          PATH_SUFFIXES include extras/CUPTI/include targets/${CMAKE_SYSTEM_PROCESSOR}-linux/include)
if(NOT cupti_INCLUDE_DIR)
  return()
endif()

# It lives in other people's programs, so it brings its own libraries and shows one symbol.
file(GLOB sources CONFIGURE_DEPENDS library/*.cpp)
add_library(flagsweep-capture MODULE ${sources} names.cpp ../base/demangle.cpp ../base/digest.cpp)
target_include_directories(flagsweep-capture PRIVATE ${PROJECT_SOURCE_DIR}/runner ${xxhash_INCLUDE_DIR})
target_include_directories(flagsweep-capture SYSTEM PRIVATE ${cupti_INCLUDE_DIR})
target_compile_definitions(flagsweep-capture PRIVATE XXH_INLINE_ALL)
target_link_libraries(flagsweep-capture PRIVATE fmt::fmt-header-only system::cuda_headers ${CMAKE_DL_LIBS})
target_link_options(flagsweep-capture PRIVATE -static-libstdc++ LINKER:--exclude-libs,ALL)
set_target_properties(flagsweep-capture PROPERTIES CXX_VISIBILITY_PRESET hidden
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
flagsweep_set_options(flagsweep-capture)
add_dependencies(flagsweep_capture flagsweep-capture)
install(TARGETS flagsweep-capture LIBRARY DESTINATION lib/flagsweep COMPONENT program)
