flagsweep_tests(engine USES engine)
