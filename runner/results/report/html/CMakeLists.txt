# The page's markup, style and script, as strings. The C++ in this folder is part of the report component.
file(GLOB parts CONFIGURE_DEPENDS page.html style/*.css script/*.js)
set(frame ${CMAKE_CURRENT_BINARY_DIR}/page_frame.cpp)
add_custom_command(OUTPUT ${frame} DEPENDS ${parts} embed.cmake
                   COMMAND ${CMAKE_COMMAND} -DOUTPUT=${frame} -P ${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake)
add_library(flagsweep_page_frame STATIC ${frame})
target_include_directories(flagsweep_page_frame PRIVATE ${PROJECT_SOURCE_DIR}/runner)
# The linter reads the compile commands, perhaps before this source has been made.
set_target_properties(flagsweep_page_frame PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
