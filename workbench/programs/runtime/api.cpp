// The CUDA runtime and cuRAND's host calls, each passed on to a method of the session. A name that is not here is
// reported as unsupported.
#include <cuda_runtime_api.h>
#include <curand.h>
#include <string.h>

#include <map>
#include <mutex>
#include <vector>

#include "client.h"

using namespace __wb;

#define SERVE(name, parameters, method, ...) \
  extern "C" cudaError_t name parameters { return cudaError_t(call(method, {__VA_ARGS__})); }
// Hints, which change no result.
#define ACCEPT(name, parameters) \
  extern "C" cudaError_t name parameters { return cudaSuccess; }
#define DEFINE(result, name, parameters) extern "C" result name parameters

namespace {

struct Launch {
  Dimensions grid, block;
  size_t shared;
  void* stream;
  int site;
};

struct Kernel {
  int module = -1;
  const char* name = "";
  std::vector<size_t> sizes;
};

thread_local std::vector<Launch> configured;
thread_local Kernel* asked;

// A kernel's twin on the host names itself when it is called. Asked, it does no more, and reads no argument.
Kernel identified(const void* twin) {
  Kernel kernel;
  asked = &kernel;
  if (twin) ((void (*)())twin)();
  asked = nullptr;
  return kernel;
}

Value named(const Kernel& kernel) { return list({kernel.module, text(kernel.name + (*kernel.name == '*'))}); }
Value named(const void* twin) { return named(identified(twin)); }
template <class Three> Value three(Three sizes) { return list({sizes.x, sizes.y, sizes.z}); }
Value three(cudaExtent sizes) { return list({sizes.width, sizes.height, sizes.depth}); }
Value format(cudaChannelFormatDesc each) { return list({each.f, each.x, each.y, each.z, each.w}); }
Value box(cudaArray_t array, cudaPos at, cudaPitchedPtr rows) {
  return list({array, three(at), rows.ptr, rows.pitch, rows.ysize});
}

Value arguments_of(const Kernel& kernel, void** pointers) {
  std::vector<Value> values;
  for (size_t size : kernel.sizes) values.push_back(bytes(*pointers++, size));
  return list(values.data(), values.size());
}

cudaError_t launch_by_address(const void* twin, dim3 grid, dim3 block, void** values, size_t shared, void* stream,
                              bool together) {
  Kernel kernel = identified(twin);
  return cudaError_t(call("launch_twin", {named(kernel), three(grid), three(block), shared, stream,
                                          arguments_of(kernel, values), together}));
}

Value resource(const cudaResourceDesc* of) {
  auto& rows = of->res.pitch2D;
  if (of->resType == cudaResourceTypePitch2D)
    return list({of->resType, rows.devPtr, format(rows.desc), rows.width, rows.height, rows.pitchInBytes});
  if (of->resType != cudaResourceTypeLinear) return list({of->resType, of->res.array.array});
  return list({of->resType, of->res.linear.devPtr, format(of->res.linear.desc), of->res.linear.sizeInBytes});
}

// These texts must last for as long as the program.
const char* lasting(const char* method, cudaError_t error) {
  static std::mutex guard;
  static auto& texts = *new std::map<std::pair<const char*, int>, std::string>;
  std::lock_guard<std::mutex> lock(guard);
  std::string& known = texts[{method, error}];
  char fetched[128] = {};
  if (known.empty()) call(method, {out(&fetched), error}), known = fetched;
  return known.c_str();
}

}  // namespace

void __wb::configure_launch(int site, Dimensions grid, Dimensions block, size_t shared, void* stream) {
  configured.push_back({grid, block, shared, stream, site});
}

void __wb::launch_kernel(int module, const char* name, const Bytes* arguments, int count) {
  Kernel kernel = {module, name, {}};
  std::vector<void*> pointers;
  for (int i = 0; i < count; ++i)
    kernel.sizes.push_back(arguments[i].size), pointers.push_back((void*)arguments[i].start);
  if (asked) return void(*asked = kernel);
  if (configured.empty()) return void(call("call_twin", {named(kernel)}));
  Launch launch = configured.back();
  configured.pop_back();
  at(launch.site);
  call("launch_twin", {named(kernel), three(launch.grid), three(launch.block), launch.shared, launch.stream,
                       arguments_of(kernel, pointers.data()), false});
}

