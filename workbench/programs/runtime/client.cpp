// The program's end of the pipes to its session. A call goes out as a line of JSON. Commands on this process's memory
// come back, a line each, until the one that returns. connection.py is the other end.
#include <cxxabi.h>
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>
#include <unwind.h>

#include <algorithm>
#include <chrono>
#include <mutex>

#include "client.h"

namespace __wb {
namespace {

constexpr size_t UNKNOWN = size_t(-1);
constexpr int MOST_PROTECTED = 64, MOST_FRAMES = 48;

struct Range {
  char* start;
  size_t size;
};

FILE *requests, *commands;
Range protections[MOST_PROTECTED];
int protection_count;
char *image, *stack_top;
pthread_t main_thread;
int64_t returned_ns;
thread_local int site = -1;
thread_local size_t array_sizes[2] = {UNKNOWN, UNKNOWN};
thread_local sigjmp_buf* probing;

int64_t now_ns() { return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count(); }

void answer(uint64_t number) { fprintf(requests, "%llu\n", (unsigned long long)number), fflush(requests); }

// How many of these bytes belong to the program. It tries one in each page.
size_t probe(volatile char* start, size_t size, bool writes) {
  size = std::min(size, room_in_heap((void*)start));
  sigjmp_buf faulted;
  volatile size_t done = 0;
  if (!sigsetjmp(faulted, 1)) {
    probing = &faulted;
    for (size_t page = getpagesize(); done < size; done = done + page - uintptr_t(start + done) % page) {
      char byte = start[done];
      if (writes) __atomic_compare_exchange_n(start + done, &byte, byte, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
    }
  }
  probing = nullptr;
  return std::min(size_t(done), size);
}

// It only has to notice a change.
uint64_t digest(const char* start, size_t size) {
  uint64_t lanes[4] = {1, 2, 3, 4}, words[4];
  for (size_t at = 0; at < size; at += sizeof words) {
    if (size - at < sizeof words)
      memcpy(memset(words, 0, sizeof words), start + at, size - at);
    else
      memcpy(words, start + at, sizeof words);
    for (int i = 0; i < 4; ++i) lanes[i] = (lanes[i] ^ words[i]) * 0x9e3779b97f4a7c15, lanes[i] ^= lanes[i] >> 29;
  }
  return lanes[0] + 3 * lanes[1] + 5 * lanes[2] + 7 * lanes[3];
}

bool map_at(char* start, size_t size) {
  void* mapped = mmap(start, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (mapped != start && mapped != MAP_FAILED) munmap(mapped, size);
  return mapped == start;
}

int obey() {
  char verb[16], line[160];
  unsigned long long a, b, c, d;
  while (fgets(line, sizeof line, commands) && sscanf(line, "%15s %llu %llu %llu %llu", verb, &a, &b, &c, &d) == 5) {
    auto is = [&](const char* word) { return !strcmp(verb, word); };
    char* start = (char*)a;
    if (is("return")) return a;
    if (is("probe")) answer(probe(start, b, c));
    if (is("digest")) answer(digest(start, b));
    if (is("map")) answer(map_at(start, b));
    if (is("unmap")) munmap(start, b);
    if (is("callback")) ((void (*)(uint64_t, uint64_t, uint64_t))a)(b, c, d), answer(0);
    if (is("protect") && protection_count < MOST_PROTECTED) {
      mprotect(start, b, PROT_NONE), protections[protection_count++] = {start, size_t(b)};
    }
    if (is("read")) {
      for (size_t row = 0; row < c; ++row) fwrite(start + row * d, 1, b, requests);
      fflush(requests);
    }
    for (size_t row = 0; is("write") && row < c; ++row) fread(start + row * d, 1, b, commands);
    for (size_t left = is("print") ? a : 0; left; --left) putchar(fgetc(commands));
  }
  _exit(1);  // the session has ended
}

int send(const char* method, const char* arguments) {
  static std::recursive_mutex one_at_a_time;
  std::lock_guard<std::recursive_mutex> lock(one_at_a_time);
  int errno_before = errno;
  while (protection_count) {
    Range each = protections[--protection_count];
    mprotect(each.start, each.size, PROT_READ | PROT_WRITE);
  }
  fprintf(requests, "[\"%s\", %d, %lld, [%lld, %lld], %s]\n", method, site, (long long)(now_ns() - returned_ns),
          (long long)array_sizes[0], (long long)array_sizes[1], arguments);
  fflush(requests);
  int error = obey();
  array_sizes[0] = array_sizes[1] = UNKNOWN, returned_ns = now_ns(), errno = errno_before;
  return error;
}

struct Frames {
  char text[24 * MOST_FRAMES];
  int count, length;
  uintptr_t stack;  // of the code that was interrupted
};

_Unwind_Reason_Code note_frame(_Unwind_Context* context, void* noted) {
  auto* frames = (Frames*)noted;
  int is_exact = 0;
  uintptr_t address = _Unwind_GetIPInfo(context, &is_exact);
  if (is_exact && !frames->stack) frames->stack = _Unwind_GetCFA(context);
  // A return address lies after its call, and perhaps on the next line.
  long long offset = address - !is_exact - uintptr_t(image);
  frames->length += sprintf(frames->text + frames->length, "%s%lld", frames->count ? "," : "", offset);
  return ++frames->count < MOST_FRAMES ? _URC_NO_REASON : _URC_END_OF_STACK;
}

// The session either lifts a protection of its own, or reports the crash. It allocates nothing: the heap may be broken.
void on_signal(int number, siginfo_t* about, void*) {
  if (probing) siglongjmp(*probing, 1);
  Frames frames = {};
  _Unwind_Backtrace(note_frame, &frames);
  char arguments[sizeof frames.text + 100], *address = (char*)about->si_addr;
  rlimit stack;
  getrlimit(RLIMIT_STACK, &stack);
  uintptr_t used = uintptr_t(stack_top) - frames.stack;
  bool is_stack = frames.stack && pthread_equal(pthread_self(), main_thread) && used > stack.rlim_cur / 8 * 7;
  sprintf(arguments, "[%d, %llu, %d, %llu, [%s]]", number, (unsigned long long)address, is_stack,
          (unsigned long long)being_freed(), frames.text);
  if (send("signal", arguments)) signal(number, SIG_DFL), raise(number);
}

void* end_with_the_session(void* lifeline) {
  char byte;
  while (read(intptr_t(lifeline), &byte, 1) < 0 && errno == EINTR) {
  }
  kill(0, SIGKILL);
  return nullptr;
}

// Runs before the program's own constructors.
__attribute__((constructor(101))) void connect() {
  if (getenv("WORKBENCH_DEMANGLE")) {
    char* name = nullptr;
    for (size_t size = 0; getdelim(&name, &size, ' ', stdin) > 0;) {
      const char* plain = abi::__cxa_demangle(strtok(name, " "), nullptr, nullptr, nullptr);
      puts(plain ? plain : "");
    }
    fflush(stdout), _exit(0);
  }
  int out, in, lifeline;
  const char* pipes = getenv("WORKBENCH_PIPES");
  if (!pipes || sscanf(pipes, "%d %d %d", &out, &in, &lifeline) != 3) _exit(1);
  static char buffers[2][1 << 16], signal_stack[1 << 18];
  setvbuf(requests = fdopen(out, "wb"), buffers[0], _IOFBF, sizeof buffers[0]);
  setvbuf(commands = fdopen(in, "rb"), buffers[1], _IOFBF, sizeof buffers[1]);
  setvbuf(stdout, nullptr, _IOLBF, BUFSIZ);
  Dl_info about;
  dladdr((void*)connect, &about);
  image = (char*)about.dli_fbase, stack_top = (char*)&about, returned_ns = now_ns(), main_thread = pthread_self();
  stack_t spare = {};
  spare.ss_sp = signal_stack, spare.ss_size = sizeof signal_stack;
  sigaltstack(&spare, nullptr);
  struct sigaction action = {};
  action.sa_sigaction = on_signal, action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER;
  for (int each : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP, SIGXCPU}) sigaction(each, &action, nullptr);
  pthread_t watcher;
  pthread_create(&watcher, nullptr, end_with_the_session, (void*)intptr_t(lifeline));
}

Value json(std::string text) {
  Value value;
  value.json = std::move(text);
  return value;
}

}  // namespace

Value::Value(double number) {
  char digits[32];
  snprintf(digits, sizeof digits, "%a", number);
  json = "{\"real\": \"" + std::string(digits) + "\"}";
}

Value list(const Value* values, size_t count) {
  std::string joined = "[";
  for (size_t i = 0; i < count; ++i) joined += (i ? "," : "") + values[i].json;
  return json(joined + "]");
}

Value list(Values values) { return list(values.begin(), values.size()); }

Value text(const char* name) { return json('"' + std::string(name) + '"'); }

Value bytes(const volatile void* start, size_t size) {
  std::string digits;
  for (size_t i = 0; i < size; ++i) {
    unsigned byte = ((const volatile unsigned char*)start)[i];
    digits += {"0123456789abcdef"[byte / 16], "0123456789abcdef"[byte % 16]};
  }
  return json("{\"bytes\": \"" + digits + "\"}");
}

Value result_at(const void* address, size_t size) { return json("{\"result\": " + list({address, size}).json + "}"); }

int call(const char* method, Values arguments) { return send(method, list(arguments).json.c_str()); }

void at(int number, size_t first, size_t second) { site = number, array_sizes[0] = first, array_sizes[1] = second; }

void unsupported(int number) {
  at(number), call("unsupported", {});
  _exit(1);
}

void device_only(const char* name, const void* return_address) {
  call("call_device_only", {text(name), (const char*)return_address - 1 - image});
  _exit(1);
}

Symbol::Symbol(int module, const char* name, const volatile void* twin, size_t size, bool is_managed) {
  call("modules.register_symbol", {module, text(name), twin, size, is_managed});
}

}  // namespace __wb
