flagsweep_component(report USES analysis journal model)
