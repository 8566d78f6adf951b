#include "projects.hpp"

namespace flagsweep::test {
namespace {

constexpr const char* separate = "mul.f32 %f2, %f1, %f1; add.f32 %f3, %f2, 0fCB800000;";
constexpr const char* fused = "fma.rn.f32 %f3, %f1, %f1, 0fCB800000;";
constexpr const char* rounded = "mul.rn.f32 %f2, %f1, %f1; add.rn.f32 %f3, %f2, 0fCB800000;";

class GivenPtx : public OnBackend {
protected:
    /// y = a * a - 2^24
    void write(const std::string& file, const std::string& arithmetic, const std::string& name = "k") const {
        files.write(file, ".version 8.0\n.target sm_80\n.address_size 64\n.visible .entry " + name + R"((
            .param .f32 a, .param .u64 .ptr .global .align 4 y) {
            .reg .f32 %f<4>; .reg .b64 %rd<2>;
            ld.param.f32 %f1, [a]; ld.param.u64 %rd1, [y];
            )" + arithmetic + "\nst.global.f32 [%rd1], %f3; ret; }\n");
    }

    SweepRun run(const std::string& keys, const std::string& scalar = "f32",
                 const std::string& buffer = "f32") const {
        return {files.write("k.toml", "[[kernel]]\nname = \"k\"\n" + keys + R"(
            grid = 1
            block = 1
            args = [{ name = "a", type = ")" +
                                          scalar + R"(", value = 4097 },
                    { name = "y", type = ")" +
                                          buffer + R"(", shape = 1, role = "out" }])"),
                GetParam()};
    }
};
ON_BOTH_BACKENDS(GivenPtx);

TEST_P(GivenPtx, FmadVariesOnlyWherePtxasDecidesIt) {
    write("k.ptx", separate);
    const SweepRun open = run(R"(source = "k.ptx")");
    expect_all_ok(open);
    EXPECT_EQ(open.rows.size(), 2);
    EXPECT_NE(result_of(open, "default"), result_of(open, "fmad=false"));
    for (const char* settled : {fused, rounded}) {
        write("k.ptx", settled);
        EXPECT_EQ(run(R"(source = "k.ptx")").rows.size(), 1);
    }
}

TEST_P(GivenPtx, AFlagThatCannotVaryIsNeverNoChange) {
    write("k.ptx", fused);
    const SweepRun asked = run(R"(source = "k.ptx"
        variants = ["", "-maxrregcount=32", "-Xptxas -O1", "-fmad=false", "-ftz=true", "-use_fast_math", "-DX", "-G"])");
    ASSERT_EQ(asked.rows.size(), 8) << asked.finished.err;
    for (std::size_t i = 0; i < asked.rows.size(); ++i)
        EXPECT_EQ(asked.rows[i].at("status"), i < 3 ? "ok" : "unsupported") << asked.rows[i].at("variant");
    EXPECT_THAT(asked.rows[3].at("message"), HasSubstr("each fma in the PTX stays"));
    EXPECT_THAT(
        [&] { run("source = \"k.ptx\"\ndefines = { N = [1, 2] }"); },
        testing::ThrowsMessage<std::exception>(HasSubstr("k.toml:4:13: error: a define cannot change PTX")));
}

TEST_P(GivenPtx, ATableGivesEachVariantItsFile) {
    write("a.ptx", fused);
    write("b.ptx", rounded);
    const std::string source = R"(source = { "--fmad false" = "b.ptx", "" = "a.ptx" })";
    const SweepRun keys = run(source);
    expect_all_ok(keys);
    ASSERT_EQ(keys.rows.size(), 2);
    EXPECT_EQ(keys.rows[0].at("variant"), "default");
    EXPECT_NE(result_of(keys, "default"), result_of(keys, "fmad=false"));
    const SweepRun more = run(source + "\nvariants = [\"-fmad=false -maxrregcount=32\", \"-ftz=true\"]");
    EXPECT_EQ(more.rows.at(0).at("result_id"), result_of(keys, "fmad=false"));
    EXPECT_EQ(more.rows.at(1).at("status"), "unsupported");
}

TEST_P(GivenPtx, MistakesAreNamed) {
    const auto message = [&](const std::string& scalar, const std::string& buffer) {
        return run(R"(source = "k.ptx")", scalar, buffer).rows.at(0).at("message");
    };
    write("k.ptx", fused);
    EXPECT_EQ(message("i32", "f32"), "argument 1 ('a') is a scalar i32, but kernel 'k' takes '.f32'");
    write("k.ptx", fused, "_ZN3dsp1kEfPf");
    EXPECT_EQ(message("f32", "f64"), "argument 2 ('y') is a buffer of f64, but kernel 'k' takes 'float*'");
    write("k.ptx", fused, "other");
    EXPECT_THAT(message("f32", "f32"), HasSubstr("no kernel named 'k'; the file has other"));
    write("k.ptx", "bogus.f32 %f3, %f1;");
    EXPECT_THAT(message("f32", "f32"), HasSubstr("k.ptx:8: "));
}

}  // namespace
}  // namespace flagsweep::test
