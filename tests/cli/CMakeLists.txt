flagsweep_tests(cli GPU USES data)
add_dependencies(cli_tests flagsweep)
