// system.h for Windows on x86-64.
#ifdef _WIN32
#define WIN32_LEAN_AND_MEAN
#include <fcntl.h>
#include <io.h>
#include <signal.h>
#include <stdlib.h>
#include <windows.h>

#include "system.h"

namespace __wb {
namespace {

// For each Cause, the status that the program would end with on Linux: 128 and the signal's number.
constexpr unsigned STATUSES[] = {139, 139, 136, 134, 132, 152};
constexpr DWORD HEAP_CORRUPTION = 0xC0000374;

HANDLE main_thread;

void interrupt(Cause cause, const void* address, CONTEXT context) {
  Backtrace backtrace = {};
  while (backtrace.count < Backtrace::MOST) {
    // A return address lies after its call, and perhaps on the next line.
    backtrace.frames[backtrace.count] = context.Rip - (backtrace.count > 0);
    DWORD64 image, frame;
    void* handlers;
    if (auto* function = RtlLookupFunctionEntry(backtrace.frames[backtrace.count++], &image, nullptr)) {
      RtlVirtualUnwind(UNW_FLAG_NHANDLER, image, context.Rip, function, &context, &handlers, &frame, nullptr);
    } else if (backtrace.count == 1) {
      // A call through a wild pointer, or the routine that tries a large frame's pages, and has pushed two registers.
      for (int tries = 3; tries-- && !RtlLookupFunctionEntry(context.Rip, &image, nullptr); context.Rsp += sizeof frame)
        context.Rip = *(DWORD64*)context.Rsp;
    } else {
      break;
    }
    if (os::accessible((char*)context.Rsp, sizeof context.Rip, false) < sizeof context.Rip) break;
  }
  if (is_fatal(cause, address, backtrace)) TerminateProcess(GetCurrentProcess(), STATUSES[int(cause)]);
}

LONG WINAPI on_exception(EXCEPTION_POINTERS* about) {
  Cause cause;
  switch (about->ExceptionRecord->ExceptionCode) {
    case EXCEPTION_ACCESS_VIOLATION: cause = Cause::MEMORY; break;
    case EXCEPTION_STACK_OVERFLOW: cause = Cause::STACK; break;
    case EXCEPTION_INT_DIVIDE_BY_ZERO:
    case EXCEPTION_INT_OVERFLOW: cause = Cause::DIVISION; break;
    case HEAP_CORRUPTION: cause = Cause::ABORT; break;
    case EXCEPTION_ILLEGAL_INSTRUCTION:
    case EXCEPTION_BREAKPOINT: cause = Cause::TRAP; break;
    default: return EXCEPTION_CONTINUE_SEARCH;
  }
  auto address = cause == Cause::MEMORY ? about->ExceptionRecord->ExceptionInformation[1] : 0;
  interrupt(cause, (const void*)address, *about->ContextRecord);
  return EXCEPTION_CONTINUE_EXECUTION;
}

void on_abort(int) {
  CONTEXT context;
  RtlCaptureContext(&context);
  interrupt(Cause::ABORT, nullptr, context);
}

DWORD WINAPI follow(void* lifeline) {
  char byte;
  if (DWORD count; ReadFile(lifeline, &byte, 1, &count, nullptr) && count) {
    CONTEXT context = {};
    context.ContextFlags = CONTEXT_FULL;
    SuspendThread(main_thread);
    if (GetThreadContext(main_thread, &context)) interrupt(Cause::OVERDUE, nullptr, context);
  }
  return TerminateProcess(GetCurrentProcess(), 1);
}

}  // namespace

FILE* os::open_pipe(intptr_t handle, const char* mode) {
  SetHandleInformation((HANDLE)handle, HANDLE_FLAG_INHERIT, 0);
  return _fdopen(_open_osfhandle(handle, _O_BINARY | _O_NOINHERIT), mode);
}

void os::watch(intptr_t lifeline) {
  ULONG spare_stack = 1 << 18;
  SetThreadStackGuarantee(&spare_stack);
  // Nobody is there to close a dialog.
  SetErrorMode(SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX), _set_error_mode(_OUT_TO_STDERR);
  AddVectoredExceptionHandler(true, on_exception), signal(SIGABRT, on_abort);
  main_thread = OpenThread(THREAD_SUSPEND_RESUME | THREAD_GET_CONTEXT, false, GetCurrentThreadId());
  CreateThread(nullptr, 0, follow, (void*)lifeline, 0, nullptr);
}

// The C library has no buffering by lines here.
void os::prepare_output() {
  FILE* streams[] = {stdout, stderr};
  for (FILE* each : streams) _setmode(_fileno(each), _O_BINARY), setvbuf(each, nullptr, _IONBF, 0);
}

const char* os::image() { return (const char*)GetModuleHandleW(nullptr); }

size_t os::accessible(char* start, size_t size, bool for_writing) {
  DWORD allowed = PAGE_READWRITE | PAGE_WRITECOPY | PAGE_EXECUTE_READWRITE | PAGE_EXECUTE_WRITECOPY;
  if (!for_writing) allowed |= PAGE_READONLY | PAGE_EXECUTE_READ;
  size_t done = 0;
  for (MEMORY_BASIC_INFORMATION pages; done < size && VirtualQuery(start + done, &pages, sizeof pages);) {
    if (pages.State != MEM_COMMIT || !(pages.Protect & allowed) || pages.Protect & PAGE_GUARD) break;
    done = (char*)pages.BaseAddress + pages.RegionSize - start;
  }
  return done < size ? done : size;
}

bool os::map_at(char* start, size_t size) {
  void* mapped = VirtualAlloc(start, size, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE);
  if (mapped && mapped != start) VirtualFree(mapped, 0, MEM_RELEASE);
  return mapped == start;
}

void os::unmap(char* start, size_t) { VirtualFree(start, 0, MEM_RELEASE); }

void os::protect(char* start, size_t size, bool is_protected) {
  DWORD before;
  VirtualProtect(start, size, is_protected ? PAGE_NOACCESS : PAGE_READWRITE, &before);
}

}  // namespace __wb
#endif
