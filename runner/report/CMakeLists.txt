flagsweep_component(report USES journal model)
