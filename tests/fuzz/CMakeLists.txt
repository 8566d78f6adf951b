set(parsers plan ptx journal)
flagsweep_tests(fuzz USES ${parsers})

# Set by scripts/fuzz, which also has every component instrumented.
if(FLAGSWEEP_FUZZ)
  file(GLOB targets CONFIGURE_DEPENDS targets/*.cpp)
  list(TRANSFORM parsers PREPEND flagsweep_)
  add_executable(fuzzer ${targets})
  target_include_directories(fuzzer PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(fuzzer PRIVATE ${parsers})
  target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
endif()
