flagsweep_tests(search GPU USES search LIBRARIES system::rapidcheck)
add_dependencies(search_tests flagsweep)
add_test(NAME search_slow COMMAND search_tests --gtest_filter=Slow*)
flagsweep_limit_test(search_slow SLOW)
