#include "toolchain/cache/toolchain.hpp"

#include <link.h>
#include <unistd.h>

#include <cstring>

#include "base/files.hpp"
#include "toolchain/nvrtc/nvrtc.hpp"
#include "toolchain/options.hpp"
#include "toolchain/words.hpp"

namespace flagsweep {
namespace {

/// The linker's hash of a loaded file, or nothing.
std::string build_id_of(const dl_phdr_info& object) {
    const auto padded = [](std::size_t size) { return (size + 3) / 4 * 4; };
    for (const auto& segment : std::span(object.dlpi_phdr, object.dlpi_phnum)) {
        if (segment.p_type != PT_NOTE || segment.p_align != 4) continue;
        const auto* notes = reinterpret_cast<const char*>(object.dlpi_addr + segment.p_vaddr);
        for (std::size_t at = 0; at + sizeof(ElfW(Nhdr)) <= segment.p_memsz;) {
            ElfW(Nhdr) note;
            std::memcpy(&note, notes + at, sizeof note);
            const char* owner = notes + at + sizeof note;
            if (note.n_type == NT_GNU_BUILD_ID && std::string_view(owner) == "GNU")
                return {owner + padded(note.n_namesz), note.n_descsz};
            at += sizeof note + padded(note.n_namesz) + padded(note.n_descsz);
        }
    }
    return "";
}

/// This program and NVRTC's libraries as they are in memory, even if their files have been replaced.
Digest digest_of_loaded_code() {
    builtins_library();
    using Objects = std::vector<std::pair<std::string, std::string>>;  // path and build id
    Objects objects;
    dl_iterate_phdr(
        [](dl_phdr_info* object, std::size_t /*size*/, void* data) {
            auto& found = *static_cast<Objects*>(data);
            const std::string path = found.empty() ? "/proc/self/exe" : object->dlpi_name;
            if (found.empty() || path.find("libnvrtc") != std::string::npos)
                found.emplace_back(path, build_id_of(*object));
            return 0;
        },
        &objects);
    Digest digest;
    for (const auto& [path, build_id] : objects)
        digest = chain(digest, build_id.empty() ? file_digest(path, {}) : digest_of(build_id));
    return digest;
}

}  // namespace

Digest digest_of_named_files(const std::vector<std::string>& options) {
    Digest digest;
    for (const auto& option : split_math_flags(options).others) {
        if (starts_with_one_of(option, "--define-macro= --include-path= --pre-include=")) continue;
        const std::string value = option.substr(option.rfind('=') + 1);
        std::error_code ignored;
        if (std::filesystem::is_regular_file(value, ignored) && access(value.c_str(), R_OK) == 0)
            digest = chain(digest, file_digest(value, {}));
    }
    return digest;
}

Digest toolchain_digest() {
    static const Digest code = digest_of_loaded_code();
    NameSet variables;
    for (char** variable = environ; *variable != nullptr; ++variable)
        if (starts_with_one_of(
                *variable, "NVRTC NVVM LIBNVVM NV_NVVM EDG_ USR_INCLUDE PTXAS OCG CAN_FINALIZE DUMP_KNOBS"))
            variables.emplace(*variable);
    Digest digest = code;
    for (const auto& variable : variables) digest = chain(digest, variable);
    for (const auto& dir : toolkit_include_dirs()) digest = chain(digest, dir.string());
    return digest;
}

}  // namespace flagsweep
