# The page in a real browser. The C++ tests in this folder are part of report_tests.
add_test(NAME report_page COMMAND /usr/bin/python3 -B -m unittest WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(report_page PROPERTIES ENVIRONMENT FLAGSWEEP=$<TARGET_FILE:flagsweep>
                     SKIP_REGULAR_EXPRESSION "OK \\(skipped")
