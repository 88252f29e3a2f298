// Notes the sizes that malloc was asked for, so that a copy past the end of a host array can be told.
#include <stdlib.h>

#include <atomic>

#include "client.h"

#ifdef __GLIBC__
#define UNDERLYING(name) __libc_##name
#define NOEXCEPT noexcept
#elif defined(_UCRT)
#include <malloc.h>
#include <windows.h>
#define UNDERLYING(name) _##name##_base
#define NOEXCEPT
#endif

#ifdef UNDERLYING

namespace {

// A block takes the place of any other with its hash. That one's size is then unknown, which is harmless.
struct Block {
  std::atomic<uintptr_t> start;
  std::atomic<size_t> size;
} blocks[1 << 14];

thread_local void* volatile freeing;

Block& place_of(const void* start) { return blocks[uintptr_t(start) * 0x9e3779b97f4a7c15 >> 50]; }

void* noted(void* start, size_t size) {
  Block& block = place_of(start);
  if (start) block.start.store(0, std::memory_order_relaxed), block.size = size, block.start = uintptr_t(start);
  return start;
}

void* forgotten(void* start) {
#ifdef _UCRT
  // Its free may let a wrong pointer pass, or end the program with no word.
  if (start && place_of(start).start != uintptr_t(start) && !HeapValidate((HANDLE)_get_heap_handle(), 0, start))
    abort();
#endif
  uintptr_t expected = uintptr_t(start);
  place_of(start).start.compare_exchange_strong(expected, 0);
  return start;
}

}  // namespace

extern "C" {
void *UNDERLYING(malloc)(size_t), *UNDERLYING(calloc)(size_t, size_t), *UNDERLYING(realloc)(void*, size_t);
void UNDERLYING(free)(void*);

void* malloc(size_t size) NOEXCEPT { return noted(UNDERLYING(malloc)(size), size); }
void* calloc(size_t count, size_t size) NOEXCEPT { return noted(UNDERLYING(calloc)(count, size), count * size); }
void* realloc(void* old, size_t size) NOEXCEPT { return noted(UNDERLYING(realloc)(forgotten(old), size), size); }
void free(void* start) NOEXCEPT { UNDERLYING(free)(forgotten(freeing = start)), freeing = nullptr; }
}

const void* __wb::being_freed() { return freeing; }

size_t __wb::room_in_heap(const void* address) {
  if (Block& own = place_of(address); address && own.start == uintptr_t(address)) return own.size;
  for (Block& each : blocks) {
    uintptr_t start = each.start.load(std::memory_order_relaxed), offset = uintptr_t(address) - start;
    if (start && offset < each.size) return each.size - offset;
  }
  return size_t(-1);
}

#else

#ifdef __APPLE__
#include <malloc/malloc.h>

// Its malloc cannot be replaced, but tells the size, rounded up, of the block that starts at an address.
size_t __wb::room_in_heap(const void* address) {
  size_t size = malloc_size(address);
  return size ? size : size_t(-1);
}
#else
size_t __wb::room_in_heap(const void*) { return size_t(-1); }
#endif
const void* __wb::being_freed() { return nullptr; }

#endif
