add_test(NAME docs COMMAND /usr/bin/python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/docs_test.py)
set_tests_properties(docs PROPERTIES ENVIRONMENT FLAGSWEEP=$<TARGET_FILE:flagsweep>)
