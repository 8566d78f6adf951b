file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(flagsweep ${sources})
target_link_libraries(flagsweep PRIVATE flagsweep_blame flagsweep_emulator flagsweep_recording flagsweep_sweep flagsweep_report
                                        flagsweep_init flagsweep_search flagsweep_trace CLI11::CLI11)
flagsweep_set_options(flagsweep)
set_target_properties(flagsweep PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
