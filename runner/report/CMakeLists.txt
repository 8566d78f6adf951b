flagsweep_component(report USES analysis journal data process model LIBRARIES system::csv system::xlsxwriter)
add_subdirectory(html)
target_link_libraries(flagsweep_report PRIVATE flagsweep_page_frame)
# For workbook/quick_deflate.cpp, which only a shared library calls.
target_link_options(flagsweep_report INTERFACE LINKER:--undefined=deflateInit2_,--export-dynamic-symbol=deflateInit2_)
target_link_libraries(flagsweep_report PRIVATE ${CMAKE_DL_LIBS})
