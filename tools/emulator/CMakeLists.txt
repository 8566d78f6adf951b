add_executable(emulator_benchmark benchmark.cpp plain_loops.cpp)
target_link_libraries(emulator_benchmark PRIVATE flagsweep_toolchain flagsweep_emulator)
flagsweep_set_options(emulator_benchmark)
# The yardstick is the same in every build.
set_source_files_properties(plain_loops.cpp PROPERTIES COMPILE_OPTIONS -O2 SKIP_UNITY_BUILD_INCLUSION ON)
