#include "sampler/gpu/cuda/driver.h"

#include <bit>
#include <stdexcept>
#include <string>

#include "platform/shared_library.h"

namespace gesso::sampler::gpu::cuda {
namespace {

#ifdef _WIN32
constexpr const char* kLibrary = "nvcuda.dll";
#else
constexpr const char* kLibrary = "libcuda.so.1";
#endif

[[noreturn]] void fail(const Driver& functions, Status status, const char* action) {
  const char* reason = nullptr;
  if (functions.cuGetErrorString(status, &reason) != 0) reason = "unknown error";
  throw std::runtime_error(std::string("CUDA could not ") + action + ": " + reason + " (" +
                           std::to_string(status) + ")");
}

#define GESSO_FIND(name, ...) library.bind(#name, functions.name);

Driver open_driver() {
  const platform::SharedLibrary library(kLibrary);
  Driver functions{};
  GESSO_CUDA_FUNCTIONS(GESSO_FIND)
  if (library.find("cuCtxRecordEvent") != nullptr)
    library.bind("cuCtxRecordEvent", functions.cuCtxRecordEvent);
  if (const Status status = functions.cuInit(0)) fail(functions, status, "start");
  return functions;
}

ProductDriver open_product_driver() {
  const platform::SharedLibrary library(kLibrary);
  ProductDriver functions{};
  GESSO_CUDA_PRODUCT_FUNCTIONS(GESSO_FIND)
  return functions;
}

#undef GESSO_FIND

}  // namespace

const Driver& driver() {
  static const Driver functions = open_driver();
  return functions;
}

const ProductDriver& product_driver() {
  static const ProductDriver functions = open_product_driver();
  return functions;
}

Card card_of(const void* address) {
  int ordinal = 0;
  if (address != nullptr) {
    check(driver().cuPointerGetAttribute(&ordinal, kPointerCardOrdinal, std::bit_cast<Address>(address)),
          "find the card that holds the model");
  }
  Card card = 0;
  check(driver().cuDeviceGet(&card, ordinal), "find a card");
  return card;
}

std::optional<std::string> driver_version() {
  // It is the one call that needs no cuInit, which takes seconds on some machines.
  Status (*get_version)(int*) = nullptr;
  try {
    platform::SharedLibrary(kLibrary).bind("cuDriverGetVersion", get_version);
  } catch (const std::runtime_error&) {
    return std::nullopt;
  }
  int version = 0;
  if (get_version(&version) != 0) return std::nullopt;
  return std::to_string(version / 1000) + "." + std::to_string(version % 1000 / 10);
}

void check(Status status, const char* action) {
  if (status != 0) fail(driver(), status, action);
}

}  // namespace gesso::sampler::gpu::cuda
