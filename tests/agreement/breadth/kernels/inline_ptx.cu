// Inline PTX: bit fields, three-input logic, carries, clamped shifts, special registers and a local loop.
__global__ void assembly(const unsigned* x, const unsigned* y, unsigned* out) {
  unsigned t = threadIdx.x, a = x[t], b = y[t];
  out += 14 * t;
  asm("bfe.s32 %0, %1, %2, %3;" : "=r"(out[0]) : "r"(a), "r"(t % 40), "r"(t % 11));
  asm("bfi.b32 %0, %1, %2, %3, 9;" : "=r"(out[1]) : "r"(a), "r"(b), "r"(t % 36));
  asm("lop3.b32 %0, %1, %2, %3, 0xE8;" : "=r"(out[2]) : "r"(a), "r"(b), "r"(t * 0x01010101));
  asm("add.cc.u32 %0, %2, %3; addc.u32 %1, %4, 0;" : "=&r"(out[3]), "=r"(out[4]) : "r"(a), "r"(b), "r"(t));
  asm("shr.s32 %0, %1, %2;" : "=r"(out[5]) : "r"(a), "r"(t));
  asm("shl.b32 %0, %1, %2;" : "=r"(out[6]) : "r"(a), "r"(t));
  asm("prmt.b32 %0, %1, %2, %3;" : "=r"(out[7]) : "r"(a), "r"(b), "r"(a ^ b));
  asm("bfind.s32 %0, %1;" : "=r"(out[8]) : "r"(a));
  asm("add.sat.s32 %0, %1, %2;" : "=r"(out[9]) : "r"(a), "r"(b));
  asm("mov.u32 %0, %%laneid;" : "=r"(out[10]));
  asm("mov.u32 %0, %%lanemask_lt;" : "=r"(out[11]));
  asm("{ .reg .b16 low, high; mov.b32 {low, high}, %1; mov.b32 %0, {high, low}; }" : "=r"(out[12]) : "r"(a));
  unsigned rounds = 0;
  asm("{ .reg .pred more;\n"
      "again: add.u32 %0, %0, 1; shr.u32 %1, %1, 3; setp.ne.u32 more, %1, 0; @more bra again; }"
      : "+r"(rounds), "+r"(b));
  out[13] = rounds;
}
