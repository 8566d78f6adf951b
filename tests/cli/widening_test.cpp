// `promote` either gives the kernel's own result in f64, or refuses.
#include <fmt/format.h>

#include <random>

#include "support/product.hpp"

namespace flagsweep::test {
namespace {

using ::testing::HasSubstr;

class Widening : public OnBackend {
protected:
    /// The kernel takes `parameter`, given as `argument`, and stores `value`.
    void expect(bool is_faithful, const std::string& types, const std::string& parameter,
                const std::string& argument, const std::string& value) const {
        const Record row =
            sweep(fmt::format("{}\n__global__ void k({}float* y) {{ int i = threadIdx.x; y[i] = {}; }}",
                              types, parameter.empty() ? "" : parameter + ", ", value),
                  "variants = ['']\n[[kernel]]\nname = 'k'\nsource = 'k.cu'\ngrid = 1\nblock = 4\nreference "
                  "= { op = 'promote' }\n"
                  "args = [" +
                      argument + ", { name = 'y', type = 'f32', shape = 4, role = 'out' }]")
                .rows.at(0);
        SCOPED_TRACE(types + " " + parameter + " " + argument + ": " + row.at("message"));
        if (is_faithful) {
            EXPECT_LT(number(row, "rel_l2_err"), 1e-6);
        } else {
            EXPECT_EQ(row.at("rel_l2_err"), "");
            EXPECT_THAT(row.at("message"), HasSubstr("cannot promote to f64"));
        }
    }

    const std::string floats = "{ name = 'p', type = 'f32', shape = 256, init = 'uniform(1, 2)' }";
    const std::string words = "{ name = 'p', type = 'u32', shape = 256, init = '1065353216 + i' }";
};
ON_BOTH_BACKENDS(Widening);

TEST_P(Widening, ArraysOfStructs) {
    for (const char* types :
         {"struct P { float v, x; int cell, id; };", "struct P { int id; float x; };",
          "struct __align__(16) P { float v, x, z; int id; };", "struct P { float x; double d; };",
          "struct __align__(16) P { float v, x; };", "struct B { int id; }; struct P : B { float x; };",
          "struct I { short a[2]; }; typedef struct { float x; I in; } P;"})
        expect(false, types, "const P* p", floats, "p[i].x");
    expect(false, "struct P { float x; double d; };", "const P* p", words, "p[i].x");
    for (const char* types :
         {"struct __align__(16) P { float v, x, z; };",
          "class V { float a[2]; public: __device__ V(float) {} }; struct P : V { float2 u; float x, w; };",
          "template <class T> struct Q { T v, x; }; using P = Q<float>;",
          "#include <cuda/std/array>\nstruct P { cuda::std::array<float, 3> a; float x; };"})
        expect(true, types, "const P* p", floats, "p[i].x");
    expect(true, "struct P { union { struct { float v, x; }; float all[2]; }; };", "const P* __restrict__ p",
           floats, "p[i].x");
    expect(true, "struct P { int a, x; };", "const P* p", words, "p[i].x");
}

TEST_P(Widening, PointersInStructsAndSymbols) {
    const auto holding = [](const std::string& buffer) {
        return "{ name = 's', fields = [{ name = 'a', type = 'f32', value = 0.5 }, " + buffer + "] }";
    };
    expect(true, "struct S { float a; const float* p; };", "S s", holding(floats), "s.a * s.p[i]");
    expect(false, "struct S { float a; const float* p; };", "S s", holding(words), "s.a * s.p[i]");
    expect(false, "struct S { float a; const int* p; };", "S s", holding(floats), "s.a * s.p[i]");
    expect(false, "struct S { int a; const float* p; };", "S s", holding(floats), "s.a * s.p[i]");
    expect(false, "struct P { float x; int id; }; struct S { float a; P* p; };", "S s", holding(floats),
           "s.p[i].x");
    expect(true, "", "const void* p", floats, "((const float*)p)[i]");
    expect(false, "", "const void* p", words, "((const float*)p)[i]");
    const auto in_symbol = [](std::string buffer) { return buffer.insert(1, " symbol = 'p',"); };
    expect(true, "struct P { float x, v; }; __constant__ P p[128];", "", in_symbol(floats), "p[i].v");
    expect(false, "struct P { float x; int id; }; __constant__ P p[128];", "", in_symbol(floats), "p[i].id");
    expect(false, "__constant__ float p[256];", "", in_symbol(words), "p[i]");
}

TEST_P(Widening, ARandomStructIsWidenedOnlyIfItIsAllFloats) {
    std::mt19937 random(7);  // NOLINT: the same structs each time
    for (int round = 0; round < 6; ++round) {
        std::string types = "struct P { float x;";
        bool is_all_floats = true;
        for (unsigned field = random() % 3 + 1; field > 0; --field) {
            const std::string type =
                std::array{"float", "float3", "float", "int", "char", "double"}[random() % 6];
            is_all_floats &= type.starts_with("float");
            types += fmt::format(" {} f{}[{}];", type, field, random() % 3 + 1);
        }
        expect(is_all_floats, types + " };", "const P* p", floats, "p[i].x");
    }
}

}  // namespace
}  // namespace flagsweep::test
