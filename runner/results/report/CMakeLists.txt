flagsweep_component(report USES analysis journal data model LIBRARIES system::xlsxwriter)
add_subdirectory(html)
target_link_libraries(flagsweep_report PRIVATE flagsweep_page_frame)