// Errors
SERVE(cudaGetLastError, (), "last_error", true)
SERVE(cudaPeekAtLastError, (), "last_error", false)
DEFINE(const char*, cudaGetErrorName, (cudaError_t error)) { return lasting("error_name", error); }
DEFINE(const char*, cudaGetErrorString, (cudaError_t error)) { return lasting("error_string", error); }

// The device
SERVE(cudaGetDeviceCount, (int* count), "device.count", out(count))
SERVE(cudaGetDevice, (int* device), "device.current", out(device))
SERVE(cudaSetDevice, (int device), "device.choose", device)
SERVE(cudaDeviceGetAttribute, (int* value, cudaDeviceAttr which, int device), "device.attribute", out(value), which,
      device)
SERVE(cudaMemGetInfo, (size_t* free, size_t* total), "device.memory", out(free), out(total))
SERVE(cudaDeviceGetLimit, (size_t* value, cudaLimit which), "device.limit", out(value), which)
SERVE(cudaDeviceSetLimit, (cudaLimit which, size_t value), "device.set_limit", which, value)
SERVE(cudaDeviceSynchronize, (), "streams.synchronize_device")
SERVE(cudaDeviceReset, (), "reset")
DEFINE(cudaError_t, cudaDriverGetVersion, (int* version)) { return *version = CUDART_VERSION, cudaSuccess; }
DEFINE(cudaError_t, cudaRuntimeGetVersion, (int* version)) { return *version = CUDART_VERSION, cudaSuccess; }
DEFINE(cudaError_t, cudaDeviceCanAccessPeer, (int* can, int, int)) { return *can = 0, cudaSuccess; }
DEFINE(cudaError_t, cudaDeviceGetSharedMemConfig, (cudaSharedMemConfig * banks)) {
  return *banks = cudaSharedMemBankSizeFourByte, cudaSuccess;
}
ACCEPT(cudaSetDeviceFlags, (unsigned))
ACCEPT(cudaDeviceSetCacheConfig, (cudaFuncCache))
ACCEPT(cudaDeviceSetSharedMemConfig, (cudaSharedMemConfig))

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* card, int device) {
  *card = {};
  int error = call("device.describe", {out(&card->name), out(&card->totalGlobalMem), device});
#define READ(field, attribute) \
  error = error ? error : call("device.attribute", {out(&card->field), cudaDevAttr##attribute, device});
#include "properties.inc"
  return cudaError_t(error);
}

// Memory
SERVE(cudaMalloc, (void** memory, size_t size), "memory.allocate", out(memory), size)
SERVE(cudaMallocAsync, (void** memory, size_t size, cudaStream_t), "memory.allocate", out(memory), size)
SERVE(cudaMallocManaged, (void** memory, size_t size, unsigned), "memory.allocate_managed", out(memory), size)
SERVE(cudaMallocHost, (void** memory, size_t size), "memory.allocate_pinned", out(memory), size)
SERVE(cudaHostAlloc, (void** memory, size_t size, unsigned), "memory.allocate_pinned", out(memory), size)
SERVE(cudaMallocPitch, (void** memory, size_t* pitch, size_t width, size_t height), "memory.allocate_rows", out(memory),
      out(pitch), width, height)
DEFINE(cudaError_t, cudaMalloc3D, (cudaPitchedPtr * rows, cudaExtent sizes)) {
  rows->xsize = sizes.width, rows->ysize = sizes.height;
  return cudaMallocPitch(&rows->ptr, &rows->pitch, sizes.width, sizes.height * sizes.depth);
}
SERVE(cudaFree, (void* memory), "memory.free", memory)
SERVE(cudaFreeAsync, (void* memory, cudaStream_t), "memory.free", memory, false)
SERVE(cudaFreeHost, (void* memory), "memory.free_pinned", memory)
SERVE(cudaHostRegister, (void* memory, size_t size, unsigned), "memory.register", memory, size)
SERVE(cudaHostUnregister, (void* memory), "memory.unregister", memory)
SERVE(cudaHostGetDevicePointer, (void** result, void* memory, unsigned), "memory.device_pointer", out(result), memory)
SERVE(cudaPointerGetAttributes, (cudaPointerAttributes * about, const void* memory), "memory.describe",
      out(&about->type), out(&about->device), out(&about->devicePointer), out(&about->hostPointer), memory)
SERVE(cudaGetSymbolAddress, (void** address, const void* twin), "modules.symbol_address", out(address), twin)
SERVE(cudaGetSymbolSize, (size_t* size, const void* twin), "modules.symbol_size", out(size), twin)
#if CUDART_VERSION >= 13000
ACCEPT(cudaMemPrefetchAsync, (const void*, size_t, cudaMemLocation, unsigned, cudaStream_t))
ACCEPT(cudaMemAdvise, (const void*, size_t, cudaMemoryAdvise, cudaMemLocation))
#endif
ACCEPT(cudaStreamAttachMemAsync, (cudaStream_t, void*, size_t, unsigned))

// Copies and fills. With no stream they are synchronous.
SERVE(cudaMemcpy, (void* to, const void* from, size_t size, cudaMemcpyKind kind), "copies.copy", to, from, size, kind)
SERVE(cudaMemcpyAsync, (void* to, const void* from, size_t size, cudaMemcpyKind kind, cudaStream_t stream),
      "copies.copy", to, from, size, kind, stream)
SERVE(cudaMemcpy2D,
      (void* to, size_t to_pitch, const void* from, size_t pitch, size_t width, size_t height, cudaMemcpyKind kind),
      "copies.copy_rows", to, to_pitch, from, pitch, width, height, kind)
SERVE(cudaMemcpy2DAsync,
      (void* to, size_t to_pitch, const void* from, size_t pitch, size_t width, size_t height, cudaMemcpyKind kind,
       cudaStream_t stream),
      "copies.copy_rows", to, to_pitch, from, pitch, width, height, kind, stream)
SERVE(cudaMemcpy3D, (const cudaMemcpy3DParms* of), "arrays.copy_box", box(of->dstArray, of->dstPos, of->dstPtr),
      box(of->srcArray, of->srcPos, of->srcPtr), three(of->extent), of->kind)
SERVE(cudaMemcpy3DAsync, (const cudaMemcpy3DParms* of, cudaStream_t stream), "arrays.copy_box",
      box(of->dstArray, of->dstPos, of->dstPtr), box(of->srcArray, of->srcPos, of->srcPtr), three(of->extent), of->kind,
      stream)
SERVE(cudaMemcpyToSymbol, (const void* twin, const void* from, size_t size, size_t offset, cudaMemcpyKind kind),
      "modules.copy_to_symbol", twin, from, size, offset, kind)
SERVE(cudaMemcpyToSymbolAsync,
      (const void* twin, const void* from, size_t size, size_t offset, cudaMemcpyKind kind, cudaStream_t stream),
      "modules.copy_to_symbol", twin, from, size, offset, kind, stream)
SERVE(cudaMemcpyFromSymbol, (void* to, const void* twin, size_t size, size_t offset, cudaMemcpyKind kind),
      "modules.copy_from_symbol", to, twin, size, offset, kind)
SERVE(cudaMemcpyFromSymbolAsync,
      (void* to, const void* twin, size_t size, size_t offset, cudaMemcpyKind kind, cudaStream_t stream),
      "modules.copy_from_symbol", to, twin, size, offset, kind, stream)
SERVE(cudaMemset, (void* memory, int value, size_t size), "copies.fill", memory, value, size)
SERVE(cudaMemsetAsync, (void* memory, int value, size_t size, cudaStream_t stream), "copies.fill", memory, value, size,
      stream)
SERVE(cudaMemset2D, (void* memory, size_t pitch, int value, size_t width, size_t height), "copies.fill_rows", memory,
      pitch, value, width, height)
SERVE(cudaMemset2DAsync, (void* memory, size_t pitch, int value, size_t width, size_t height, cudaStream_t stream),
      "copies.fill_rows", memory, pitch, value, width, height, stream)
SERVE(cudaMemset3D, (cudaPitchedPtr rows, int value, cudaExtent sizes), "arrays.fill_box", box(nullptr, {}, rows),
      value, three(sizes))
SERVE(cudaMemset3DAsync, (cudaPitchedPtr rows, int value, cudaExtent sizes, cudaStream_t stream), "arrays.fill_box",
      box(nullptr, {}, rows), value, three(sizes), stream)

// Arrays, textures and surfaces
DEFINE(cudaChannelFormatDesc, cudaCreateChannelDesc, (int x, int y, int z, int w, cudaChannelFormatKind kind)) {
  return {x, y, z, w, kind};
}
SERVE(cudaMallocArray,
      (cudaArray_t * array, const cudaChannelFormatDesc* texel, size_t width, size_t height, unsigned flags),
      "arrays.allocate", out(array), format(*texel), list({width, height, 0}), flags)
SERVE(cudaMalloc3DArray, (cudaArray_t * array, const cudaChannelFormatDesc* texel, cudaExtent sizes, unsigned flags),
      "arrays.allocate", out(array), format(*texel), three(sizes), flags)
SERVE(cudaFreeArray, (cudaArray_t array), "memory.free", array)
SERVE(cudaMemcpyToArray, (cudaArray_t array, size_t x, size_t y, const void* from, size_t size, cudaMemcpyKind kind),
      "arrays.copy_in", array, x, y, from, size, size, 1, kind)
SERVE(cudaMemcpyFromArray, (void* to, cudaArray_const_t array, size_t x, size_t y, size_t size, cudaMemcpyKind kind),
      "arrays.copy_out", array, x, y, to, size, size, 1, kind)
SERVE(cudaMemcpy2DToArray,
      (cudaArray_t array, size_t x, size_t y, const void* from, size_t pitch, size_t width, size_t height,
       cudaMemcpyKind kind),
      "arrays.copy_in", array, x, y, from, pitch, width, height, kind)
SERVE(cudaMemcpy2DToArrayAsync,
      (cudaArray_t array, size_t x, size_t y, const void* from, size_t pitch, size_t width, size_t height,
       cudaMemcpyKind kind, cudaStream_t stream),
      "arrays.copy_in", array, x, y, from, pitch, width, height, kind, stream)
SERVE(cudaMemcpy2DFromArray,
      (void* to, size_t pitch, cudaArray_const_t array, size_t x, size_t y, size_t width, size_t height,
       cudaMemcpyKind kind),
      "arrays.copy_out", array, x, y, to, pitch, width, height, kind)
SERVE(cudaCreateTextureObject,
      (cudaTextureObject_t * texture, const cudaResourceDesc* of, const cudaTextureDesc* how,
       const cudaResourceViewDesc*),
      "arrays.create_texture", out(texture), resource(of),
      list({how->addressMode[0], how->addressMode[1], how->addressMode[2]}), how->filterMode, how->normalizedCoords,
      how->readMode, list({how->borderColor[0], how->borderColor[1], how->borderColor[2], how->borderColor[3]}))
SERVE(cudaCreateSurfaceObject, (cudaSurfaceObject_t * surface, const cudaResourceDesc* of), "arrays.create_surface",
      out(surface), resource(of))
ACCEPT(cudaDestroyTextureObject, (cudaTextureObject_t))
ACCEPT(cudaDestroySurfaceObject, (cudaSurfaceObject_t))

// Tensor maps. Their one call is the driver's, which a program either links to or asks the runtime for.
DEFINE(int, cuTensorMapEncodeTiled,
       (void* map, int type, unsigned rank, void* start, const uint64_t* sizes, const uint64_t* pitches,
        const uint32_t* box, const uint32_t* steps, int interleave, int swizzle, int promotion, int fill)) {
  unsigned axes = rank <= 5 ? rank : 0;
  auto each = [](auto* numbers, unsigned count) {
    std::vector<Value> values(numbers, numbers + count);
    return list(values.data(), count);
  };
  return call("arrays.encode_tensor_map",
              {map, start, type, swizzle,
               list({each(sizes, axes), each(pitches, axes ? axes - 1 : 0), each(box, axes), each(steps, axes)}),
               interleave, promotion, fill});
}
DEFINE(cudaError_t, cudaGetDriverEntryPointByVersion,
       (const char* name, void** function, unsigned, unsigned long long, cudaDriverEntryPointQueryResult* status)) {
  *function = strcmp(name, "cuTensorMapEncodeTiled") ? nullptr : (void*)cuTensorMapEncodeTiled;
  if (status) *status = *function ? cudaDriverEntryPointSuccess : cudaDriverEntryPointSymbolNotFound;
  return *function ? cudaSuccess : cudaError_t(call("refuse", {text("Asking for any other function of the driver")}));
}
DEFINE(cudaError_t, cudaGetDriverEntryPoint,
       (const char* name, void** function, unsigned long long flags, cudaDriverEntryPointQueryResult* status)) {
  return cudaGetDriverEntryPointByVersion(name, function, 0, flags, status);
}

// Streams, events and graphs
SERVE(cudaStreamCreate, (cudaStream_t * stream), "streams.create", out(stream), 0)
SERVE(cudaStreamCreateWithFlags, (cudaStream_t * stream, unsigned flags), "streams.create", out(stream), flags)
SERVE(cudaStreamCreateWithPriority, (cudaStream_t * stream, unsigned flags, int), "streams.create", out(stream), flags)
DEFINE(cudaError_t, cudaDeviceGetStreamPriorityRange, (int* least, int* greatest)) {
  return *least = 0, *greatest = -5, cudaSuccess;
}
SERVE(cudaStreamDestroy, (cudaStream_t stream), "streams.destroy", stream)
SERVE(cudaStreamSynchronize, (cudaStream_t stream), "streams.synchronize", stream)
SERVE(cudaStreamQuery, (cudaStream_t stream), "streams.synchronize", stream)
SERVE(cudaLaunchHostFunc, (cudaStream_t stream, cudaHostFn_t function, void* data), "streams.call_back", stream,
      (void*)function, list({data, 0, 0}))
SERVE(cudaStreamAddCallback, (cudaStream_t stream, cudaStreamCallback_t function, void* data, unsigned),
      "streams.call_back", stream, (void*)function, list({stream, 0, data}))
SERVE(cudaStreamWaitEvent, (cudaStream_t stream, cudaEvent_t event, unsigned), "events.make_wait", stream, event)
SERVE(cudaEventCreate, (cudaEvent_t * event), "events.create", out(event), 0)
SERVE(cudaEventCreateWithFlags, (cudaEvent_t * event, unsigned flags), "events.create", out(event), flags)
SERVE(cudaEventDestroy, (cudaEvent_t event), "events.destroy", event)
SERVE(cudaEventRecord, (cudaEvent_t event, cudaStream_t stream), "events.record", event, stream)
SERVE(cudaEventRecordWithFlags, (cudaEvent_t event, cudaStream_t stream, unsigned), "events.record", event, stream)
SERVE(cudaEventSynchronize, (cudaEvent_t event), "events.synchronize", event)
SERVE(cudaEventQuery, (cudaEvent_t event), "events.synchronize", event)
SERVE(cudaEventElapsedTime, (float* ms, cudaEvent_t start, cudaEvent_t end), "events.elapsed_ms", out(ms), start, end)
SERVE(cudaStreamBeginCapture, (cudaStream_t stream, cudaStreamCaptureMode), "graphs.begin_capture", stream)
SERVE(cudaStreamEndCapture, (cudaStream_t stream, cudaGraph_t* graph), "graphs.end_capture", out(graph), stream)
SERVE(cudaStreamIsCapturing, (cudaStream_t stream, cudaStreamCaptureStatus* status), "graphs.is_capturing", out(status),
      stream)
SERVE(cudaGraphCreate, (cudaGraph_t * graph, unsigned), "graphs.create", out(graph))
SERVE(cudaGraphGetNodes, (cudaGraph_t graph, cudaGraphNode_t*, size_t* count), "graphs.count_nodes", out(count), graph)
SERVE(cudaGraphInstantiate, (cudaGraphExec_t * ready, cudaGraph_t graph, unsigned long long), "graphs.instantiate",
      out(ready), graph)
SERVE(cudaGraphInstantiateWithFlags, (cudaGraphExec_t * ready, cudaGraph_t graph, unsigned long long),
      "graphs.instantiate", out(ready), graph)
SERVE(cudaGraphLaunch, (cudaGraphExec_t ready, cudaStream_t stream), "graphs.launch", ready, stream)
SERVE(cudaGraphDestroy, (cudaGraph_t graph), "graphs.destroy", graph)
SERVE(cudaGraphExecDestroy, (cudaGraphExec_t ready), "graphs.destroy", ready)

// Kernels
DEFINE(cudaError_t, cudaLaunchKernel,
       (const void* twin, dim3 grid, dim3 block, void** values, size_t shared, cudaStream_t stream)) {
  return launch_by_address(twin, grid, block, values, shared, stream, false);
}
DEFINE(cudaError_t, cudaLaunchCooperativeKernel,
       (const void* twin, dim3 grid, dim3 block, void** values, size_t shared, cudaStream_t stream)) {
  return launch_by_address(twin, grid, block, values, shared, stream, true);
}
SERVE(cudaFuncSetAttribute, (const void* twin, cudaFuncAttribute which, int value), "modules.set_attribute",
      named(twin), which, value)
DEFINE(cudaError_t, cudaFuncGetAttributes, (cudaFuncAttributes * about, const void* twin)) {
  *about = {};
  return cudaError_t(call("modules.describe", {out(&about->numRegs), out(&about->sharedSizeBytes),
                                               out(&about->maxThreadsPerBlock), out(&about->maxDynamicSharedSizeBytes),
                                               out(&about->ptxVersion), out(&about->binaryVersion), named(twin)}));
}
SERVE(cudaOccupancyMaxActiveBlocksPerMultiprocessor, (int* blocks, const void* twin, int threads, size_t shared),
      "modules.occupancy", out(blocks), named(twin), threads, shared)
SERVE(cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags,
      (int* blocks, const void* twin, int threads, size_t shared, unsigned), "modules.occupancy", out(blocks),
      named(twin), threads, shared)
ACCEPT(cudaFuncSetCacheConfig, (const void*, cudaFuncCache))

// cuRAND's generators on the host, which fill an array
#define GENERATE(name, parameters, ...)                                              \
  extern "C" curandStatus_t name parameters {                                        \
    return call(__VA_ARGS__) ? CURAND_STATUS_LAUNCH_FAILURE : CURAND_STATUS_SUCCESS; \
  }
GENERATE(curandCreateGenerator, (curandGenerator_t * generator, curandRngType_t), "random.create", {out(generator)})
GENERATE(curandCreateGeneratorHost, (curandGenerator_t * generator, curandRngType_t), "random.create", {out(generator)})
GENERATE(curandDestroyGenerator, (curandGenerator_t generator), "random.seed", {generator, 0})
GENERATE(curandSetPseudoRandomGeneratorSeed, (curandGenerator_t generator, unsigned long long seed), "random.seed",
         {generator, seed})
GENERATE(curandGenerate, (curandGenerator_t generator, unsigned* to, size_t n), "random.bits", {generator, to, n})
GENERATE(curandGenerateUniform, (curandGenerator_t generator, float* to, size_t n), "random.uniform",
         {generator, to, n, 4})
GENERATE(curandGenerateUniformDouble, (curandGenerator_t generator, double* to, size_t n), "random.uniform",
         {generator, to, n, 8})
GENERATE(curandGenerateNormal, (curandGenerator_t generator, float* to, size_t n, float mean, float spread),
         "random.normal", {generator, to, n, 4, mean, spread})
GENERATE(curandGenerateNormalDouble, (curandGenerator_t generator, double* to, size_t n, double mean, double spread),
         "random.normal", {generator, to, n, 8, mean, spread})
