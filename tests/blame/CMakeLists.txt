flagsweep_tests(blame GPU USES blame LIBRARIES system::rapidcheck)
add_dependencies(blame_tests flagsweep)
