flagsweep_tests(init USES init)
add_dependencies(init_tests flagsweep)
