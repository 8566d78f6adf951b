#include <rapidcheck.h>

#include <fstream>
#include <regex>
#include <thread>

#include "base/files.hpp"
#include "toolchain/architecture.hpp"
#include "toolchain/nvcc/installation.hpp"
#include "toolchain/options.hpp"
#include "toolchain/pooling.hpp"
#include "toolchain/ptx/given.hpp"
#include "toolchain/tools.hpp"
#include "toolchain/words.hpp"

namespace flagsweep::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

std::vector<std::string> options_of(const std::string& line, Compiler compiler = Compiler::nvrtc) {
    return translate_options(line, {}, compiler).options;
}

TEST(NvccOptions, EveryOneInTheHelpIsTakenInBothSpellings) {
    const ScratchFolder files;
    const std::map<std::string, std::string> values{
        {"gpu-architecture", "sm_90"}, {"generate-code", "arch=compute_90,code=sm_90"},
        {"ptxas-options", "-O2"},      {"dopt", "on"},
        {"Ofast-compile", "min"},      {"std", "c++17"},
        {"define-macro", "A"},         {"sanitize", "memcheck"},
        {"maxrregcount", "32"},        {"options-file", files.write("more", "-w")}};
    const std::regex heading(R"(--(\S+) +(\S.*?)? *\((-\S+)\) *)");
    int count = 0;
    for (const std::string& line : split_at(ToolFolder().run({find_nvcc(), "--help"}).log, "\n")) {
        std::smatch parts;
        if (!std::regex_match(line, parts, heading)) continue;
        ++count;
        std::string value = parts[2].str().starts_with("{true") ? "true" : "1";
        if (values.contains(parts[1])) value = values.at(parts[1]);
        if (!parts[2].matched && !is_one_of(parts[1].str(), "qpp-config dependency-output")) value = "";
        for (const Compiler compiler : {Compiler::nvrtc, Compiler::nvcc}) {
            // The last option shows that the right number of words was taken.
            const auto spelt_out = options_of("--" + parts[1].str() + " " + value + " -DLAST", compiler);
            EXPECT_THAT(spelt_out, testing::Contains("--define-macro=LAST")) << line;
            EXPECT_EQ(options_of(parts[3].str() + (value.empty() ? "" : "=") + value + " -DLAST", compiler),
                      spelt_out);
        }
    }
    EXPECT_GT(count, 100);
}

TEST(NvccOptions, AreReadAsBuildSystemsWriteThem) {
    const std::string line =
        "/opt/bin/nvcc -forward-unknown-to-host-compiler -DA,B=2 -isystem /late -I/early -O3 -funroll-loops "
        "\"--generate-code=arch=compute_80,code=[compute_80,sm_80]\" --keep-dir d -MD -MT k.o -x cu -c k.cu";
    EXPECT_THAT(options_of(line),
                ElementsAre("--define-macro=A", "--define-macro=B=2", "--include-path=/early",
                            "--generate-code=arch=compute_80,code=compute_80",
                            "--generate-code=arch=compute_80,code=sm_80", "--include-path=/late"));
    EXPECT_THAT(options_of(line, Compiler::nvcc),
                testing::IsSupersetOf({"--optimize=3", "--compiler-options=-funroll-loops"}));
    EXPECT_THAT(
        options_of(R"('-DT=Pair<int,4>' '-DW=a\,b' '-DS="a,b"')"),
        ElementsAre("--define-macro=T=Pair<int,4>", "--define-macro=W=a,b", "--define-macro=S=\"a,b\""));
    EXPECT_THAT(input_error_of([] { options_of("-ccbin 'a;b'", Compiler::nvcc); }), HasSubstr("to a shell"));
}

TEST(NvccOptions, ADefineSurvivesItsSpelling) {
    EXPECT_TRUE(rc::check([] {
        const auto value =
            *rc::gen::container<std::string>(rc::gen::elementOf(std::string("ab1,<>()= \"'$")));
        const std::string option = "--define-macro=X=" + value;
        RC_ASSERT(options_of(nvcc_spelling(option)) == std::vector{option});
    }));
}

TEST(Architectures, TheDriversChoiceIsCompiled) {
    const auto chosen = [](const std::string& line, int device) {
        return architecture_of({.options = options_of(line), .architecture = device});
    };
    const std::string several =
        "-gencode arch=compute_75,code=compute_75 -gencode arch=compute_80,code=sm_80 "
        "-gencode arch=compute_90a,code=sm_90a -gencode arch=compute_100,code=sm_100";
    EXPECT_EQ(chosen(several, 86), "sm_80");
    EXPECT_EQ(chosen(several, 90), "sm_90a");
    EXPECT_EQ(chosen(several, 120), "sm_75");
    EXPECT_EQ(machine_architecture("sm_80", 86), "sm_80");
    EXPECT_EQ(machine_architecture("sm_80", 90), "sm_90");
}

