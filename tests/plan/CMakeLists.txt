flagsweep_tests(plan USES plan)
