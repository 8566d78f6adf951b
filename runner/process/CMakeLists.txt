flagsweep_component(process USES model LIBRARIES Threads::Threads)