constexpr const char* fusable = R"(extern "C" __global__ void k(float* x) {
    __shared__ float s[512];
    s[threadIdx.x] = x[0];
    __syncthreads();
    x[0] = x[1] * x[2] - x[3] * s[4];
})";

TEST(Ptxas, IsSaidToFuseExactlyWhereItDoes) {
    const std::string ptx = compile(request_for(fusable)).ptx;
    for (const std::string line :
         {"", "-O0", "-O0,-O3", "-O3,--opt-level,0", "-g", "-O1", "--fmad=false,--fmad=true"}) {
        CompileRequest request{.options = options_of(line.empty() ? "" : "-Xptxas " + line)};
        const Module module = compile(assembly_request(ptx, request));
        request.options.emplace_back("--ptxas-options=--fmad=false");
        EXPECT_EQ(module.ptxas_fuses && module.ptxas_optimises,
                  compile(assembly_request(ptx, request)).code != module.code)
            << line;
    }
    CompileRequest debug = request_for(fusable, {"--device-debug"});
    debug.ptx_only = true;
    EXPECT_FALSE(compile(debug).ptxas_optimises);
}

TEST(Cubins, RelocatableCodeHasAllItsSharedMemory) {
    EXPECT_EQ(compile(request_for(fusable, {"--relocatable-device-code=true"})).resources.shared_bytes, 2048);
}

TEST(Cubins, AUsersThrustIsReset) {
    EXPECT_THAT(compile(request_for("namespace rocket { __device__ float thrust; }\n"
                                    "__global__ void k() { rocket::thrust += 1; }"))
                    .mutable_globals,
                ElementsAre("_ZN6rocket6thrustE"));
}

TEST(Sources, AFolderMayStartWithADash) {
    EXPECT_EQ(outcome_of({.source = snapshot_text("-d/k.cu", "__global__ void k() {}"), .line_info = true}),
              "ok");
}

class NvccPool : public Pooling {
protected:
    CompileRequest request_for_file(const std::string& text, const Paths& folders = {}) const {
        CompileRequest request{.source = snapshot_source(files.write("k.cu", text), {}, folders, {}),
                               .entries = {"k"}};
        choose_nvcc(request.source);
        return request;
    }
};

TEST_F(NvccPool, TheCacheSeesWhatOnlyNvccReads) {
    for (const char* folder : {"early", "late"}) create_directory(files.path() / folder);
    files.write("late/value.h", "#define VALUE 1");
    const ScopedVariable path("CPATH",
                              (files.path() / "early").string() + ":" + (files.path() / "late").string());
    const CompileRequest request = request_for_file(R"(#include <value.h>
        #if __has_include(<extra.h>)
        #define VALUE 9
        #endif
        namespace { __global__ void k(int* y) { *y = VALUE; } })");
    const auto build = [&](std::size_t from_cache) {
        CompilePool pool(1, 120);
        const Digest code = pool.compile(request, false).get().code;
        EXPECT_EQ(pool.statistics().from_cache, from_cache);
        return code;
    };
    const Digest first = build(0);
    EXPECT_EQ(build(1), first);
    files.write("late/value.h", "#define VALUE 2");
    EXPECT_NE(build(0), first);
    files.write("early/value.h", "#define VALUE 1");
    EXPECT_EQ(build(0), first);
    files.write("late/extra.h", "");
    EXPECT_NE(build(0), first);
    EXPECT_TRUE(is_empty(temporary.path()));
}

TEST_F(NvccPool, AnEditDuringTheRunReachesNoVariant) {
    const CompileRequest request = request_for_file("__global__ void k() {}");
    files.write("k.cu", "__global__ void k(int) {}");
    EXPECT_THAT(outcome_of(request), HasSubstr("k.cu: the file was changed during this run"));
}

TEST_F(NvccPool, ATimeoutEndsNvccsChildren) {
    CompileRequest request = request_for_file("__global__ void k() {}");
    const auto host = files.write("g++", "#!/bin/sh\necho $$ > \"$0.pid\"\nexec sleep 600\n");
    permissions(host, std::filesystem::perms::owner_all);
    request.options = {"--compiler-bindir=" + host.string()};
    {
        CompilePool pool(1, 3);
        EXPECT_THAT(outcome_of([&] { pool.compile(request, false).get(); }), HasSubstr("timeout"));
    }
    const std::string status =
        "/proc/" + split_at(read_file(host.string() + ".pid"), "\n").at(0) + "/cmdline";
    const auto is_running = [&] { return std::ifstream(status).get() != EOF; };
    for (int wait = 0; wait < 100 && is_running(); ++wait)
        std::this_thread::sleep_for(std::chrono::milliseconds(50));
    EXPECT_FALSE(is_running());
    EXPECT_TRUE(is_empty(temporary.path()));
}

}  // namespace
}  // namespace flagsweep::test
