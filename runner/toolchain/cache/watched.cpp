#include "toolchain/cache/watched.hpp"

#include "base/files.hpp"

namespace flagsweep {

Digest WatchedFiles::present_state() const {
    Digest digest;
    try {
        for (const std::string& file : files) digest = chain(digest, file_digest(file, {}));
    } catch (const InputError&) {
        return {};
    }
    std::string found;
    std::error_code ignored;
    for (const std::filesystem::path folder : folders)
        for (const std::string& name : names) found += exists(folder / name, ignored) ? '1' : '0';
    return chain(digest, found);
}

}  // namespace flagsweep
