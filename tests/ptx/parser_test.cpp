#include "ptx/parser.hpp"

#include <random>

#include "ptx/inspect.hpp"
#include "support/support.hpp"

namespace flagsweep::ptx {
namespace {

using testing::ElementsAre;

constexpr std::string_view sample = R"(.version 9.0
.target sm_90
.address_size 64
.extern .func (.param .b32 result) vprintf(.param .b64 format, .param .b64 values);
.global .align 4 .u32 g = 258;
.global .align 8 .u64 pointers[2] = {3, generic(g)+4};
.global .align 1 .u8 packed[9] = {1, 0XFF(generic(g)), 0xFF00(generic(g))};
.extern .shared .align 16 .b8 dynamic[];
.visible .entry k(.param .u64 .ptr .align 1 p, .param .align 8 .b8 s[24]) .maxntid 256, 1, 1
{
    .reg .pred %p<2>;
    .reg .f32 %f<3>;
    .reg .b64 %rd<2>;
    .loc 1 13 40
    .loc 2 10 1, function_name $L__info_string0, inlined_at 1 13 40
    .loc 2 4 38, function_name $L__info_string1, inlined_at 2 10 1
    @!%p1 ld.global.L2::128B.v2.f32 {%f1, _}, [%rd1+-8];  // a comment
    {.reg.f32 %f1; /* hides the outer one */
     bra again; again: add.f32 %f1, %f2, -1.5; }
again:
    shfl.sync.bfly.b32 %f2|%p0, %f1, 0x1fU, %tid.x, -1;
}
.file 1 "/home/caf\303\251/k.cu"
.file 2 "inner.cuh"
.section .debug_str { $L__info_string0: .b8 95,0 }
)";

std::string parse_error_of(std::string_view text) {
    try {
        parse(text);
    } catch (const ParseError& error) {
        return error.what();
    }
    return "no error";
}

TEST(Parser, ReadsInstructionsAndResolvesScopes) {
    const Module module = parse(sample);
    const Function& kernel = *module.find_function("k");
    std::vector<std::string> lines;
    lines.reserve(kernel.body.size());
    for (const Instruction& instruction : kernel.body) lines.push_back(to_string(kernel, instruction));
    EXPECT_THAT(lines, ElementsAre("@!%p1 ld.global.L2::128B.v2.f32 {%f1, _}, [%rd1+-8]", "bra again#1",
                                   "again#1:", "add.f32 %f1, %f2, 0dBFF8000000000000",
                                   "again:", "shfl.sync.bfly.b32 %f2|%p0, %f1, 31, %tid.x, -1"));
    EXPECT_THAT(registers_read(kernel.body[0]), ElementsAre(1, 6));
    EXPECT_THAT(registers_written(kernel.body[0]), ElementsAre(3));
    EXPECT_THAT(registers_written(kernel.body[3]), ElementsAre(7));
    EXPECT_THAT(registers_read(kernel.body[5]), ElementsAre(3));
    EXPECT_EQ(literal_bits(kernel.body[3].operands[2], Type::f32), 0xbfc00000U);
}

TEST(Parser, ReadsDeclarations) {
    const Module module = parse(sample);
    EXPECT_EQ(module.target, "sm_90");
    EXPECT_FALSE(module.find_function("vprintf")->is_defined);
    EXPECT_THAT(module.variables[0].initial,
                ElementsAre(std::byte{2}, std::byte{1}, std::byte{0}, std::byte{0}));
    const Relocation& pointer = module.variables[1].relocations.at(0);
    EXPECT_EQ(std::tie(pointer.offset, pointer.symbol, pointer.addend, pointer.generic),
              std::tuple(8, "g", 4, true));
    EXPECT_EQ(module.variables[2].relocations.at(1).first_byte, 1U);
    EXPECT_TRUE(module.variables[3].is_extern);
    const Function& kernel = *module.find_function("k");
    EXPECT_EQ(kernel.parameters[0].alignment, 8U);
    EXPECT_EQ(kernel.parameters[1].bytes, 24U);
    EXPECT_THAT(kernel.directives.at("maxntid"), ElementsAre(256, 1, 1));
}

TEST(Parser, FollowsInlining) {
    const Module module = parse(sample);
    const int location = module.find_function("k")->body[0].location;
    std::vector<std::string> stack;
    for (const SourcePosition& position : inline_stack(module, location))
        stack.push_back(to_string(position));
    EXPECT_THAT(stack, ElementsAre("inner.cuh:4:38", "inner.cuh:10:1", "/home/café/k.cu:13:40"));
    EXPECT_EQ(describe_location(module, location), "inner.cuh:4, inlined at k.cu:13");
}

TEST(Parser, NamesTheLineOfAnError) {
    EXPECT_EQ(parse_error_of(".entry k()\n{\n ret }"), "PTX line 3: expected a number, found '}'");
    EXPECT_EQ(parse_error_of(".global .u8 a[1] = {1, 2};"), "PTX line 1: too many values for 'a'");
    EXPECT_EQ(parse_error_of(".entry k() {"), "PTX line 1: expected a name, found the end");
}

TEST(Parser, ParsesOrRefusesDamagedText) {
    std::mt19937 random(1);
    for (int trial = 0; trial < 3000; ++trial) {
        std::string text(sample);
        for (int edit = 0; edit < 3; ++edit) text[random() % text.size()] = sample[random() % sample.size()];
        if (trial % 4 == 0) text.resize(random() % text.size());
        const std::string error = parse_error_of(text);
        EXPECT_TRUE(error == "no error" || error.starts_with("PTX line ")) << text;
    }
}

}  // namespace
}  // namespace flagsweep::ptx
