#include "results/report/html/file_ids.hpp"

#include <unistd.h>

#include "base/files.hpp"
#include "base/text.hpp"
#include "results/report/study_table.hpp"

namespace flagsweep::html {

bool FileIds::is_edited(const std::string& path, std::string_view id_then) {
    const auto [entry, is_new] = ids_.try_emplace(path);
    std::error_code ignored;
    if (is_new && std::filesystem::is_regular_file(path, ignored) && access(path.c_str(), R_OK) == 0)
        entry->second = text_id(decode_text(read_file(path)));
    return !entry->second.empty() && entry->second != id_then;
}

}  // namespace flagsweep::html
