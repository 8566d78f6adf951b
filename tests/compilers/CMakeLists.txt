flagsweep_tests(compilers GPU USES toolchain plan)
add_dependencies(compilers_tests flagsweep)
add_test(NAME compilers_slow COMMAND compilers_tests --gtest_filter=Slow*)
flagsweep_limit_test(compilers_slow SLOW)
