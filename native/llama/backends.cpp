#include "llama/backends.h"

#include <ggml-backend.h>
#include <llama.h>

#include <stdexcept>

#include "llama/errors.h"
#include "platform/shared_library.h"

namespace gesso::llama {
namespace {

template <typename Function>
Function* exported(const std::vector<platform::SharedLibrary>& libraries, const char* name) {
  for (const platform::SharedLibrary& library : libraries) {
    if (void* symbol = library.find(name)) return reinterpret_cast<Function*>(symbol);
  }
  throw std::runtime_error(std::string("The installed llama.cpp lacks ") + name + ". Reinstall Gesso.");
}

}  // namespace

void load_backends(const std::vector<std::string>& library_paths, const std::string& folder) {
  const std::vector<platform::SharedLibrary> libraries(library_paths.begin(), library_paths.end());
#define GESSO_EXPORTED(name) exported<decltype(name)>(libraries, #name)
  GESSO_EXPORTED(llama_log_set)(collect_llama_errors, nullptr);
  GESSO_EXPORTED(ggml_backend_load_all_from_path)(folder.c_str());
  GESSO_EXPORTED(llama_backend_init)();
#undef GESSO_EXPORTED
}

}  // namespace gesso::llama
