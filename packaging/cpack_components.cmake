# CPack reads this once for each generator. A tarball brings the libraries that a .deb depends on.
set(components program)
if(NOT CPACK_GENERATOR STREQUAL "DEB")
  list(APPEND components libraries)
endif()

list(GET CPACK_INSTALL_CMAKE_PROJECTS 0 build_folder)
set(CPACK_INSTALL_CMAKE_PROJECTS "")
foreach(component IN LISTS components)
  list(APPEND CPACK_INSTALL_CMAKE_PROJECTS "${build_folder}" flagsweep ${component} /)
endforeach()
