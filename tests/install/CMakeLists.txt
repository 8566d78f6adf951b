set(modules manual package schema)
# The clone borrows the objects of the scripts' own build; beside any other it would compile everything.
if(PROJECT_BINARY_DIR STREQUAL ${PROJECT_SOURCE_DIR}/build AND CMAKE_GENERATOR STREQUAL Ninja)
  list(APPEND modules clone)
endif()

foreach(module IN LISTS modules)
  # The system's Python, which sees the system's packages.
  add_test(NAME install_${module} COMMAND /usr/bin/python3 -B -m unittest ${module}_test
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(install_${module} PROPERTIES ENVIRONMENT FLAGSWEEP=$<TARGET_FILE:flagsweep>)
endforeach()
