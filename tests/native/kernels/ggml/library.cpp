#include "library.h"

#include <cstdlib>
#include <filesystem>
#include <sstream>
#include <stdexcept>

#include "llama/api.h"
#include "platform/shared_library.h"

namespace gesso::test {
namespace {

std::vector<std::string> library_paths() {
  const char* list = std::getenv("GESSO_TEST_LIBRARIES");
  if (list == nullptr) throw std::runtime_error("GESSO_TEST_LIBRARIES is not set");
  std::vector<std::string> paths;
  std::istringstream lines(list);
  for (std::string path; std::getline(lines, path);) paths.push_back(path);
  return paths;
}

}  // namespace

void* find_in_ggml(const char* name) {
  static const std::vector<std::string> paths = library_paths();
  static const std::vector<platform::SharedLibrary> libraries(paths.begin(), paths.end());
  for (const platform::SharedLibrary& library : libraries) {
    if (void* symbol = library.find(name)) return symbol;
  }
  throw std::runtime_error(std::string("ggml lacks ") + name);
}

void open_ggml() {
  if (GGML_FUNCTION(ggml_backend_dev_by_type)(GGML_BACKEND_DEVICE_TYPE_CPU) == nullptr) {
    const std::string folder = std::filesystem::path(library_paths().at(0)).parent_path().string();
    GGML_FUNCTION(ggml_backend_load_all_from_path)(folder.c_str());
  }
  llama::open_llama(library_paths());
}

}  // namespace gesso::test
