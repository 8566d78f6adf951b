#include <cstdio>

#include "base/demangle.hpp"
#include "capture/log.hpp"

namespace flagsweep::capture {
namespace {

/// The last `letter` outside all brackets, where a bracket counts as outside itself.
std::size_t last_outside_brackets(const std::string& text, char letter) {
    std::size_t last = std::string::npos;
    int depth = 0;
    for (std::size_t at = 0; at < text.size(); ++at) {
        if (depth == 0 && text[at] == letter) last = at;
        depth += (text[at] == '<' || text[at] == '(' ? 1 : 0) - (text[at] == '>' || text[at] == ')' ? 1 : 0);
    }
    return last;
}

}  // namespace

std::string full_name(const std::string& symbol) {
    // With separate compilation, a static name follows "__nv_static_", a length, and so much about its file.
    std::size_t file_letters = 0;
    int start = 0;
    const bool is_static = std::sscanf(symbol.c_str(), "__nv_static_%4zu_%n", &file_letters, &start) == 1 &&
                           start + file_letters + 1 < symbol.size();
    std::string name = demangled(is_static ? symbol.substr(start + file_letters + 1) : symbol);
    constexpr std::string_view unnamed = "(anonymous namespace)::";
    for (std::size_t at = 0; (at = name.find(unnamed)) != std::string::npos;) name.erase(at, unnamed.size());
    // A static name may also be put in a namespace that holds a hash of its file.
    if (const std::size_t at = name.find("_INTERNAL_");
        at != std::string::npos && name.find("::", at) != std::string::npos)
        name.erase(at, name.find("::", at) + 2 - at);
    return name;
}

std::string plain_name(const std::string& mangled) {
    std::string name = full_name(mangled);
    if (name.ends_with(')')) name.resize(last_outside_brackets(name, '('));
    return name.substr(last_outside_brackets(name, ' ') + 1);
}

bool is_library_kernel(const std::string& mangled) {
    const std::string name = plain_name(mangled);
    return name.starts_with("cub::") || name.starts_with("thrust::");
}

bool is_named(const std::string& mangled, const std::string& wanted) {
    const auto without_spaces = [](std::string text) {
        std::erase(text, ' ');
        return "::" + text;
    };
    const std::string name = without_spaces(plain_name(mangled));
    const std::string ending = without_spaces(wanted);
    return mangled == wanted || name.ends_with(ending) ||
           name.substr(0, last_outside_brackets(name, '<')).ends_with(ending);
}

}  // namespace flagsweep::capture
