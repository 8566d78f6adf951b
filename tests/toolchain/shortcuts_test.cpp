#include <sys/wait.h>

#include <csignal>
#include <fstream>
#include <regex>

#include "base/files.hpp"
#include "cases/toml/config/config.hpp"
#include "cases/toml/plan/plan.hpp"
#include "toolchain/compiler_process.hpp"
#include "toolchain/options.hpp"
#include "toolchain/pooling.hpp"
#include "toolchain/shortcuts/precompiled.hpp"
#include "toolchain/shortcuts/reach.hpp"
#include "toolchain/shortcuts/scratch.hpp"
#include "toolchain/words.hpp"

namespace flagsweep::test {
namespace {

class Shortcut : public Pooling {
protected:
    /// With no shortcut, and in a new process where this one's earlier compilations could show.
    static Module plain_module(const CompileRequest& request) {
        Module module = compile(request);
        if (!may_depend_on_earlier_compilations(request.options, module.ptx)) return module;
        return CompilerProcess().run_job({CompileTask::module, request, Shortcuts::none}, 600).module;
    }

    /// Compares the pool's modules with those of the plain path, byte for byte.
    static CompileStatistics expect_plain_results(const std::vector<CompileRequest>& requests) {
        CompilePool pool(2, 600, CacheUse::refresh);
        std::vector<std::shared_future<Module>> jobs;
        jobs.reserve(requests.size());
        for (const auto& request : requests) jobs.push_back(pool.compile(request, true));
        for (std::size_t i = 0; i < jobs.size(); ++i) {
            Digest plain;
            Digest pooled;
            const std::string which = join(requests[i].entries, " ") + " " + join(requests[i].options, " ");
            const std::string outcome = outcome_of([&] { plain = whole(plain_module(requests[i])); });
            EXPECT_EQ(outcome_of([&] { pooled = whole(jobs[i].get()); }), outcome) << which;
            EXPECT_TRUE(outcome == "ok" || requests[i].promote) << which << ": " << outcome;
            EXPECT_EQ(pooled, plain) << which;
        }
        return pool.statistics();
    }

    /// Every second one has --fmad=false, which bears on no shortcut but the last.
    static std::vector<CompileRequest> under_flags_but_fmad(const CompileRequest& request) {
        auto requests = under_all_flags(request);
        std::erase_if(requests, [](const CompileRequest& one) {
            return is_one_of("--fmad=false", join(one.options, " "));
        });
        return requests;
    }

    static CompileRequest computing(const std::string& expression, const std::string& head = "") {
        return request_for(head + "\n__global__ void k(float* x, int n) { x[0] = " + expression + "; }");
    }

