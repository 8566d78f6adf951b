flagsweep_tests(expr USES expr)
