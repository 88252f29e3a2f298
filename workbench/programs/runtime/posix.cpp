// system.h for Linux and macOS.
#ifndef _WIN32
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>
#include <unwind.h>

#include "system.h"

namespace __wb {
namespace {

char* stack_top;
pthread_t main_thread;
thread_local sigjmp_buf* probing;

struct Unwound {
  Backtrace backtrace;
  uintptr_t stack;  // of the code that was interrupted
};

#ifdef __APPLE__
// Its unwinder cannot be trusted past a signal's frame. Every function there keeps a frame pointer instead.
Unwound unwind(void* context) {
  const auto& state = ((ucontext_t*)context)->uc_mcontext->__ss;
#ifdef __aarch64__
  // A function that calls no other keeps its return address in a register.
  uintptr_t frame = state.__fp;
  Unwound unwound = {{}, state.__sp};
  auto& backtrace = unwound.backtrace;
  backtrace.frames[backtrace.count++] = state.__pc, backtrace.frames[backtrace.count++] = state.__lr - 1;
#else
  uintptr_t frame = state.__rbp;
  Unwound unwound = {{}, state.__rsp};
  auto& backtrace = unwound.backtrace;
  backtrace.frames[backtrace.count++] = state.__rip;
#endif
  uintptr_t top = uintptr_t(pthread_get_stackaddr_np(pthread_self()));
  uintptr_t below = top - pthread_get_stacksize_np(pthread_self());
  for (; below < frame && frame <= top - 16 && backtrace.count < Backtrace::MOST; frame = *(uintptr_t*)frame)
    below = frame, backtrace.frames[backtrace.count++] = ((uintptr_t*)frame)[1] - 1;
  return unwound;
}
#else
_Unwind_Reason_Code note_frame(_Unwind_Context* context, void* noted) {
  auto& [backtrace, stack] = *(Unwound*)noted;
  int is_exact = 0;
  uintptr_t address = _Unwind_GetIPInfo(context, &is_exact);
  if (is_exact && !stack) stack = _Unwind_GetCFA(context);
  // A return address lies after its call, and perhaps on the next line.
  backtrace.frames[backtrace.count++] = address - !is_exact;
  return backtrace.count < Backtrace::MOST ? _URC_NO_REASON : _URC_END_OF_STACK;
}

Unwound unwind(void*) {
  Unwound unwound = {};
  _Unwind_Backtrace(note_frame, &unwound);
  return unwound;
}
#endif

Cause cause_of(int number, uintptr_t stack) {
  if (number == SIGFPE) return Cause::DIVISION;
  if (number == SIGABRT) return Cause::ABORT;
  if (number == SIGXCPU) return Cause::OVERDUE;
  if (number == SIGILL || number == SIGTRAP) return Cause::TRAP;
  rlimit limit;
  getrlimit(RLIMIT_STACK, &limit);
  bool is_full = stack && stack < uintptr_t(stack_top) && uintptr_t(stack_top) - stack > limit.rlim_cur / 8 * 7;
  return is_full && pthread_equal(pthread_self(), main_thread) ? Cause::STACK : Cause::MEMORY;
}

void on_signal(int number, siginfo_t* about, void* context) {
  if (probing) siglongjmp(*probing, 1);
  Unwound unwound = unwind(context);
  if (is_fatal(cause_of(number, unwound.stack), about->si_addr, unwound.backtrace))
    signal(number, SIG_DFL), raise(number);
}

void* follow(void* lifeline) {
  char byte;
  for (ssize_t count; (count = read(intptr_t(lifeline), &byte, 1)) > 0 || (count < 0 && errno == EINTR);)
    if (count > 0) pthread_kill(main_thread, SIGXCPU);
  kill(0, SIGKILL);
  return nullptr;
}

}  // namespace

FILE* os::open_pipe(intptr_t number, const char* mode) { return fdopen(number, mode); }

void os::watch(intptr_t lifeline) {
  static char signal_stack[1 << 18];
  stack_t spare = {};
  stack_top = (char*)&spare, main_thread = pthread_self();
  spare.ss_sp = signal_stack, spare.ss_size = sizeof signal_stack;
  sigaltstack(&spare, nullptr);
  struct sigaction action = {};
  action.sa_sigaction = on_signal, action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER;
  const int caught[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP, SIGXCPU};
  for (int each : caught) sigaction(each, &action, nullptr);
  pthread_t watcher;
  pthread_create(&watcher, nullptr, follow, (void*)lifeline);
}

void os::prepare_output() { setvbuf(stdout, nullptr, _IOLBF, BUFSIZ); }

const char* os::image() {
  Dl_info about;
  dladdr((void*)follow, &about);
  return (const char*)about.dli_fbase;
}

// It tries one byte in each page.
size_t os::accessible(char* first, size_t size, bool for_writing) {
  volatile char* start = first;
  sigjmp_buf faulted;
  volatile size_t done = 0;
  if (!sigsetjmp(faulted, 1)) {
    probing = &faulted;
    for (size_t page = getpagesize(); done < size; done = done + page - uintptr_t(start + done) % page) {
      char byte = start[done];
      if (for_writing)
        __atomic_compare_exchange_n(start + done, &byte, byte, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
    }
  }
  probing = nullptr;
  return done < size ? done : size;
}

bool os::map_at(char* start, size_t size) {
  void* mapped = mmap(start, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (mapped != start && mapped != MAP_FAILED) munmap(mapped, size);
  return mapped == start;
}

void os::unmap(char* start, size_t size) { munmap(start, size); }

void os::protect(char* start, size_t size, bool is_protected) {
  mprotect(start, size, is_protected ? PROT_NONE : PROT_READ | PROT_WRITE);
}

}  // namespace __wb
#endif
