// Takes all of the first card's free memory but the bytes that its argument names, and keeps it until its
// input ends.
#include <cstddef>
#include <cstdio>
#include <exception>
#include <stdexcept>
#include <string>

#include "platform/shared_library.h"
#include "sampler/gpu/cuda/driver.h"

namespace cuda = gesso::sampler::gpu::cuda;

int main(int count, char** arguments) try {
  if (count != 2) throw std::invalid_argument("Give the number of bytes to leave free.");
  const size_t left = std::stoull(arguments[1]);
  const cuda::Driver& driver = cuda::driver();
  cuda::Status (*memory_info)(size_t* free, size_t* total) = nullptr;
  gesso::platform::SharedLibrary("libcuda.so.1").bind("cuMemGetInfo_v2", memory_info);

  cuda::Card card = 0;
  cuda::Context context = nullptr;
  cuda::check(driver.cuDeviceGet(&card, 0), "find a card");
  cuda::check(driver.cuDevicePrimaryCtxRetain(&context, card), "open the card");
  cuda::check(driver.cuCtxPushCurrent_v2(context), "use the card");
  size_t free = 0;
  size_t total = 0;
  cuda::check(memory_info(&free, &total), "measure the card's memory");
  cuda::Address held = 0;
  if (free > left) cuda::check(driver.cuMemAlloc_v2(&held, free - left), "take the card's memory");

  cuda::check(memory_info(&free, &total), "measure the card's memory");
  std::printf("%zu\n", free);
  std::fflush(stdout);
  std::getchar();
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
