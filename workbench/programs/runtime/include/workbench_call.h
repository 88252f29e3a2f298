// A call on the session: the name of one of its methods, and the arguments as JSON.
#pragma once
#include <stdint.h>

#include <initializer_list>
#include <string>
#include <type_traits>

namespace __wb {

struct Value {
  std::string json;

  Value() = default;
  template <class T, std::enable_if_t<std::is_integral<T>::value || std::is_enum<T>::value, int> = 0>
  Value(T number)
      : json(std::is_unsigned<T>::value ? std::to_string((uint64_t)number) : std::to_string((int64_t)number)) {}
  template <class T> Value(T* pointer) : json(std::to_string((uintptr_t)pointer)) {}
  Value(double number);
};
using Values = std::initializer_list<Value>;

Value list(Values values);
// Where the session is to put the next of its results.
Value result_at(const void* address, size_t size);
template <class T> Value out(T* place) { return result_at(place, sizeof(T)); }

// Gives the cudaError_t.
int call(const char* method, Values arguments);

}  // namespace __wb
