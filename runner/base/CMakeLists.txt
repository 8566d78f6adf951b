flagsweep_component(base LIBRARIES system::xxhash Threads::Threads)
target_compile_definitions(flagsweep_base PRIVATE FLAGSWEEP_VERSION="${PROJECT_VERSION}")
