// Copies from global to shared memory that pass through no register, and that the
// thread does not wait for. They need compute capability 8.0.
#pragma once

[[maybe_unused]] constexpr int THREADS = 256;

// Where `inside` is false, nothing is read and zeros are written.
template <int FLOATS>
__device__ void copy_async(float* to, const float* from, bool inside) {
  unsigned address = __cvta_generic_to_shared(to), bytes = inside ? 4 * FLOATS : 0;
  if constexpr (FLOATS == 4)
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;"
                 :: "r"(address), "l"(from), "r"(bytes) : "memory");
  else
    asm volatile("cp.async.ca.shared.global [%0], [%1], 4, %2;"
                 :: "r"(address), "l"(from), "r"(bytes) : "memory");
}

__device__ inline void close_group() { asm volatile("cp.async.commit_group;"); }

template <int STILL_PENDING>
__device__ void wait_for_groups() {
  asm volatile("cp.async.wait_group %0;" :: "n"(STILL_PENDING) : "memory");
}

template <int FLOATS, int COLS, int TEAM, int ROWS, int PITCH>
__device__ void copy_rows(float (&tile)[ROWS][PITCH], const float* matrix, int rows,
                          int cols, int first_row, int first_col) {
  constexpr int ACROSS = COLS / FLOATS, DOWN = TEAM / ACROSS;
  int row = threadIdx.x % TEAM / ACROSS, col = threadIdx.x % ACROSS * FLOATS;
  int rows_left = first_col + col < cols ? rows - first_row - row : 0;
  const float* from = matrix + (size_t)(first_row + row) * cols + first_col + col;
#pragma unroll
  for (int r = 0; r < ROWS; r += DOWN, from += DOWN * (size_t)cols)
    copy_async<FLOATS>(&tile[row + r][col], from, r < rows_left);
}

// Rows of 785 floats go a float at a time. That is four times the instructions, but they
// run while the tensor cores are busy. TEAM threads share the work.
template <int COLS, int TEAM = THREADS, int ROWS, int PITCH>
__device__ void copy_tile(float (&tile)[ROWS][PITCH], const float* matrix, int rows,
                          int cols, int first_row, int first_col) {
  if (cols % 4 == 0) copy_rows<4, COLS, TEAM>(tile, matrix, rows, cols, first_row, first_col);
  else copy_rows<1, COLS, TEAM>(tile, matrix, rows, cols, first_row, first_col);
}
