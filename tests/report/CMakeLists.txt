flagsweep_tests(report USES report)
