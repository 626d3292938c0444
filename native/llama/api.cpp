#include "llama/api.h"

#include <atomic>
#include <stdexcept>

#include "llama/errors.h"
#include "platform/shared_library.h"

namespace gesso::llama {
namespace {

std::atomic<const Api*> opened{nullptr};
std::vector<platform::SharedLibrary> libraries;

Api resolve(const std::vector<std::string>& library_paths) {
  libraries = std::vector<platform::SharedLibrary>(library_paths.begin(), library_paths.end());
  Api table;
  const auto required = [&](const char* name) {
    if (void* symbol = find_function(name)) return symbol;
    throw std::runtime_error(std::string("The installed llama.cpp lacks ") + name + ". Reinstall Gesso.");
  };
  const auto optional = [&](const char* name) -> void* {
    if (void* symbol = find_function(name)) return symbol;
    ggml_backend_dev_t cpu = table.ggml_backend_dev_by_type(GGML_BACKEND_DEVICE_TYPE_CPU);
    if (cpu == nullptr) return nullptr;
    return table.ggml_backend_reg_get_proc_address(table.ggml_backend_dev_backend_reg(cpu), name);
  };
#define GESSO_REQUIRE(name) table.name = reinterpret_cast<decltype(table.name)>(required(#name));
#define GESSO_SEEK(name, Type) table.name = reinterpret_cast<Type>(optional(#name));
#define GESSO_DEMANGLE(name, Type, itanium, msvc) \
  table.name = \
      reinterpret_cast<decltype(table.name)>(required(find_function(msvc) != nullptr ? (msvc) : (itanium)));
  GESSO_REQUIRED_FUNCTIONS(GESSO_REQUIRE)
  GESSO_STAGING_FUNCTIONS(GESSO_DEMANGLE)
  GESSO_OPTIONAL_FUNCTIONS(GESSO_SEEK)
#undef GESSO_REQUIRE
#undef GESSO_SEEK
#undef GESSO_DEMANGLE
  return table;
}

}  // namespace

void open_llama(const std::vector<std::string>& library_paths) {
  // Not const, so that a benchmark can watch the calls that build a graph.
  static Api table = resolve(library_paths);
  table.llama_log_set(collect_llama_errors, nullptr);
  opened = &table;
}

void* find_function(const char* name) {
  for (const platform::SharedLibrary& library : libraries) {
    if (void* symbol = library.find(name)) return symbol;
  }
  return nullptr;
}

const Api& api() {
  const Api* table = opened;
  if (table == nullptr) throw std::logic_error("llama.cpp has not been opened");
  return *table;
}

}  // namespace gesso::llama
