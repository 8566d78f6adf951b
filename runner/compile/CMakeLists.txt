flagsweep_component(compile USES model process
                    LIBRARIES system::nvrtc nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
