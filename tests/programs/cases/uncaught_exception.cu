#include <vector>

int main() {
  std::vector<int> few(2);
  return few.at(2);  // crash
}
