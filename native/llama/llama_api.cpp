#include "llama/llama_api.h"

#include <atomic>
#include <stdexcept>

#include "llama/llama_errors.h"
#include "platform/shared_library.h"

namespace gesso::runtime {
namespace {

struct Binding {
  std::vector<sampler::SharedLibrary> libraries;
  LlamaApi table;
};

std::atomic<const Binding*> opened{nullptr};

void* find(const std::vector<sampler::SharedLibrary>& libraries, const char* name) {
  for (const sampler::SharedLibrary& library : libraries) {
    if (void* symbol = library.find(name)) return symbol;
  }
  throw std::runtime_error(std::string("The installed llama.cpp lacks ") + name + ". Reinstall Gesso.");
}

Binding resolve(const std::vector<std::string>& library_paths) {
  const std::vector<sampler::SharedLibrary> libraries(library_paths.begin(), library_paths.end());
  LlamaApi table;
#define GESSO_RESOLVE(name) table.name = reinterpret_cast<decltype(table.name)>(find(libraries, #name));
  GESSO_LLAMA_FUNCTIONS(GESSO_RESOLVE)
#undef GESSO_RESOLVE
  return {libraries, table};
}

const Binding& binding() {
  const Binding* bound = opened;
  if (bound == nullptr) throw std::logic_error("llama.cpp has not been opened");
  return *bound;
}

}  // namespace

void open_llama(const std::vector<std::string>& library_paths) {
  static const Binding bound = resolve(library_paths);
  bound.table.llama_log_set(collect_llama_errors, nullptr);
  opened = &bound;
}

const LlamaApi& api() { return binding().table; }

void* find_function(const char* name) { return find(binding().libraries, name); }

}  // namespace gesso::runtime
