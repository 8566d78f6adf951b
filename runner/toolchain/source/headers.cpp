#include "toolchain/source/headers.hpp"

#include <algorithm>

#include "base/files.hpp"
#include "toolchain/nvrtc/nvrtc.hpp"
#include "toolchain/source/outside.hpp"

namespace flagsweep {
namespace {

constexpr std::string_view standard_headers =
    "assert.h complex.h ctype.h errno.h fenv.h float.h inttypes.h iso646.h limits.h locale.h math.h setjmp.h "
    "signal.h stdalign.h stdarg.h stdatomic.h stdbool.h stddef.h stdint.h stdio.h stdlib.h string.h tgmath.h "
    "time.h wchar.h wctype.h cassert cctype cerrno cfenv cfloat cinttypes climits clocale cmath csetjmp "
    "csignal "
    "cstdarg cstdbool cstddef cstdint cstdio cstdlib cstring ctime cwchar cwctype algorithm any array atomic "
    "barrier bit bitset charconv chrono codecvt compare complex concepts condition_variable deque exception "
    "execution filesystem format forward_list fstream functional future initializer_list iomanip ios iosfwd "
    "iostream istream iterator limits list locale map memory mutex new numbers numeric optional ostream "
    "queue "
    "random ranges ratio regex set shared_mutex source_location span sstream stack stdexcept streambuf "
    "string "
    "string_view system_error thread tuple type_traits typeindex typeinfo unordered_map unordered_set "
    "utility "
    "valarray variant vector version";

constexpr std::string_view system_headers =
    "alloca.h conio.h dirent.h dlfcn.h fcntl.h getopt.h immintrin.h emmintrin.h xmmintrin.h x86intrin.h io.h "
    "libgen.h malloc.h memory.h mpi.h omp.h pthread.h sched.h semaphore.h strings.h unistd.h windows.h "
    "Windows.h "
    "Python.h mex.h hdf5.h fftw3.h cblas.h mkl.h png.h zlib.h helper_cuda.h helper_functions.h "
    "helper_timer.h "
    "helper_string.h helper_image.h helper_gl.h cuda.h cuda_runtime.h cuda_runtime_api.h "
    "device_launch_parameters.h nccl.h nvml.h nvToolsExt.h";

constexpr std::string_view host_libraries =
    "sys/ bits/ arpa/ netinet/ GL/ GLFW/ SDL opencv boost/ gtest/ gmock/ benchmark/ catch2/ fmt/ spdlog/ "
    "glog/ "
    "gflags/ pybind11/ nanobind/ numpy/ torch/ ATen/ c10/ THC/ caffe2/ thrust/ nvtx3/ cublas cudnn cufft "
    "curand cusolver "
    "cusparse npp";

constexpr std::string_view cub_host_headers =
    "cub/device/ cub/grid/ cub/iterator/tex_ cub/util_allocator cub/util_debug cub/util_device "
    "cub/util_temporary_storage";

bool is_in_toolkit(std::string_view name) {
    std::error_code ignored;
    return std::ranges::any_of(toolkit_include_dirs(),
                               [&](const auto& dir) { return is_regular_file(dir / name, ignored); });
}

std::vector<std::string> device_parts_of_cub() {
    constexpr int first_version_with_iterators = 13000;  // they needed <ostream>
    std::vector<std::string> parts;
    std::error_code ignored;
    for (const auto& dir : toolkit_include_dirs()) {
        if (!parts.empty() || !is_regular_file(dir / "cub/cub.cuh", ignored)) continue;
        for (const auto& line : split_at(read_file(dir / "cub/cub.cuh"), "\n"))
            for (const HeaderName& part : includes_in(line.substr(0, line.find("//"))))
                if (header_kind(part.name) == HeaderKind::device &&
                    (nvrtc_version() >= first_version_with_iterators ||
                     !part.name.starts_with("cub/iterator/")))
                    parts.push_back(part.name);
    }
    return parts;
}

}  // namespace

HeaderKind header_kind(std::string_view name) {
    if (starts_with_one_of(name, cub_host_headers)) return HeaderKind::host;
    // Projects have folders of this name too. The public headers of libcu++ have no ending.
    if (name.starts_with("cuda/") && name.find('.') != std::string_view::npos && !is_in_toolkit(name))
        return HeaderKind::unknown;
    if (starts_with_one_of(
            name, "cuda_fp cuda_bf16 cuda_pipeline cuda_awbarrier cooperative_groups cub/ cuda/ nv/") ||
        is_one_of(
            name,
            "cuComplex.h math_constants.h mma.h curand_kernel.h thrust/pair.h thrust/tuple.h thrust/swap.h"))
        return HeaderKind::device;
    if (is_one_of(name, standard_headers) || is_one_of(name, system_headers) ||
        starts_with_one_of(name, host_libraries))
        return HeaderKind::host;
    return is_in_toolkit(name) ? HeaderKind::host : HeaderKind::unknown;
}

std::string include_directives(const std::string& device_header) {
    std::vector<std::string> parts;
    if (device_header == "cub/cub.cuh") parts = device_parts_of_cub();
    return "#include <" + (parts.empty() ? device_header : join(parts, ">\n#include <")) + ">";
}

bool brings_cccl(std::string_view name) {
    return starts_with_one_of(name, "cooperative_groups cub/ cuda/ thrust/ cuda_pipeline.h cuda_awbarrier.h");
}

bool is_needed(std::string_view device_header, const NameSet& names) {
    const auto has_prefix = [&](std::string_view prefixes) {
        return std::any_of(names.begin(), names.end(),
                           [&](const std::string& name) { return starts_with_one_of(name, prefixes); });
    };
    if (device_header == "curand_kernel.h") return has_prefix("curand skipahead CURAND_");
    if (!brings_cccl(device_header) || device_header.starts_with("cuda_")) return true;
    if (names.contains("cuda") || has_prefix("CCCL_ _CCCL_ _LIBCUDACXX_ NV_IF_")) return true;
    if (device_header.starts_with("cooperative_groups"))
        return names.contains("cooperative_groups") || has_prefix("_CG_");
    return !device_header.starts_with("cuda/") &&
           (names.contains("cub") || names.contains("thrust") || has_prefix("CUB_ THRUST_"));
}

}  // namespace flagsweep
