#pragma once

namespace flagsweep::html {

/// page.html with its style and script, cut where the data goes. The build defines them: see embed.cmake.
extern const char* const page_before_sheets;
extern const char* const page_after_sheets;

}  // namespace flagsweep::html
