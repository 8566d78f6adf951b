file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(test_support STATIC ${sources})
target_include_directories(test_support PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_compile_options(test_support PRIVATE -O0)
target_compile_definitions(test_support PRIVATE FLAGSWEEP_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_link_libraries(test_support PUBLIC flagsweep_model GTest::gtest GTest::gmock system::rapidcheck system::csv
                      ${CMAKE_DL_LIBS})
