// What the parts of the runtime share.
#pragma once
#include "workbench_call.h"
#include "workbench_host.h"

namespace __wb {

Value list(const Value* values, size_t count);
// A name that needs no escapes.
Value text(const char* name);
Value bytes(const volatile void* start, size_t size);

// The bytes from here to the end of the block that malloc or new gave, or size_t(-1) where none is known.
size_t room_in_heap(const void* address);
// What free or delete was given, while it runs. Otherwise null.
const void* being_freed();

}  // namespace __wb
