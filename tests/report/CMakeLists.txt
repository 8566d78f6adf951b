flagsweep_tests(report USES report trace)
add_subdirectory(html)
flagsweep_python_test(spreadsheets SLOW RUN spreadsheets_test.py $<TARGET_FILE:flagsweep>
                      ${PROJECT_SOURCE_DIR}/results/sample)
