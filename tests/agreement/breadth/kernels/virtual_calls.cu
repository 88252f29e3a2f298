// Virtual calls on objects in local memory, whose class differs by lane.
struct Shape {
  int size;
  __device__ Shape(int size) : size(size) {}
  __device__ virtual int area() const { return size * size; }
  __device__ virtual void grow(int by) { size += by; }
};

struct Triangle : Shape {
  int height;
  __device__ Triangle(int base, int height) : Shape(base), height(height) {}
  __device__ int area() const override { return size * height / 2; }
  __device__ void grow(int by) override { Shape::grow(by), height += 2 * by; }
};

__device__ __noinline__ int grown_area(Shape* shape, int by) {
  shape->grow(by);
  return shape->area();
}

__global__ void shapes(const int* sizes, int* areas) {
  int t = threadIdx.x;
  Shape square(sizes[t]);
  Triangle triangle(sizes[t], t);
  areas[t] = grown_area(sizes[t] & 1 ? &square : &triangle, t % 4) + square.size;
}
