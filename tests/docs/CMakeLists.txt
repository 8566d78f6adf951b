flagsweep_python_test(docs RUN ${CMAKE_CURRENT_SOURCE_DIR}/docs_test.py)
