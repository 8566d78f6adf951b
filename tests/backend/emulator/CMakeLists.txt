flagsweep_tests(emulator USES emulator toolchain)
