find_package(GTest REQUIRED)
flagsweep_find_system_library(rapidcheck rapidcheck.h)

flagsweep_add_subdirectories(.)
flagsweep_add_subdirectories(backend)
