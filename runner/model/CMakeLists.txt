flagsweep_component(model LIBRARIES system::xxhash)
target_compile_definitions(flagsweep_model PRIVATE FLAGSWEEP_VERSION="${PROJECT_VERSION}")
