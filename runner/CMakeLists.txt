foreach(parent . backend cases cases/toml results studies)
  flagsweep_add_subdirectories(${parent})
endforeach()
