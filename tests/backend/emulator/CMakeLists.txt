flagsweep_tests(emulator USES emulator compile)
