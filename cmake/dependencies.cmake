# Everything comes from the system's packages; scripts/setup.sh names them.
find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(tomlplusplus REQUIRED)

# Defines the target system::NAME for a library that ships no CMake package.
function(flagsweep_find_system_library name header)
  cmake_parse_arguments(PARSE_ARGV 2 arg "HEADER_ONLY" "" "HINTS")
  add_library(system::${name} INTERFACE IMPORTED)
  find_path(${name}_INCLUDE_DIR ${header} HINTS ${arg_HINTS}
            PATH_SUFFIXES include targets/${CMAKE_SYSTEM_PROCESSOR}-linux/include ${name} REQUIRED)
  target_include_directories(system::${name} INTERFACE ${${name}_INCLUDE_DIR})
  if(NOT arg_HEADER_ONLY)
    find_library(${name}_LIBRARY ${name} REQUIRED)
    target_link_libraries(system::${name} INTERFACE ${${name}_LIBRARY})
  endif()
endfunction()

flagsweep_find_system_library(blis blis.h)
flagsweep_find_system_library(csv csv.h)
flagsweep_find_system_library(dw elfutils/libdw.h)
flagsweep_find_system_library(elf libelf.h)
flagsweep_find_system_library(minizip minizip/unzip.h)
flagsweep_find_system_library(mpfr mpfr.h)
flagsweep_find_system_library(simdjson simdjson.h)
flagsweep_find_system_library(xlsxwriter xlsxwriter.h)
flagsweep_find_system_library(xxhash xxhash.h)
flagsweep_find_system_library(random123 Random123/philox.h HEADER_ONLY)

# FindCUDAToolkit insists on nvcc, which NVIDIA's wheels and a minimal conda environment lack.
set(FLAGSWEEP_CUDA_ROOT "" CACHE PATH "The CUDA Toolkit, conda environment or wheel folder that has NVRTC")
set(cuda_hints ${FLAGSWEEP_CUDA_ROOT} $ENV{CUDA_PATH} $ENV{CUDA_HOME} /usr/local/cuda $ENV{CONDA_PREFIX})
if(SKBUILD)  # pip has put NVIDIA's wheels on this path
  list(TRANSFORM CMAKE_PREFIX_PATH APPEND /nvidia/cu13 OUTPUT_VARIABLE wheel_folders)
  list(APPEND cuda_hints ${wheel_folders})
endif()
flagsweep_find_system_library(nvrtc nvrtc.h HEADER_ONLY HINTS ${cuda_hints})
flagsweep_find_system_library(cuda_headers cuda.h HEADER_ONLY HINTS ${cuda_hints})

# NVRTC is loaded at run time, from here unless the environment names another.
find_library(nvrtc_LIBRARY NAMES libnvrtc.so.13 libnvrtc.so.12 NAMES_PER_DIR HINTS ${cuda_hints}
             PATH_SUFFIXES lib64 lib REQUIRED)
get_filename_component(nvrtc_folder ${nvrtc_LIBRARY} DIRECTORY)
