# Run with -DOUTPUT=FILE: writes the C++ source that defines page_frame.hpp, from page.html, style/ and script/.
function(join_files variable pattern)
  file(GLOB paths ${CMAKE_CURRENT_LIST_DIR}/${pattern})
  foreach(path IN LISTS paths)
    file(READ ${path} text)
    string(APPEND joined "${text}")
  endforeach()
  set(${variable} "${joined}" PARENT_SCOPE)
endfunction()

join_files(style style/*.css)
join_files(script script/*.js)
set(sheets ")page\";\nconst char* const page_after_sheets = R\"page(")
file(READ ${CMAKE_CURRENT_LIST_DIR}/page.html page)
string(CONFIGURE "${page}" page @ONLY)
file(WRITE ${OUTPUT} "#include \"results/report/html/page_frame.hpp\"
namespace flagsweep::html {
const char* const page_before_sheets = R\"page(${page})page\";
}
")
