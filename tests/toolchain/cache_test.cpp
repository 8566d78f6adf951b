#include <fstream>

#include "toolchain/cache/toolchain.hpp"
#include "toolchain/pooling.hpp"

namespace flagsweep::test {
namespace {

class Cache : public Pooling {
protected:
    /// In a run of its own. Whatever the answer, the module must be the plain path's.
    static bool is_hit(const CompileRequest& request, CacheUse use = CacheUse::read_and_write) {
        CompilePool pool(1, 60, use);
        EXPECT_EQ(whole(pool.compile(request, true).get()), whole(compile(request)));
        const CompileStatistics statistics = pool.statistics();
        EXPECT_EQ(statistics.processes_started, 1 - statistics.from_cache);
        return statistics.from_cache == 1;
    }

    /// Expects one miss and then a hit.
    static void expect_new(const CompileRequest& request) {
        EXPECT_FALSE(is_hit(request));
        EXPECT_TRUE(is_hit(request));
    }

    SourceSnapshot snapshot() const {
        return snapshot_source(files.path() / "k.cu", {}, {files.path() / "include"}, {});
    }

    const CompileRequest simple =
        request_for("__global__ void k(float* x) { *x = V; }", {"--define-macro=V=1"});
};

TEST_F(Cache, ServesAgainUnlessToldNotTo) {
    expect_new(simple);
    EXPECT_FALSE(is_hit(simple, CacheUse::refresh));
    EXPECT_EQ(whole(compile_cached(simple)), whole(compile(simple)));
    const ScopedVariable off("FLAGSWEEP_CACHE_MB", "0");
    EXPECT_FALSE(is_hit(simple));
}

TEST_F(Cache, KeepsWhatWasCompiledInProcess) {
    compile_cached(simple);
    EXPECT_TRUE(is_hit(simple));
}

TEST_F(Cache, TellsRequestsApart) {
    compile_cached(simple);
    std::vector<CompileRequest> others(5, simple);
    others[0].options.emplace_back("--ftz=true");
    others[1].defines = {{"V", "2"}};
    others[2].architecture = 80;
    others[3].line_info = true;
    others[4].promote = true;
    for (const auto& other : others) EXPECT_FALSE(is_hit(other));
}

TEST_F(Cache, IsKeyedOnWhatNvrtcReadsFromTheEnvironment) {
    const Digest usual = toolchain_digest();
    const ScopedVariable unrelated("FLAGSWEEP_UNRELATED", "1");
    EXPECT_EQ(toolchain_digest(), usual);
    const ScopedVariable flags("NVRTC_APPEND_FLAGS", "--use_fast_math");
    EXPECT_NE(toolchain_digest(), usual);
}

TEST_F(Cache, MendsDamagedEntries) {
    compile_cached(simple);
    for (const auto& item : std::filesystem::recursive_directory_iterator(caches.path()))
        if (item.is_regular_file()) std::ofstream(item.path()) << std::string(5000, 'x');
    expect_new(simple);
}

TEST_F(Cache, KeepsNothingThatDependsOnTheClock) {
    compile_cached(request_for("__global__ void k(char* x) { *x = __TIME__[7]; }"));
    EXPECT_TRUE(is_empty(caches.path()));
}

TEST_F(Cache, KeepsSignaturesAndJudgesEachLaunchAnew) {
    const Parameter buffer{"x", Parameter::Kind::pointer, ElementType::f32, std::vector<std::byte>(8)};
    CompilePool(1, 60).check_arguments(simple, {{.entry = "k", .parameters = {buffer}}}).get();
    CompilePool pool(1, 60);
    EXPECT_EQ(outcome_of([&] { pool.check_arguments(simple, {{.entry = "k"}}).get(); }),
              "launch_error: kernel 'k' takes 1 argument (float*), but the config gives 0 ()");
    EXPECT_EQ(pool.statistics().processes_started, 0);
}

TEST_F(Cache, SeesAHeaderThatADefineNames) {
    files.write("k.cu",
                "#define TEXT(x) #x\n#define PATH(x) TEXT(far/x.h)\n#include PATH(NAME)\n"
                "__global__ void k(float* x) { *x = V; }");
    files.write("far/b.h", "#define V 1");
    const CompileRequest unforeseen{.source = snapshot(), .defines = {{"NAME", "b"}}, .entries = {"k"}};
    expect_new(unforeseen);
    files.write("far/b.h", "#define V 2");
    expect_new(unforeseen);
    CompilePool pool(1, 60);
    pool.compile(unforeseen, false).get();
    EXPECT_THAT(pool.late_headers(),
                ::testing::ElementsAre(::testing::Key((files.path() / "far/b.h").string())));
}

TEST_F(Cache, SeesAHeaderThatAppears) {
    files.write("k.cu",
                "#if __has_include(\"v.h\")\n#define V 2\n#else\n#define V 1\n#endif\n"
                "__global__ void k(float* x) { *x = V; }");
    const CompileRequest request{.source = snapshot(), .entries = {"k"}};
    expect_new(request);
    files.write("include/v.h", "");
    expect_new(request);
    EXPECT_NE(snapshot().digest, request.source.digest);
}

TEST_F(Cache, SeesTheHeadersThatNvrtcReadsItself) {
    files.write("k.cu", "#include <cuComplex.h>\n__global__ void k(float* x) { *x = sizeof(cuComplex); }");
    const CompileRequest request{.source = snapshot(), .entries = {"k"}};
    expect_new(request);
    files.write("include/cuComplex.h", "#include \"detail/type.h\"");
    for (const char* type : {"typedef char cuComplex;", "typedef short cuComplex;"}) {
        files.write("include/detail/type.h", type);
        expect_new(request);
    }
}

}  // namespace
}  // namespace flagsweep::test
