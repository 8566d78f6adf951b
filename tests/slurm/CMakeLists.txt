add_test(NAME slurm COMMAND /usr/bin/python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/slurm_test.py)
set_tests_properties(slurm PROPERTIES ENVIRONMENT FLAGSWEEP=$<TARGET_FILE:flagsweep> SKIP_RETURN_CODE 77)
