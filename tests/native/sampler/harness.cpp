#include "harness.h"

#include <algorithm>
#include <array>
#include <cstdio>
#include <stdexcept>
#include <string_view>
#include <utility>
#include <vector>

#include "platform/cpu_features.h"

namespace gesso::test {
namespace {

constexpr std::array<std::string_view, 3> kEfforts{"light", "quick", "full"};
// What a CPU runs, by its widest instruction set.
constexpr std::array kTargets{"portable", "portable avx2", "portable avx2 avx512", "portable neon"};

struct Test {
  const char* name;
  void (*body)();
};

std::vector<Test>& tests() {
  static std::vector<Test> all;
  return all;
}

size_t effort = 0;
std::string current_context;

bool passes(const Test& test) {
  current_context.clear();
  try {
    test.body();
    std::printf("ok %s\n", test.name);
    return true;
  } catch (const std::exception& error) {
    std::printf("FAILED %s: %s\n  in: %s\n", test.name, error.what(), current_context.c_str());
    return false;
  }
}

// Runs one test, or all if `name` is empty, and returns the exit code.
int run(std::string_view name) {
  std::printf("targets: %s\n", kTargets[static_cast<size_t>(platform::widest_instruction_set())]);
  int ran = 0;
  int failed = 0;
  for (const Test& test : tests()) {
    if (!name.empty() && name != test.name) continue;
    ran += 1;
    failed += passes(test) ? 0 : 1;
    std::fflush(stdout);
  }
  std::printf("%d ran, %d failed\n", ran, failed);
  return ran > 0 && failed == 0 ? 0 : 1;
}

}  // namespace

bool add_test(const char* name, void (*body)()) {
  tests().push_back({name, body});
  return true;
}

int32_t by_effort(int32_t light, int32_t quick, int32_t full) {
  return std::array{light, quick, full}[effort];
}

void set_context(std::string context) { current_context = std::move(context); }

void fail(const char* file, int line, const std::string& message) {
  throw std::runtime_error(text(file, ":", line, ": ", message));
}

}  // namespace gesso::test

int main(int count, char** words) {
  using namespace gesso::test;
  const std::string_view command = count > 1 ? words[1] : "";
  if (command == "list") {
    for (const Test& test : tests()) std::puts(test.name);
    return 0;
  }
  effort = std::find(kEfforts.begin(), kEfforts.end(), command) - kEfforts.begin();
  if (effort < kEfforts.size()) return run(count > 2 ? words[2] : "");
  std::puts("Usage: sampler-tests list | sampler-tests light|quick|full [TEST]");
  return 2;
}
