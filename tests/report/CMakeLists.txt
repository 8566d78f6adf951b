flagsweep_tests(report USES report)
add_subdirectory(html)
