#include <dlfcn.h>

/// libxlsxwriter has no setting for the level of compression, and zlib's default takes a third of a large
/// workbook's time. This stands in front of zlib's function of the same name and asks for its quickest level.
/// Nothing else in the process compresses.
extern "C" int deflateInit2_(void* stream, int /*level*/, int method, int window_bits, int memory_level,
                             int strategy, const char* version, int stream_size) {
    constexpr int quickest_level = 1;
    constexpr int version_error = -6;
    static const auto zlib_function =
        reinterpret_cast<decltype(&deflateInit2_)>(dlsym(RTLD_NEXT, "deflateInit2_"));
    if (zlib_function == nullptr) return version_error;
    return zlib_function(stream, quickest_level, method, window_bits, memory_level, strategy, version,
                         stream_size);
}
