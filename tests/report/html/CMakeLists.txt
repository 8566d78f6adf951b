# The page in a real browser. The C++ tests in this folder are part of report_tests.
find_package(Python3 REQUIRED COMPONENTS Interpreter)
add_test(NAME report_page COMMAND Python3::Interpreter -B -m unittest WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(report_page PROPERTIES ENVIRONMENT FLAGSWEEP=$<TARGET_FILE:flagsweep>)
