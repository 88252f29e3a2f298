#include <cstdio>

__global__ void paint(cudaSurfaceObject_t canvas) {
  surf2Dwrite(make_uchar4(threadIdx.x, threadIdx.y, 51, 255), canvas, 4 * threadIdx.x, threadIdx.y);
}
__global__ void look(cudaSurfaceObject_t canvas, cudaTextureObject_t image) {
  uchar4 pixel = surf2Dread<uchar4>(canvas, 8, 1), outside = surf2Dread<uchar4>(canvas, 80, 1, cudaBoundaryModeZero);
  float4 scaled = tex2D<float4>(image, 3.5f, 0.5f);
  printf("%d %d %d %.3f %.3f\n", pixel.x, pixel.y, outside.w, scaled.x, scaled.z);
}

int main() {
  cudaChannelFormatDesc format = cudaCreateChannelDesc<uchar4>();
  cudaArray_t array;
  cudaMallocArray(&array, &format, 4, 2, cudaArraySurfaceLoadStore);
  cudaResourceDesc resource = {cudaResourceTypeArray};
  resource.res.array.array = array;
  cudaTextureDesc how = {};
  how.readMode = cudaReadModeNormalizedFloat;
  cudaSurfaceObject_t canvas;
  cudaTextureObject_t image;
  cudaCreateSurfaceObject(&canvas, &resource);
  cudaCreateTextureObject(&image, &resource, &how, nullptr);
  paint<<<1, dim3(4, 2)>>>(canvas);
  look<<<1, 1>>>(canvas, image);
  uchar4 host[8];
  cudaMemcpy2DFromArray(host, 16, array, 0, 0, 16, 2, cudaMemcpyDeviceToHost);
  printf("%d %d\n", host[7].x, host[7].y);
  cudaFreeArray(array);
}
