// What PTX leaves to the machine, and rare integer instructions. One block of 32 threads; `in` holds 96
// words, and each result takes a row of 32 words in `out` (at most 128 rows). Nothing here needs a flag.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

typedef unsigned long long u64;

#define RESULT(value) (out[32 * row++ + lane] = (value))
#define PTX(text)                                                     \
    {                                                                 \
        unsigned d;                                                   \
        asm volatile(text : "=r"(d) : "r"(a), "r"(b), "r"(c), "r"(lane)); \
        RESULT(d);                                                    \
    }

extern "C" __global__ void probe(const u64* in, u64* out) {
    __shared__ unsigned cell;
    __shared__ float sum;
    const unsigned lane = threadIdx.x, a = in[lane], b = in[32 + lane], c = in[64 + lane];
    int row = 0;

    // Rows 0 to 3: the carry flag between additions and subtractions.
    PTX("{ .reg .u32 t; sub.cc.u32 t, %1, %2; addc.u32 %0, 0, 0; }");
    PTX("{ .reg .u32 t; add.cc.u32 t, %1, %2; subc.u32 %0, 0, 0; }");
    PTX("{ .reg .u32 t; sub.cc.u32 t, %1, %2; subc.cc.u32 t, %2, %3; subc.u32 %0, %3, %1; }");
    PTX("{ .reg .u32 t; mad.lo.cc.u32 t, %1, %2, %3; madc.hi.s32 %0, %1, %2, %3; }");

    // Rows 4 to 9: which lane goes first, or wins.
    cell = lane;
    __syncwarp();
    RESULT(*(volatile unsigned*)&cell);
    __syncwarp();
    RESULT(atomicExch(&cell, lane + 100));
    RESULT(0);
    __syncwarp();
    out[32 * (row - 1)] = lane + 1;
    RESULT(0);
    __syncwarp();
    RESULT(atomicExch(&out[32 * (row - 2)], 0ull) != 0);
    RESULT(__float_as_uint(atomicAdd((float*)&out[32 * (row - 2)], 1.0f / (lane + 3))));

    // Rows 10 to 14: atomics on NaNs and subnormals.
    RESULT(lane % 2 ? 0x7ff0000000000005 : 3);
    atomicAdd((double*)&out[32 * (row - 1) + lane], __longlong_as_double(lane % 4 < 2 ? 0xfff0000000000009 : 1));
    RESULT(lane % 2 ? 0x7f800005 : 0x00800001);
    atomicAdd((float*)&out[32 * (row - 1) + lane], __uint_as_float(lane % 4 < 2 ? 0x80800000 : 7));
    RESULT(a);
    atomicAdd((__half2*)&out[32 * (row - 1) + lane], *(const __half2*)&b);
    RESULT(a);
    atomicAdd((__nv_bfloat162*)&out[32 * (row - 1) + lane], *(const __nv_bfloat162*)&b);
    sum = 0;
    __syncwarp();
    RESULT(__float_as_uint(atomicAdd(&sum, 1.0f / (lane + 3))));

    // From row 15: one instruction each.
    PTX("prmt.b32.f4e %0, %1, %2, %3;");
    PTX("prmt.b32.b4e %0, %1, %2, %3;");
    PTX("prmt.b32.rc8 %0, %1, %2, %3;");
    PTX("prmt.b32.ecl %0, %1, %2, %3;");
    PTX("prmt.b32.ecr %0, %1, %2, %3;");
    PTX("prmt.b32.rc16 %0, %1, %2, %3;");
    PTX("dp4a.s32.u32 %0, %1, %2, %3;");
    PTX("dp2a.hi.u32.s32 %0, %1, %2, %3;");
    PTX("lop3.b32 %0, %1, %2, %3, 0x6b;");
    PTX("fns.b32 %0, %1, %4, 3;");
    PTX("fns.b32 %0, %1, %4, -2;");
    PTX("bfi.b32 %0, %1, %2, %4, 9;");
    PTX("bmsk.wrap.b32 %0, %1, %2;");
    PTX("szext.wrap.s32 %0, %1, %2;");
    PTX("mad24.hi.u32 %0, %1, %2, %3;");
    PTX("max.relu.s16x2 %0, %1, %2;");
    PTX("cvt.pack.sat.s16.s32 %0, %4, %2;");
    PTX("cvt.pack.sat.u8.s32.b32 %0, %1, %4, %3;");
    PTX("{ .reg .f32 x; mov.b32 x, %1; cvt.rn.tf32.f32 %0, x; }");
    PTX("{ .reg .b16 t; cvt.rn.satfinite.e4m3x2.f16x2 t, %1; cvt.u32.u16 %0, t; }");
    PTX("{ .reg .b16 t; cvt.rn.satfinite.relu.e5m2x2.f16x2 t, %1; cvt.u32.u16 %0, t; }");
    PTX("{ .reg .b16 t; cvt.u16.u32 t, %1; cvt.rn.f16x2.e4m3x2 %0, t; }");
    PTX("{ .reg .b16 t; cvt.u16.u32 t, %1; cvt.rn.f16x2.e5m2x2 %0, t; }");
    PTX("{ .reg .pred p; .reg .f32 x; shl.b32 %0, %4, 20; mov.b32 x, %0; testp.normal.f32 p, x; selp.u32 %0, 1, 0, p; }");
    PTX("set.ltu.u32.f16x2 %0, %1, %2;");
    PTX("vabsdiff4.u32.u32.u32 %0, %1, %2, %3;");
    PTX("vabsdiff4.u32.u32.u32.add %0, %1, %2, %3;");
    PTX("vadd4.s32.s32.s32.sat %0, %1, %2, %3;");
    PTX("vsub2.u32.u32.u32.sat %0, %1, %2, %3;");
    PTX("vavrg4.s32.s32.s32 %0, %1, %2, %3;");
    PTX("vmin2.s32.s32.s32.add %0, %1, %2, %3;");
    PTX("vset4.s32.s32.lt %0, %1, %2, %3;");

    // The last three rows: shuffles from lanes outside the mask, and from lanes that have exited.
    RESULT(lane < 16 ? __shfl_down_sync(0xffff, a, 8) : 0);
    RESULT(0);
    RESULT(0);
    if (lane >= 20) return;
    out[32 * (row - 2) + lane] = __shfl_down_sync(~0u, a, 8);
    out[32 * (row - 1) + lane] = __ballot_sync(~0u, 1);
}
