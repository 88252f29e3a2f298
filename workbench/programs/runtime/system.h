// What the runtime needs of the operating system. posix.cpp and windows.cpp each supply all of it.
#pragma once
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

namespace __wb {

// Why host code was interrupted. crashes.py has the same list.
enum class Cause { MEMORY, STACK, DIVISION, ABORT, TRAP, OVERDUE };

struct Backtrace {
  static constexpr int MOST = 48;
  uintptr_t frames[MOST];  // the innermost first
  int count;
};

// Tells the session, which either lifts a protection of its own or reports a crash. It allocates nothing, since the
// heap may be broken.
bool is_fatal(Cause cause, const void* address, const Backtrace& backtrace);

namespace os {

// A pipe has the number under which it was inherited.
FILE* open_pipe(intptr_t number, const char* mode);
// Has crashes go to is_fatal, and a byte on the lifeline too. The program ends when the lifeline closes.
void watch(intptr_t lifeline);
// Has output appear as it is printed, and unchanged.
void prepare_output();
// Where the executable was loaded.
const char* image();

// How many of these bytes belong to the program.
size_t accessible(char* start, size_t size, bool for_writing);
bool map_at(char* start, size_t size);
void unmap(char* start, size_t size);
void protect(char* start, size_t size, bool is_protected);

}  // namespace os
}  // namespace __wb
