# The page in a real browser. The C++ tests in this folder are part of report_tests.
flagsweep_python_test(report_page RUN -m unittest)
set_tests_properties(report_page PROPERTIES SKIP_REGULAR_EXPRESSION "OK \\(skipped")
