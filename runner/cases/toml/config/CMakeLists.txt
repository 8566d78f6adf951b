flagsweep_component(config USES model expr LIBRARIES tomlplusplus::tomlplusplus)
