flagsweep_component(recording USES plan capture LIBRARIES system::dw system::elf nlohmann_json::nlohmann_json)
