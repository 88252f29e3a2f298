// The part of cuBLAS that course files take for their reference. The session computes it with NumPy.
#pragma once
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_runtime.h>
#include <library_types.h>

#include "workbench_call.h"

enum cublasStatus_t {
  CUBLAS_STATUS_SUCCESS = 0,
  CUBLAS_STATUS_NOT_INITIALIZED = 1,
  CUBLAS_STATUS_ALLOC_FAILED = 3,
  CUBLAS_STATUS_INVALID_VALUE = 7,
  CUBLAS_STATUS_ARCH_MISMATCH = 8,
  CUBLAS_STATUS_MAPPING_ERROR = 11,
  CUBLAS_STATUS_EXECUTION_FAILED = 13,
  CUBLAS_STATUS_INTERNAL_ERROR = 14,
  CUBLAS_STATUS_NOT_SUPPORTED = 15,
  CUBLAS_STATUS_LICENSE_ERROR = 16
};
enum cublasOperation_t { CUBLAS_OP_N, CUBLAS_OP_T, CUBLAS_OP_C };
enum cublasPointerMode_t { CUBLAS_POINTER_MODE_HOST, CUBLAS_POINTER_MODE_DEVICE };
enum cublasMath_t { CUBLAS_DEFAULT_MATH, CUBLAS_TENSOR_OP_MATH, CUBLAS_PEDANTIC_MATH, CUBLAS_TF32_TENSOR_OP_MATH };
enum cublasGemmAlgo_t {
  CUBLAS_GEMM_DFALT = -1,
  CUBLAS_GEMM_DEFAULT = -1,
  CUBLAS_GEMM_DFALT_TENSOR_OP = 99,
  CUBLAS_GEMM_DEFAULT_TENSOR_OP = 99
};
enum cublasComputeType_t {
  CUBLAS_COMPUTE_16F = 64,
  CUBLAS_COMPUTE_32F = 68,
  CUBLAS_COMPUTE_32F_PEDANTIC,
  CUBLAS_COMPUTE_64F,
  CUBLAS_COMPUTE_32I = 72,
  CUBLAS_COMPUTE_32F_FAST_16F = 74,
  CUBLAS_COMPUTE_32F_FAST_16BF,
  CUBLAS_COMPUTE_32F_FAST_TF32 = 77
};
struct cublasContext {
  cudaStream_t stream;
};
typedef cublasContext* cublasHandle_t;

namespace __wb {
inline cublasStatus_t blas(const char* name, Values values) {
  int error = call(name, values);
  return !error ? CUBLAS_STATUS_SUCCESS : error == 1 ? CUBLAS_STATUS_INVALID_VALUE : CUBLAS_STATUS_EXECUTION_FAILED;
}
}  // namespace __wb

inline cublasStatus_t cublasCreate(cublasHandle_t* handle) {
  return *handle = new cublasContext{}, CUBLAS_STATUS_SUCCESS;
}
inline cublasStatus_t cublasDestroy(cublasHandle_t handle) { return delete handle, CUBLAS_STATUS_SUCCESS; }
inline cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t stream) {
  return handle->stream = stream, CUBLAS_STATUS_SUCCESS;
}
inline cublasStatus_t cublasSetMathMode(cublasHandle_t, cublasMath_t) { return CUBLAS_STATUS_SUCCESS; }
// A scalar is read from wherever its address lies.
inline cublasStatus_t cublasSetPointerMode(cublasHandle_t, cublasPointerMode_t) { return CUBLAS_STATUS_SUCCESS; }
inline const char* cublasGetStatusName(cublasStatus_t status) {
  if (status == CUBLAS_STATUS_SUCCESS) return "CUBLAS_STATUS_SUCCESS";
  return status == CUBLAS_STATUS_INVALID_VALUE ? "CUBLAS_STATUS_INVALID_VALUE" : "CUBLAS_STATUS_EXECUTION_FAILED";
}
inline const char* cublasGetStatusString(cublasStatus_t status) { return cublasGetStatusName(status); }

#define __WB_TRANSFERS(verb, kind)                                                                                    \
  inline cublasStatus_t cublas##verb##Matrix(int rows, int cols, int size, const void* from, int from_rows, void* to, \
                                             int to_rows) {                                                           \
    long bytes = size;                                                                                                \
    return __wb::blas("copies.copy_rows", {to, to_rows * bytes, from, from_rows * bytes, rows * bytes, cols, kind});  \
  }                                                                                                                   \
  inline cublasStatus_t cublas##verb##Vector(int n, int size, const void* from, int step, void* to, int to_step) {    \
    return cublas##verb##Matrix(1, n, size, from, step, to, to_step);                                                 \
  }
__WB_TRANSFERS(Set, cudaMemcpyHostToDevice)
__WB_TRANSFERS(Get, cudaMemcpyDeviceToHost)

inline cublasStatus_t cublasGemmStridedBatchedEx(cublasHandle_t handle, cublasOperation_t on_a, cublasOperation_t on_b,
                                                 int m, int n, int k, const void* alpha, const void* a, int a_type,
                                                 int lda, long long a_step, const void* b, int b_type, int ldb,
                                                 long long b_step, const void* beta, void* c, int c_type, int ldc,
                                                 long long c_step, int batches, int arithmetic, cublasGemmAlgo_t) {
  return __wb::blas("blas.gemm", {handle->stream, m, n, k, batches, arithmetic, alpha, beta,
                                  __wb::list({a, a_type, lda, a_step, on_a}),
                                  __wb::list({b, b_type, ldb, b_step, on_b}), __wb::list({c, c_type, ldc, c_step, 0})});
}
inline cublasStatus_t cublasGemmEx(cublasHandle_t handle, cublasOperation_t on_a, cublasOperation_t on_b, int m, int n,
                                   int k, const void* alpha, const void* a, int a_type, int lda, const void* b,
                                   int b_type, int ldb, const void* beta, void* c, int c_type, int ldc, int arithmetic,
                                   cublasGemmAlgo_t how) {
  return cublasGemmStridedBatchedEx(handle, on_a, on_b, m, n, k, alpha, a, a_type, lda, 0, b, b_type, ldb, 0, beta, c,
                                    c_type, ldc, 0, 1, arithmetic, how);
}

