#include "toolchain/nvrtc/nvrtc.hpp"

#include <dlfcn.h>
#include <fmt/core.h>
#include <link.h>
#include <nvrtc.h>

#include <cstdlib>
#include <memory>
#include <mutex>
#include <utility>

#include "base/errors.hpp"
#include "toolchain/compiler.hpp"
#include "toolchain/options.hpp"
#include "toolchain/words.hpp"

namespace flagsweep {
namespace {

struct DestroyNvrtcProgram {
    // NOLINTNEXTLINE(bugprone-exception-escape): NVRTC is loaded by then
    void operator()(nvrtcProgram program) const noexcept { nvrtcDestroyProgram(&program); }
};
using NvrtcProgram = std::unique_ptr<std::remove_pointer_t<nvrtcProgram>, DestroyNvrtcProgram>;

void check_nvrtc(nvrtcResult result, std::string_view attempt) {
    if (result != NVRTC_SUCCESS)
        throw MachineError(fmt::format("{}: {}", attempt, nvrtcGetErrorString(result)));
}

using SizeQuery = nvrtcResult (*)(nvrtcProgram, std::size_t*);
using ContentQuery = nvrtcResult (*)(nvrtcProgram, char*);

std::string fetch_bytes(nvrtcProgram program, SizeQuery size_of, ContentQuery content_of) {
    std::size_t size = 0;
    if (size_of(program, &size) != NVRTC_SUCCESS || size == 0) return "";
    std::string bytes(size, '\0');
    check_nvrtc(content_of(program, bytes.data()), "reading NVRTC's output");
    return bytes;
}

std::string fetch_text(nvrtcProgram program, SizeQuery size_of, ContentQuery content_of) {
    std::string text = fetch_bytes(program, size_of, content_of);
    while (text.ends_with('\0')) text.pop_back();
    return text;
}

/// Older releases number the calls in these comments from the start of the process, so that equal code would
/// not be equal text.
std::string without_call_numbers(std::string ptx) {
    constexpr std::string_view mark = "// callseq";
    for (std::size_t at = ptx.find(mark); at != std::string::npos; at = ptx.find(mark, at)) {
        at += mark.size();
        ptx.erase(at, ptx.find('\n', at) - at);
    }
    return ptx;
}

std::filesystem::path loaded_nvrtc_library() {
    // A string that the library owns lies inside it; a function's address may be a stub in this program.
    Dl_info info{};
    if (dladdr(nvrtcGetErrorString(NVRTC_SUCCESS), &info) == 0 || info.dli_fname == nullptr) return {};
    std::error_code ignored;
    return std::filesystem::weakly_canonical(info.dli_fname, ignored);
}

/// The library's own installation comes first, since its headers are of its version.
std::vector<std::filesystem::path> toolkit_roots() {
    std::vector<std::filesystem::path> roots{loaded_nvrtc_library().parent_path().parent_path()};
    for (const char* variable : {"CUDA_PATH", "CUDA_HOME", "CONDA_PREFIX"})
        if (const char* root = std::getenv(variable); root != nullptr && *root != '\0')
            roots.emplace_back(root);
    roots.emplace_back("/usr/local/cuda");
    return roots;
}

std::vector<std::filesystem::path> find_toolkit_include_dirs() {
    std::error_code ignored;
    for (const auto& root : toolkit_roots()) {
        // A toolkit or a CUDA 13 wheel; conda; CUDA 12's wheels, which have a folder for each package.
        for (const char* layout : {"include", "targets/x86_64-linux/include", "targets/sbsa-linux/include",
                                   "../cuda_runtime/include"}) {
            const auto main = (root / layout).lexically_normal();
            if (!exists(main / "cuda_fp16.h", ignored)) continue;
            std::vector<std::filesystem::path> dirs{main};
            for (const char* beside :
                 {"cccl", "../../cuda_cccl/include", "../../cuda_nvcc/include", "../../curand/include"})
                if (const auto dir = (main / beside).lexically_normal(); is_directory(dir, ignored))
                    dirs.push_back(dir);
            return dirs;
        }
    }
    return {};
}

}  // namespace

std::filesystem::path builtins_library() {
    // NVRTC opens it by its bare name, which finds nothing among NVIDIA's wheels unless it is loaded.
    const std::string name = "libnvrtc-builtins.so." + nvrtc_info().version;
    void* library = dlopen((loaded_nvrtc_library().parent_path() / name).c_str(), RTLD_LAZY);
    if (library == nullptr) library = dlopen(name.c_str(), RTLD_LAZY);
    link_map* loaded = nullptr;
    return library != nullptr && dlinfo(library, RTLD_DI_LINKMAP, &loaded) == 0 ? loaded->l_name : "";
}

bool set_precompiling_heap(std::size_t bytes) {
    // Older releases of nvrtc.h do not declare it.
    void* library = dlopen(loaded_nvrtc_library().c_str(), RTLD_LAZY);
    auto* set = reinterpret_cast<nvrtcResult (*)(std::size_t)>(dlsym(library, "nvrtcSetPCHHeapSize"));
    return set != nullptr && set(bytes) == NVRTC_SUCCESS;
}

void settle_nvrtc() {
    thread_local bool settling = false;
    static std::once_flag settled;
    if (std::exchange(settling, true)) return;
    std::call_once(settled, [] {
        builtins_library();
        NvrtcJob job{"first.cu",
                     "__global__ void first() {}",
                     {"--gpu-architecture=compute_90", "--prec-div=false", "--prec-sqrt=false"}};
        if (nvrtc_version() >= first_nvrtc_with_minimal_mode) job.options.emplace_back("--minimal");
        run_nvrtc(job);
    });
}

bool may_depend_on_earlier_compilations(const std::vector<std::string>& options, std::string_view ptx) {
    const MathFlags flags = split_math_flags(options).flags;
    if (flags.prec_div || flags.prec_sqrt) return false;
    NameSet roots;
    for (std::size_t at = ptx.find(".approx."); at != std::string_view::npos;
         at = ptx.find(".approx.", at + 1)) {
        const std::size_t start = ptx.rfind('\n', at) + 1;
        const auto words = split_at(std::string(ptx.substr(start, ptx.find(';', at) - start)), " \t,");
        if (words.size() != 3) continue;
        if (words[0].starts_with("sqrt.")) roots.insert(words[1]);
        if (words[0].starts_with("rcp.") && roots.contains(words[2])) return true;
    }
    return false;
}

int nvrtc_version() {
    int major = 0;
    int minor = 0;
    check_nvrtc(nvrtcVersion(&major, &minor), "asking NVRTC for its version");
    return major * 1000 + minor * 10;
}

const std::vector<std::filesystem::path>& toolkit_include_dirs() {
    static const auto dirs = find_toolkit_include_dirs();
    return dirs;
}

NvrtcInfo nvrtc_info() {
    NvrtcInfo info;
    info.version = fmt::format("{}.{}", nvrtc_version() / 1000, nvrtc_version() % 1000 / 10);
    info.library = loaded_nvrtc_library();
    if (!toolkit_include_dirs().empty()) info.include_dir = toolkit_include_dirs().front();
    int count = 0;
    check_nvrtc(nvrtcGetNumSupportedArchs(&count), "asking NVRTC for its architectures");
    info.architectures.resize(count);
    check_nvrtc(nvrtcGetSupportedArchs(info.architectures.data()), "asking NVRTC for its architectures");
    return info;
}

CompilerOutput run_nvrtc(const NvrtcJob& job) {
    settle_nvrtc();
    nvrtcProgram handle = nullptr;
    const std::string file = job.name.starts_with('-') ? "./" + job.name : job.name;  // else an option
    check_nvrtc(nvrtcCreateProgram(&handle, job.text.c_str(), file.c_str(), 0, nullptr, nullptr),
                "starting NVRTC");
    const NvrtcProgram owner(handle);
    for (const auto& expression : job.name_expressions)
        check_nvrtc(nvrtcAddNameExpression(handle, expression.c_str()), "naming a kernel to NVRTC");

    std::vector<std::string> options = job.options;
    for (const auto& dir : toolkit_include_dirs()) options.push_back("--include-path=" + dir.string());
    // Where a driver is installed, NVRTC's cache answers with code that was made under other flags.
    constexpr int first_version_with_cache = 12090;
    if (nvrtc_version() >= first_version_with_cache) options.emplace_back("--no-cache");
    std::vector<const char*> words;
    words.reserve(options.size());
    for (const auto& option : options) words.push_back(option.c_str());

    const nvrtcResult result = nvrtcCompileProgram(handle, static_cast<int>(words.size()), words.data());
    CompilerOutput output{.succeeded = result == NVRTC_SUCCESS,
                          .log = fetch_text(handle, nvrtcGetProgramLogSize, nvrtcGetProgramLog)};
    if (!output.succeeded) {
        if (output.log.empty()) output.log = nvrtcGetErrorString(result);
        return output;
    }
    output.ptx = fetch_text(handle, nvrtcGetPTXSize, nvrtcGetPTX);
    constexpr int first_version_counting_afresh = 12090;
    if (nvrtc_version() < first_version_counting_afresh)
        output.ptx = without_call_numbers(std::move(output.ptx));
    output.cubin = fetch_bytes(handle, nvrtcGetCUBINSize, nvrtcGetCUBIN);
    for (const auto& expression : job.name_expressions) {
        const char* name = nullptr;
        const bool found = nvrtcGetLoweredName(handle, expression.c_str(), &name) == NVRTC_SUCCESS;
        output.lowered_names.emplace_back(found && name != nullptr ? name : "");
    }
    return output;
}

}  // namespace flagsweep
