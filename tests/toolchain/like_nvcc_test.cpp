// Where NVRTC by itself would differ from nvcc. Each expected value is what nvcc 13.0 gives.
#include "toolchain/building.hpp"

namespace flagsweep {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

TEST(LikeNvcc, PredefinedMacros) {
    const std::string source = R"(
#if defined __USE_FAST_MATH__ || defined __CUDA_FTZ || defined __CUDA_PREC_DIV || __CUDA_PREC_SQRT || defined __CUDACC_RTC__
#error defined by NVRTC alone
#endif
#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ || __SIZEOF_POINTER__ != 8 || !defined __NVCC__ || !defined __FLT_EVAL_METHOD__
#error defined by nvcc alone
#endif
__global__ void k() {})";
    EXPECT_EQ(test::outcome_of(test::request_for(source)), "ok");
    EXPECT_EQ(test::outcome_of(test::request_for(source, {"--use_fast_math"})), "ok");
    EXPECT_THAT(test::outcome_of(test::request_for(source, {"--define-macro=__USE_FAST_MATH__"})),
                HasSubstr("by NVRTC alone"));
}

TEST(LikeNvcc, AToolkitMacroCanBeUndefined) {
    const std::string source = "#include <cuda_fp16.h>\n__global__ void k(__half* x) { x[0] = x[1] + x[2]; }";
    const std::string define = "--define-macro=__CUDA_NO_HALF_OPERATORS__";
    const Digest plain = test::code_of(source);
    EXPECT_EQ(test::code_of(source, {define, "--undefine-macro=__CUDA_NO_HALF_OPERATORS__"}), plain);
    EXPECT_EQ(test::code_of("#undef __CUDA_NO_HALF_OPERATORS__\n" + source, {define}), plain);
}

TEST(LikeNvcc, UnusedDeclaratorsOfHostTypesAreLeftOut) {
    for (const std::string declaration :
         {"typedef Real &(Domain::* Member)(int);", "typedef Real (::Domain::*Member)(int) const;",
          "typedef Real Domain::*Member;", "typedef Real (Box<Domain>::*Member)();",
          "typedef Real (Function)(Domain&);", "Real& (Domain::* const members[])(int) = {&Domain::x};"})
        EXPECT_EQ(test::outcome_of(test::request_for(
                      "#include <vector>\ntypedef double Real;\ntemplate <class> struct Box {};\n"
                      "struct Domain { Real& x(int i) { return xs[i]; }\nstd::vector<Real> xs; };\n" +
                      declaration + "\n__global__ void k(Real* x) { *x *= 2; }")),
                  "ok")
            << declaration;
}

TEST(LikeNvcc, AHeaderThatIsLeftOutIsNamed) {
    const test::ScratchFolder files;
    files.write("tuning.h", "");
    const auto source = files.write(
        "k.cu", "#include \"Tuning.h\"\n#include \"absent.h\"\n#include \"stdio.h\"\n__global__ void k() {}");
    EXPECT_THAT(compile({.source = snapshot_source(source, {}, {}, {}), .entries = {"k"}}).notes,
                ElementsAre(AllOf(HasSubstr("k.cu:1: 'Tuning.h'"),
                                  HasSubstr("tuning.h' differs only in letter case")),
                            AllOf(HasSubstr("k.cu:2: 'absent.h'"), HasSubstr("compiler = \"nvcc\""))));
}

}  // namespace
}  // namespace flagsweep
