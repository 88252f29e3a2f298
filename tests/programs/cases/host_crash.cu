#include <cstring>

void fill(char* text) {
  strcpy(text, "longer than a word");  // crash
}

int main(int count, char**) { fill(count > 5 ? new char[32] : nullptr); }
