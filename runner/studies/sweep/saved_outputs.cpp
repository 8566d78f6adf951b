#include "studies/sweep/saved_outputs.hpp"

#include <fnmatch.h>

#include "data/npy.hpp"
#include "metrics/error.hpp"

namespace flagsweep {

bool is_saved_whole(const std::filesystem::path& path) {
    const auto holds = [&](ElementType type) {
        return result_id(read_data_file({.path = path, .type = type}, Sharing::this_process)) == path.stem();
    };
    try {
        const ElementType type = npy_layout({.path = path}).type;
        return holds(type) || (type == ElementType::u16 && holds(ElementType::bf16)) ||
               (type == ElementType::u8 && (holds(ElementType::e4m3) || holds(ElementType::e5m2)));
    } catch (const InputError&) {
        return false;
    }
}

void remove_damaged_outputs(const std::filesystem::path& folder) {
    std::error_code absent;
    for (const std::filesystem::path& path : std::filesystem::directory_iterator(folder, absent)) {
        const std::string name = path.filename();
        const bool is_ours = fnmatch("r????????????????.npy", name.c_str(), 0) == 0 &&
                             name.find_first_not_of("0123456789abcdef", 1) == name.find('.');
        if (is_ours && !is_saved_whole(path)) std::filesystem::remove(path);
    }
}

}  // namespace flagsweep
