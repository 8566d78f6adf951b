# What happens at install time, since it needs the built program. The caller sets `program` and `staging`.
set(packaging ${CMAKE_CURRENT_LIST_DIR})

# Installs what the program prints, given the remaining arguments, as share/FOLDER/NAME.
macro(install_printed folder name)
  execute_process(COMMAND ${program} ${ARGN} OUTPUT_FILE ${staging}/${name} COMMAND_ERROR_IS_FATAL ANY)
  file(INSTALL ${staging}/${name} DESTINATION ${CMAKE_INSTALL_PREFIX}/share/${folder})
  file(REMOVE ${staging}/${name})  # after `sudo cmake --install` it would be root's
endmacro()

macro(install_manuals)
  set(zsh_folder zsh/site-functions)
  if(CMAKE_INSTALL_PREFIX MATCHES "/usr$" AND EXISTS /etc/debian_version)
    set(zsh_folder zsh/vendor-completions)
  endif()
  install_printed(man/man1 flagsweep.1 manual)
  install_printed(bash-completion/completions flagsweep completions bash)
  install_printed(${zsh_folder} _flagsweep completions zsh)
  install_printed(fish/vendor_completions.d flagsweep.fish completions fish)
endmacro()

function(install_notices)
  set(folder $ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}/share/doc/flagsweep/licenses)
  execute_process(COMMAND ${packaging}/copy-notices ${folder} ${ARGN} COMMAND_ERROR_IS_FATAL ANY)
endfunction()

# The C and C++ runtimes stay the machine's own, since its driver is built against them.
function(install_libraries)
  file(GET_RUNTIME_DEPENDENCIES EXECUTABLES ${program} RESOLVED_DEPENDENCIES_VAR libraries
       PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|m|dl|rt|pthread|gcc_s|stdc\\+\\+)\\.so")
  foreach(library IN LISTS libraries)
    get_filename_component(name ${library} NAME)
    file(REAL_PATH ${library} file)
    file(INSTALL ${file} DESTINATION ${CMAKE_INSTALL_PREFIX}/lib/flagsweep RENAME ${name})
  endforeach()
  install_notices(${libraries})
endfunction()
