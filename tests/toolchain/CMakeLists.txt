flagsweep_tests(toolchain USES toolchain plan LIBRARIES system::rapidcheck)
