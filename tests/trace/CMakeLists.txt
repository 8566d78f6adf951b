flagsweep_tests(trace GPU USES trace LIBRARIES system::rapidcheck)
add_dependencies(trace_tests flagsweep)
