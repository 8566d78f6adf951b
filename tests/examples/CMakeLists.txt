flagsweep_tests(examples GPU)
add_dependencies(examples_tests flagsweep)
