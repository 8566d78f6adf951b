#include "cases/recording/sources.hpp"

#include "capture/log.hpp"
#include "support/product.hpp"
#include "toolchain/pooling.hpp"

namespace flagsweep::test {
namespace {

using ::testing::ElementsAre;
using ::testing::FieldsAre;
using ::testing::HasSubstr;
using ::testing::IsSupersetOf;

TEST(BuildLines, EachCudaFileGetsTheLinesOptions) {
    const ScratchFolder files;
    const auto first = files.write("a b.cu", "");
    const auto second = files.write("c.cu", "");
    const auto units = units_of_line(
        "ccache /opt/cuda/bin/nvcc -O3 --use_fast_math -DN=4 'a b.cu' c*.cu host.cpp -lcublas -o app",
        files.path());
    ASSERT_EQ(units.size(), 2);
    EXPECT_EQ(units[0].source, first);
    EXPECT_EQ(units[1].source, second);
    EXPECT_THAT(units[1].options, IsSupersetOf({"--use_fast_math", "--define-macro=N=4"}));
    EXPECT_THAT(input_error_of([&] { units_of_line("nvcc gone.cu", files.path()); }), HasSubstr("gone.cu"));
}

TEST(BuildLines, ADatabaseGivesItsNvccEntries) {
    const ScratchFolder files;
    const auto source = files.write("src/k.cu", "");
    files.write("build/includes.rsp", "-I\"../src\"");
    files.write("build/compile_commands.json",
                "\xEF\xBB\xBF"
                R"([
      {"directory": ".", "command": "c++ -c ../src/host.cpp"},
      {"directory": ".", "command": "nvcc -forward-unknown-to-host-compiler --options-file includes.rsp -x cu -c ../src/k.cu -o k.o"},
      {"directory": ".", "arguments": ["nvcc", "-DNAME=a b", "-c", "../src/k.cu"]}])");
    const auto units = units_of_database(files.path() / "build");
    ASSERT_EQ(units.size(), 2);
    EXPECT_EQ(units[0].source, source);
    EXPECT_THAT(units[0].options, IsSupersetOf({"--include-path=" + source.parent_path().string()}));
    EXPECT_THAT(units[1].options, IsSupersetOf({"--define-macro=NAME=a b"}));
}

TEST(BuildLines, ABadDatabaseIsNamedWithItsCause) {
    const ScratchFolder files;
    const auto error_of = [&](const std::string& text) {
        return input_error_of([&] { units_of_database(files.write("commands.json", text)); });
    };
    EXPECT_THAT(error_of("[\n{\"directory\": }]"), HasSubstr("commands.json:2"));
    EXPECT_THAT(error_of(R"([{"command": "nvcc k.cu"}])"), HasSubstr("needs a 'directory'"));
    EXPECT_THAT(error_of("[]"), HasSubstr("no entry compiles a CUDA file"));
}

TEST(KernelNames, AreAsTheUserWritesThem) {
    const std::string mangled = "_ZN4heat7add_rowIdLi3EEEv5PlateiPT_";
    EXPECT_EQ(capture::plain_name(mangled), "heat::add_row<double, 3>");
    EXPECT_EQ(capture::plain_name("_ZN12_GLOBAL__N_15relaxEPf"), "relax");
    EXPECT_EQ(capture::plain_name("__nv_static_24__305b0aef_7_main_cu_main__Z4stepPf"), "step");
    EXPECT_EQ(capture::plain_name("__nv_static_24__305b0aef_7_main_cu_main_rate"), "rate");
    for (const char* wanted : {"add_row", "heat::add_row", "add_row<double, 3>"})
        EXPECT_TRUE(capture::is_named(mangled, wanted)) << wanted;
    for (const char* other : {"row", "add", "add_row<float, 3>"})
        EXPECT_FALSE(capture::is_named(mangled, other)) << other;
}

TEST(ProgramSources, TypesComeFromTheSignature) {
    const Launch launch{.entry = "_Z11read_probesP5Probe5PlatePKf",
                        .parameters = {{.bytes = std::vector<std::byte>(8)},
                                       {.bytes = std::vector<std::byte>(16)},
                                       {.bytes = std::vector<std::byte>(8)}}};
    const ProgramSources sources({{project_path("tests/cases/record/src/main.cu")}}, {launch.entry}, 90);
    const auto kernel = sources.find(launch, {});
    ASSERT_TRUE(kernel.has_value()) << sources.sources().at(0).failure;
    const std::vector<Declared>& parameters = *kernel.value_or(KnownKernel{}).parameters;
    EXPECT_EQ(parameters.at(0).name, "probes");
    std::vector<std::tuple<std::string, std::size_t, ElementType>> members;
    for (const Member& member : parameters.at(0).type->members.front().pointee->members)
        members.emplace_back(member.path, member.at, member.type);
    EXPECT_THAT(members,
                ElementsAre(FieldsAre("weight", 0, ElementType::f32), FieldsAre("row", 4, ElementType::i16),
                            FieldsAre("column", 6, ElementType::i16), FieldsAre("gain", 8, ElementType::u64),
                            FieldsAre("seen", 16, ElementType::f64)));
    EXPECT_TRUE(parameters.at(2).type->members.front().is_const_pointee);

    const Launch unnamed{
        .entry = "_ZN35_GLOBAL__N__12345678_7_main_cu_main7diffuseE5PlateS0_f",
        .parameters = {launch.parameters[1], launch.parameters[1], {.bytes = std::vector<std::byte>(4)}}};
    EXPECT_EQ(sources.find(unnamed, {}).value_or(KnownKernel{}).entry, "diffuse");

    Launch other = launch;
    other.parameters.pop_back();
    EXPECT_FALSE(sources.find(other, {}).has_value());
}

TEST(ProgramSources, NarrowFloatsAreNotTakenForStructs) {
    const ScratchFolder files;
    const auto source = files.write("k.cu", R"(namespace c10 { struct BFloat16 { unsigned short x; }; }
        struct __nv_fp8_e4m3 { unsigned char x; };
        extern "C" __global__ void k(c10::BFloat16* a, __nv_fp8_e4m3* b) { a->x = b->x; })");
    const Launch launch{.entry = "k", .parameters = {2, {.bytes = std::vector<std::byte>(8)}}};
    const ProgramSources sources({{source}}, {launch.entry}, 90);
    const std::vector<Declared>& parameters = *sources.find(launch, {}).value().parameters;
    EXPECT_EQ(parameters.at(0).type->members.front().pointee->members.front().type, ElementType::bf16);
    EXPECT_EQ(parameters.at(1).type->members.front().pointee->members.front().type, ElementType::e4m3);
}

TEST(RecordCommand, AProgramWithNoKernelKeepsItsOutputAndStatus) {
    const ScratchFolder files;
    const Finished done =
        flagsweep({"record", "--out", files.path() / "out", "--", "sh", "-c", "echo --out; exit 7"});
    EXPECT_EQ(done.status, 7);
    EXPECT_EQ(done.out, "--out\n");
    EXPECT_THAT(done.err, HasSubstr("launched no kernel"));
    EXPECT_FALSE(exists(files.path() / "out"));
}

TEST(RecordCommand, RefusesBeforeItStartsTheProgram) {
    const ScratchFolder files;
    const auto refusal = [&](std::vector<std::string> options) {
        options.insert(options.begin(), {"record", "--out", files.path()});
        options.insert(options.end(), {"--", "touch", files.path() / "started"});
        const Finished done = flagsweep(options);
        EXPECT_EQ(done.status, 2) << done.err;
        EXPECT_FALSE(exists(files.path() / "started"));
        return done.err;
    };
    EXPECT_THAT(refusal({"--window", "5:2"}), HasSubstr("--window takes FIRST:LAST"));
    EXPECT_THAT(refusal({"--window", "1:9999"}), HasSubstr("at most 2000 launches"));
    EXPECT_THAT(refusal({"--nvcc", "nvcc a.o -o app"}), HasSubstr("not the one that links"));
    files.write("sweep.toml", "");
    EXPECT_THAT(refusal({}), HasSubstr("this recording is there already"));
}

}  // namespace
}  // namespace flagsweep::test
