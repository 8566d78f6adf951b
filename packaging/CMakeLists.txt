# The component `program` is what `cmake --install` and the .deb give. The tarball and scripts/bundle add
# `libraries`. The folders are fixed, since the program finds its files from its own place in bin/.
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME program)
set(docs share/doc/flagsweep)
set(root ${PROJECT_SOURCE_DIR})

# RPATH, unlike RUNPATH, also serves the libraries' own libraries.
set_target_properties(flagsweep PROPERTIES INSTALL_RPATH $ORIGIN/../lib/flagsweep)
target_link_options(flagsweep PRIVATE LINKER:--disable-new-dtags)

install(TARGETS flagsweep RUNTIME DESTINATION bin)
install(PROGRAMS ${root}/scripts/slurm-sweep DESTINATION bin RENAME flagsweep-slurm)
install(DIRECTORY ${root}/configs ${root}/kernels_src ${root}/examples DESTINATION share/flagsweep
        PATTERN results EXCLUDE PATTERN __pycache__ EXCLUDE)
install(PROGRAMS ${root}/scripts/slurm-sweep DESTINATION share/flagsweep/scripts)
install(FILES ${root}/README.md ${root}/LICENSE ${root}/NOTICES.md DESTINATION ${docs})
install(FILES ${root}/LICENSE DESTINATION ${docs} RENAME copyright)
install(DIRECTORY ${root}/docs DESTINATION ${docs})
install(DIRECTORY ${root}/results/sample DESTINATION ${docs}/results PATTERN ".*" EXCLUDE)

# The libraries whose headers leave code in the program.
set(headers CLI/CLI.hpp nlohmann/json.hpp Random123/philox.h fmt/core.h toml++/toml.h simdjson.h xxhash.h blis.h)
foreach(header IN LISTS headers)
  unset(file)
  find_file(file ${header} PATH_SUFFIXES blis NO_CACHE REQUIRED)
  list(APPEND header_files ${file})
endforeach()

set(preamble "set(program \"$<TARGET_FILE:flagsweep>\")
  set(header_files \"${header_files}\")
  set(staging \"${CMAKE_CURRENT_BINARY_DIR}\")
  include(\"${CMAKE_CURRENT_SOURCE_DIR}/install_steps.cmake\")")
install(CODE "${preamble}\n install_manuals()\n install_notices(\${header_files})")
install(CODE "${preamble}\n install_libraries()" COMPONENT libraries EXCLUDE_FROM_ALL)

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PROJECT_CONFIG_FILE ${CMAKE_CURRENT_SOURCE_DIR}/cpack_components.cmake)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The flagsweep authors" CACHE STRING "The .deb's maintainer")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "measure what CUDA compiler flags do to a kernel's error and speed")
set(CPACK_PACKAGE_DESCRIPTION "Compiles CUDA kernels under every combination of flags, runs each on a GPU or
an emulator against a true reference, and writes tables of error and speed.
Compiling needs NVRTC, from a CUDA Toolkit, conda or NVIDIA's wheels.")
set(CPACK_PACKAGE_FILE_NAME flagsweep-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# The dependency that is found for BLIS would also accept its single-threaded flavour, and older releases.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libblis4-openmp (>= 0.9)")
# Not Depends: these are the names in NVIDIA's repository, and most machines have CUDA from elsewhere.
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "cuda-nvrtc-13-0, cuda-cudart-dev-13-0, cuda-cccl-13-0, libcublas-13-0")
include(CPack)
