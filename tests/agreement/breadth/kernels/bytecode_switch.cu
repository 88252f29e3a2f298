// A stack machine whose large switch sends every lane its own way.
__global__ void interpret(const unsigned char* programs, unsigned* out, int length) {
  unsigned t = threadIdx.x, stack[8] = {t, 1, 2, 3, 4, 5, 6, 7}, top = 0, value = t;
  for (int pc = 0; pc < length; ++pc) {
    switch (programs[t * length + pc] % 18) {
      case 0: stack[++top % 8] = value; break;
      case 1: value += stack[top-- % 8]; break;
      case 2: value *= 31; break;
      case 3: value ^= value >> 7; break;
      case 4: value = ~value; [[fallthrough]];
      case 5: value += 12345; break;
      case 6: value = __brev(value); break;
      case 7: pc += value & 1; break;
      case 8: value /= top % 8 + 1; break;
      case 9: value -= stack[value % 8]; break;
      case 10: case 11: value = value << 3 | value >> 29; break;
      case 12: value += __popc(value); continue;
      case 13: stack[value % 8] ^= pc; break;
      case 14: value = max(value, stack[0]); break;
      case 15: if (value % 7 == 0) { out[t] = pc; return; } break;
      default: value += pc;
    }
    value ^= t;
  }
  out[t] = value;
}
