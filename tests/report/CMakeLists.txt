flagsweep_tests(report USES report)
add_subdirectory(html)
add_test(NAME spreadsheets COMMAND /usr/bin/python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/spreadsheets_test.py
                                   $<TARGET_FILE:flagsweep> ${PROJECT_SOURCE_DIR}/results/sample)
set_tests_properties(spreadsheets PROPERTIES SKIP_RETURN_CODE 77)