#define __WB_PRODUCTS(X, T, type)                                                                                     \
  inline cublasStatus_t cublas##X##gemmStridedBatched(                                                                \
      cublasHandle_t handle, cublasOperation_t on_a, cublasOperation_t on_b, int m, int n, int k, const T* alpha,     \
      const T* a, int lda, long long a_step, const T* b, int ldb, long long b_step, const T* beta, T* c, int ldc,     \
      long long c_step, int batches) {                                                                                \
    return cublasGemmStridedBatchedEx(handle, on_a, on_b, m, n, k, alpha, a, type, lda, a_step, b, type, ldb, b_step, \
                                      beta, c, type, ldc, c_step, batches, type, CUBLAS_GEMM_DEFAULT);                \
  }                                                                                                                   \
  inline cublasStatus_t cublas##X##gemm(cublasHandle_t handle, cublasOperation_t on_a, cublasOperation_t on_b, int m, \
                                        int n, int k, const T* alpha, const T* a, int lda, const T* b, int ldb,       \
                                        const T* beta, T* c, int ldc) {                                               \
    return cublas##X##gemmStridedBatched(handle, on_a, on_b, m, n, k, alpha, a, lda, 0, b, ldb, 0, beta, c, ldc, 0,   \
                                         1);                                                                          \
  }
__WB_PRODUCTS(S, float, CUDA_R_32F)
__WB_PRODUCTS(D, double, CUDA_R_64F)
__WB_PRODUCTS(H, __half, CUDA_R_16F)

#define __WB_VECTORS(X, lower, T, type)                                                                               \
  inline cublasStatus_t cublas##X##gemv(cublasHandle_t handle, cublasOperation_t on_a, int m, int n, const T* alpha,  \
                                        const T* a, int lda, const T* x, int x_step, const T* beta, T* y,             \
                                        int y_step) {                                                                 \
    return __wb::blas("blas.gemv", {handle->stream, type, on_a, m, n, alpha, a, lda, x, x_step, beta, y, y_step});    \
  }                                                                                                                   \
  inline cublasStatus_t cublas##X##geam(cublasHandle_t handle, cublasOperation_t on_a, cublasOperation_t on_b, int m, \
                                        int n, const T* alpha, const T* a, int lda, const T* beta, const T* b,        \
                                        int ldb, T* c, int ldc) {                                                     \
    return __wb::blas("blas.geam", {handle->stream, m, n, alpha, beta, __wb::list({a, type, lda, 0, on_a}),           \
                                    __wb::list({b, type, ldb, 0, on_b}), __wb::list({c, type, ldc, 0, 0})});          \
  }                                                                                                                   \
  inline cublasStatus_t cublas##X##axpy(cublasHandle_t handle, int n, const T* alpha, const T* x, int x_step, T* y,   \
                                        int y_step) {                                                                 \
    return __wb::blas("blas.axpy", {handle->stream, type, n, alpha, x, x_step, y, y_step});                           \
  }                                                                                                                   \
  inline cublasStatus_t cublas##X##scal(cublasHandle_t handle, int n, const T* alpha, T* x, int step) {               \
    return __wb::blas("blas.scal", {handle->stream, type, n, alpha, x, step});                                        \
  }                                                                                                                   \
  inline cublasStatus_t cublas##X##dot(cublasHandle_t handle, int n, const T* x, int x_step, const T* y, int y_step,  \
                                       T* result) {                                                                   \
    return __wb::blas("blas.dot", {handle->stream, type, n, x, x_step, y, y_step, result});                           \
  }                                                                                                                   \
  inline cublasStatus_t cublas##X##copy(cublasHandle_t handle, int n, const T* x, int x_step, T* y, int y_step) {     \
    return __wb::blas("blas.copy", {handle->stream, type, n, x, x_step, y, y_step});                                  \
  }                                                                                                                   \
  inline cublasStatus_t cublas##X##asum(cublasHandle_t handle, int n, const T* x, int step, T* result) {              \
    return __wb::blas("blas.asum", {handle->stream, type, n, x, step, result});                                       \
  }                                                                                                                   \
  inline cublasStatus_t cublasI##lower##amax(cublasHandle_t handle, int n, const T* x, int step, int* result) {       \
    return __wb::blas("blas.extreme", {handle->stream, type, n, x, step, result, 1});                                 \
  }                                                                                                                   \
  inline cublasStatus_t cublasI##lower##amin(cublasHandle_t handle, int n, const T* x, int step, int* result) {       \
    return __wb::blas("blas.extreme", {handle->stream, type, n, x, step, result, -1});                                \
  }                                                                                                                   \
  inline cublasStatus_t cublas##X##nrm2(cublasHandle_t handle, int n, const T* x, int step, T* result) {              \
    return __wb::blas("blas.nrm2", {handle->stream, type, n, x, step, result});                                       \
  }
__WB_VECTORS(S, s, float, CUDA_R_32F)
__WB_VECTORS(D, d, double, CUDA_R_64F)