    /// The first case of each kernel of each config in a folder.
    static std::vector<CompileRequest> kernels_in(const std::string& folder) {
        std::vector<CompileRequest> requests;
        const std::filesystem::directory_iterator listing(project_path(folder));
        for (const auto& file : std::set<std::filesystem::path>(begin(listing), end(listing))) {
            if (file.extension() != ".toml") continue;
            const Sources* last = nullptr;
            for (const Case& planned : make_plan(load_config(file)).cases) {
                if (std::exchange(last, planned.kernel.get()) == planned.kernel.get() || last->files.empty())
                    continue;
                const auto options = split_math_flags(last->variants.front().options).others;
                for (const ModuleSpec& module : planned.modules)
                    requests.push_back({last->files[module.file], module.defines, options, module.entries});
            }
        }
        return requests;
    }
};

TEST_F(Shortcut, EachDistinctProgramIsAssembledOnce) {
    // Two by two: --fmad and --ftz.
    EXPECT_EQ(expect_plain_results(under_all_flags(computing("x[1] * x[2] + x[3]"))).compiled, 4);
    // Fast math changes only a division that is approximate already.
    EXPECT_EQ(expect_plain_results(under_flags_but_fmad(computing("x[1] / sqrtf(x[2])"))).compiled, 12);
}

TEST_F(Shortcut, FlagsAreNotMergedWhereTheyActOutOfSight) {
    const auto with_each_flag = [](const CompileRequest& request) {
        std::vector<CompileRequest> requests(4, request);
        requests[1].options = {"--prec-div=false"};
        requests[2].options = {"--prec-sqrt=false"};
        requests[3].options = {"--use_fast_math", "--ftz=false"};
        return requests;
    };
    std::vector<CompileRequest> requests;
    for (const CompileRequest& request :
         {computing("x[1] / 3.0f"), computing("sqrtf(2.0f)"), computing("acosf(x[1])"),
          computing("apply(sqrtf, x[1])",
                    "__device__ float apply(float (*f)(float), float a) { return f(a); }"),
          computing("__CUDA_PREC_DIV + 2 * __CUDA_PREC_SQRT"),
          computing("V", "#if __CUDA_PREC_SQRT\n#define V 1\n#else\n#define V 2\n#endif"),
          computing("cuCabsf(make_cuComplex(x[1], x[2]))", "#include <cuComplex.h>"),
          computing("__CUDA_PREC_DIV", "#include <cuComplex.h>")})
        for (const auto& variant : with_each_flag(request)) requests.push_back(variant);
    expect_plain_results(requests);
}

TEST_F(Shortcut, MinimalModeHidesNothing) {
    expect_plain_results(
        {computing("V", "#ifdef cudaEventDefault\n#define V 1\n#else\n#define V 2\n#endif"),
         computing("V", "#ifdef __CUDACC_RTC_MINIMAL__\n#define V 1\n#else\n#define V 2\n#endif"),
         computing("sizeof(Image)", "struct Image { int width; cudaTextureObject_t texture; };"),
         computing("tex1Dfetch<float>(n, 0)")});
}

TEST_F(Shortcut, TheListedFunctionsNeitherDivideNorTakeRoots) {
    std::string calls = "x[1]";
    for (const auto& name : split_at(functions_free_of_division, " ")) {
        const std::string rest = name == "sincos"                        ? ", @ + 2, @ + 3)"
                                 : name == "fma"                         ? ", @[2], @[3])"
                                 : is_one_of(name, "copysign fmax fmin") ? ", @[2])"
                                                                         : ")";
        const std::string call = join({name == "sincos" ? "; " : "; @[n++] = ", name, "%(@[1]", rest}, "");
        calls += replace_all(replace_all(call, "@", "x"), "%", "f");
        calls += replace_all(replace_all(call, "@", "((double*)x)"), "%", "");
    }
    const auto ptx_under = [&](std::vector<std::string> options, const std::string& precise) {
        CompileRequest request = computing(calls);
        request.ptx_only = true;
        request.options = std::move(options);
        request.options.insert(request.options.end(), {"--prec-div=" + precise, "--prec-sqrt=" + precise});
        return digest_of(compile(request).ptx);
    };
    for (const auto& options : std::vector<std::vector<std::string>>{
             {}, {"--ftz=true"}, {"--use_fast_math"}, {"--use_fast_math", "--ftz=false"}})
        EXPECT_EQ(ptx_under(options, "true"), ptx_under(options, "false")) << join(options, " ");
}

TEST_F(Shortcut, EveryOtherFunctionOfTheToolkitCountsAsDividing) {
    const auto header = nvrtc_info().include_dir / "crt/math_functions.h";
    if (!exists(header)) GTEST_SKIP() << "the toolkit has no " << header;
    const std::regex declaration(R"(^extern [^(]*\b(?:float|double) +(?:\w+ +)?([a-z]\w*?)(f?) ?\()");
    int count = 0;
    for (const auto& line : split_at(read_file(header), "\n")) {
        std::smatch parts;
        if (!line.starts_with("extern") || !std::regex_search(line, parts, declaration)) continue;
        if (is_one_of(parts.str(1), functions_free_of_division) || is_one_of(parts.str(1), "abs min max"))
            continue;
        const FlagReach reach = reach_in_source(tokenize(parts.str(1) + parts.str(2)));
        EXPECT_TRUE(reach.division && reach.square_root) << line;
        ++count;
    }
    EXPECT_GT(count, 100);
}

TEST_F(Shortcut, BundledKernelsGiveThePlainResults) {
    // All of them, under all flags, take minutes.
    const bool exhaustive = std::getenv("FLAGSWEEP_EXHAUSTIVE") != nullptr;
    std::vector<CompileRequest> requests;
    std::size_t number = 0;
    for (const char* folder : {"configs", "tests/cases/exact"}) {
        for (CompileRequest kernel : kernels_in(folder)) {
            kernel.line_info = ++number % 2 == 0;
            const auto variants = under_all_flags(kernel);
            if (exhaustive) {
                requests.insert(requests.end(), variants.begin(), variants.end());
                requests.emplace_back(kernel).promote = true;
            } else if (number % 13 == 0) {
                for (const std::size_t flips : {0, 6, 16}) requests.push_back(variants[number % 32 ^ flips]);
            }
        }
    }
    EXPECT_GT(expect_plain_results(requests).merged, 0);
}

const std::string dividing_header = R"(
    __device__ inline float ratio(float a, float b) { return a / b + expf(a) + 1 / sqrtf(b); }
    template <class T> __device__ T scaled(T a) { return a /= T(3); }
    __device__ inline float both(float a, float b) { return scaled(ratio(a, b)); })";

TEST_F(Shortcut, OnePrecompiledHeaderServesAllFlags) {
    files.write("cuda_fp_own.h", dividing_header);
    CompileRequest request = computing("both(x[1], x[2]) / x[3]", "#include <cuda_fp_own.h>");
    request.options = {"--include-path=" + files.path().string()};
    request.line_info = true;
    expect_plain_results(under_flags_but_fmad(request));
    EXPECT_TRUE(is_empty(temporary.path()));
}

TEST_F(Shortcut, APrecompiledHeaderIsUsedUntilItsTextChanges) {
    if (!set_precompiling_heap(std::size_t{1} << 30)) GTEST_SKIP() << "this NVRTC cannot precompile";
    const auto runs = [&](std::vector<std::string> options, bool may_precompile) {
        options.insert(options.end(),
                       {"--gpu-architecture=compute_90", "--include-path=" + files.path().string()});
        const std::string head = "#include <own.h>\n";
        const NvrtcJob job{"k.cu",
                           head + "__global__ void k(float* x) { *x = both(x[1], x[2]); }",
                           options,
                           {},
                           head.size()};
        return run_with_precompiled_headers(job, scan_outside_headers({{"own.h"}}, {files.path()}),
                                            may_precompile)
            .has_value();
    };
    files.write("own.h", dividing_header);
    EXPECT_FALSE(runs({}, false));
    // A file that NVRTC passes over is dropped, so each of these shows that the one before used it.
    for (const auto& request : under_flags_but_fmad({})) EXPECT_TRUE(runs(request.options, true));
    EXPECT_TRUE(runs({}, false));
    files.write("own.h", dividing_header + "// edited");
    EXPECT_FALSE(runs({}, false));
    files.write("own.h", dividing_header + "\n#if __CUDA_FTZ\n#endif");
    EXPECT_FALSE(runs({}, true));
}

TEST_F(Shortcut, ScratchIsRemovedOnceItsProcessIsGone) {
    if (const pid_t child = fork(); child == 0) {
        nameless_file([](const std::filesystem::path& path) {
            std::ofstream(path) << "half";
            raise(SIGKILL);
        });
        _exit(0);
    } else {
        waitpid(child, nullptr, 0);
    }
    EXPECT_FALSE(is_empty(temporary.path()));
    EXPECT_TRUE(nameless_file([](const std::filesystem::path& path) {
        std::ofstream(path) << "in use";
        remove_abandoned_scratch();
    }));
    EXPECT_TRUE(is_empty(temporary.path()));
}

TEST_F(Shortcut, CubGivesThePlainResults) {
    if (std::getenv("FLAGSWEEP_EXHAUSTIVE") == nullptr) GTEST_SKIP() << "takes half a minute";
    const auto all = under_all_flags(request_for(R"(#include <cub/cub.cuh>
        __global__ void k(float* x) {
            __shared__ cub::BlockReduce<float, 64>::TempStorage storage;
            *x = cub::BlockReduce<float, 64>(storage).Sum(expf(x[threadIdx.x]) / sqrtf(x[1]) * x[2] + x[3]);
        })"));
    expect_plain_results({all[0], all[1], all[6], all[16], all[18], all[30]});
}

}  // namespace
}  // namespace flagsweep::test
