flagsweep_component(report USES analysis journal data process model LIBRARIES system::csv system::xlsxwriter)
