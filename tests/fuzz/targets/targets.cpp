#include "fuzz/targets/targets.hpp"

#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <stdexcept>

namespace flagsweep::fuzz {

const std::map<std::string, Target>& targets() {
    static const std::map<std::string, Target> all{
        {"expression", expression}, {"ptx", ptx_module}, {"npy", npy_file},   {"csv", csv_file},
        {"source", source},         {"config", config},  {"journal", journal}};
    return all;
}

void require(bool holds, const char* promise) {
    if (!holds) throw std::logic_error(std::string("broken promise: ") + promise);
}

std::filesystem::path scratch_file(std::string_view name, std::string_view content) {
    struct Folder {
        std::string path = std::filesystem::temp_directory_path() / "flagsweep-fuzz-XXXXXX";

        Folder() { require(mkdtemp(path.data()) != nullptr, "a temporary folder can be made"); }
        ~Folder() {
            std::error_code ignored;
            std::filesystem::remove_all(path, ignored);
        }
    };
    static const Folder folder;
    auto file = std::filesystem::path(folder.path) / name;
    std::filesystem::remove(file);  // truncating makes ext4 flush
    std::ofstream(file, std::ios::binary) << content;
    return file;
}

}  // namespace flagsweep::fuzz

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
    static const char* const name = std::getenv("FLAGSWEEP_FUZZ_TARGET");
    static const auto target = flagsweep::fuzz::targets().at(name != nullptr ? name : "");
    target({reinterpret_cast<const char*>(bytes), size});
    return 0;
}
