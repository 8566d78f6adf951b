#include "support/support.hpp"

#include <dlfcn.h>

#include <cstdlib>
#include <fstream>

#include "base/errors.hpp"

namespace flagsweep::test {

std::filesystem::path project_path(std::string_view relative) {
    const char* moved = std::getenv("FLAGSWEEP_SOURCE_DIR");
    return std::filesystem::path(moved != nullptr ? moved : FLAGSWEEP_SOURCE_DIR) / relative;
}

bool has_gpu() {
    static const bool found = [] {
        void* driver = dlopen("libcuda.so.1", RTLD_NOW);
        if (driver == nullptr) return false;
        auto* initialise = reinterpret_cast<int (*)(unsigned)>(dlsym(driver, "cuInit"));
        return initialise != nullptr && initialise(0) == 0;
    }();
    return found;
}

std::string input_error_of(const std::function<void()>& action) {
    try {
        action();
    } catch (const InputError& error) {
        return error.what();
    }
    return "no error";
}

ScratchFolder::ScratchFolder() {
    std::string name = std::filesystem::temp_directory_path() / "flagsweep-test-XXXXXX";
    if (mkdtemp(name.data()) == nullptr) throw std::runtime_error("cannot create " + name);
    path_ = name;
}

ScratchFolder::~ScratchFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
}

std::filesystem::path ScratchFolder::write(std::string_view name, std::string_view content) const {
    auto file = path_ / name;
    std::filesystem::create_directories(file.parent_path());
    std::ofstream(file, std::ios::binary) << content;
    return file;
}

}  // namespace flagsweep::test
