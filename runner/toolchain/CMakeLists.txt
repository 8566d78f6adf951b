flagsweep_component(toolchain USES model ptx capture
                    LIBRARIES system::nvrtc nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
set_source_files_properties(nvrtc/loader/search.cpp PROPERTIES COMPILE_DEFINITIONS
                            FLAGSWEEP_BUILD_NVRTC_FOLDER="${nvrtc_folder}")
