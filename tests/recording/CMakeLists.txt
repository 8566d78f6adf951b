flagsweep_tests(recording GPU USES recording)
add_dependencies(recording_tests flagsweep)
