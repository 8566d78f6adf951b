flagsweep_tests(compile USES compile plan LIBRARIES system::rapidcheck)
