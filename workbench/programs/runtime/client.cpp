// The program's end of the pipes to its session. A call goes out as a line of JSON. Commands on this process's memory
// come back, a line each, until the one that returns. connection.py is the other end.
#include <cxxabi.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <algorithm>
#include <chrono>
#include <mutex>

#include "client.h"
#include "system.h"

namespace __wb {
namespace {

constexpr size_t UNKNOWN = size_t(-1);
constexpr int MOST_PROTECTED = 64;

struct Range {
  char* start;
  size_t size;
};

FILE *requests, *commands;
Range protections[MOST_PROTECTED];
int protection_count;
const char* image;
int64_t returned_ns;
thread_local int site = -1;
thread_local size_t array_sizes[2] = {UNKNOWN, UNKNOWN};

int64_t now_ns() { return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count(); }

void answer(uint64_t number) { fprintf(requests, "%llu\n", (unsigned long long)number), fflush(requests); }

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

int obey() {
  char verb[16], line[160];
  unsigned long long a, b, c, d;
  while (fgets(line, sizeof line, commands) && sscanf(line, "%15s %llu %llu %llu %llu", verb, &a, &b, &c, &d) == 5) {
    auto is = [&](const char* word) { return !strcmp(verb, word); };
    char* start = (char*)a;
    if (is("return")) return a;
    if (is("probe")) answer(os::accessible(start, std::min<size_t>(b, room_in_heap(start)), c));
    if (is("digest")) answer(digest(start, b));
    if (is("map")) answer(os::map_at(start, b));
    if (is("unmap")) os::unmap(start, b);
    if (is("callback")) ((void (*)(uint64_t, uint64_t, uint64_t))a)(b, c, d), answer(0);
    if (is("protect") && protection_count < MOST_PROTECTED) {
      os::protect(start, b, true), protections[protection_count++] = {start, size_t(b)};
    }
    if (is("read")) {
      for (size_t row = 0; row < c; ++row) fwrite(start + row * d, 1, b, requests);
      fflush(requests);
    }
    for (size_t row = 0; is("write") && row < c; ++row) fread(start + row * d, 1, b, commands);
    for (size_t left = is("print") ? a : 0; left; --left) putchar(fgetc(commands));
  }
  _Exit(1);  // the session has ended
}

void connect();

int send(const char* method, const char* arguments) {
  connect();
  static std::recursive_mutex one_at_a_time;
  std::lock_guard<std::recursive_mutex> lock(one_at_a_time);
  int errno_before = errno;
  while (protection_count) {
    Range each = protections[--protection_count];
    os::protect(each.start, each.size, false);
  }
  fprintf(requests, "[\"%s\", %d, %lld, [%lld, %lld], %s]\n", method, site, (long long)(now_ns() - returned_ns),
          (long long)array_sizes[0], (long long)array_sizes[1], arguments);
  fflush(requests);
  int error = obey();
  array_sizes[0] = array_sizes[1] = UNKNOWN, returned_ns = now_ns(), errno = errno_before;
  return error;
}

// Runs before the program's own constructors, but for macOS, where the first call may have to ask for it.
__attribute__((constructor(101))) void connect() {
  if (requests) return;
  os::prepare_output();
  if (getenv("WORKBENCH_DEMANGLE")) {
    for (static char name[1 << 16]; scanf("%65535s", name) == 1;) {
      const char* plain = abi::__cxa_demangle(name, nullptr, nullptr, nullptr);
      puts(plain ? plain : "");
    }
    fflush(stdout), _Exit(0);
  }
  long long out, in, lifeline;
  const char* pipes = getenv("WORKBENCH_PIPES");
  if (!pipes || sscanf(pipes, "%lld %lld %lld", &out, &in, &lifeline) != 3) _Exit(1);
  static char buffers[2][1 << 16];
  setvbuf(requests = os::open_pipe(out, "wb"), buffers[0], _IOFBF, sizeof buffers[0]);
  setvbuf(commands = os::open_pipe(in, "rb"), buffers[1], _IOFBF, sizeof buffers[1]);
  image = os::image(), returned_ns = now_ns();
  os::watch(lifeline);
}

Value json(std::string text) {
  Value value;
  value.json = std::move(text);
  return value;
}

}  // namespace

bool is_fatal(Cause cause, const void* address, const Backtrace& backtrace) {
  char arguments[24 * Backtrace::MOST + 100], *end = arguments;
  end += sprintf(end, "[%d, %llu, %llu, [", int(cause), (unsigned long long)address, (unsigned long long)being_freed());
  for (int i = 0; i < backtrace.count; ++i)
    end += sprintf(end, "%s%lld", i ? "," : "", (long long)(backtrace.frames[i] - uintptr_t(image)));
  strcpy(end, "]]");
  return send("signal", arguments);
}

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
  _Exit(1);
}

void device_only(const char* name, const void* return_address) {
  call("call_device_only", {text(name), (const char*)return_address - 1 - image});
  _Exit(1);
}

Symbol::Symbol(int module, const char* name, const volatile void* twin, size_t size, bool is_managed) {
  call("modules.register_symbol", {module, text(name), twin, size, is_managed});
}

}  // namespace __wb
