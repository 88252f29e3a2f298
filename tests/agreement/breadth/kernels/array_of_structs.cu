// Reading two fields of a 28-byte struct, and writing a third, wastes most of each sector.
struct Particle { float x, y, z, vx, vy, vz, mass; };

__global__ void momentum(Particle* particles, float* out) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  float value = particles[i].vx * particles[i].mass;
  particles[i].y = value;
  out[i] = value;
}
