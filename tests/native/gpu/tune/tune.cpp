// Times the kernels on an NVIDIA card, in microseconds: whole calls, each kernel's share, and other tunings.
// `npm run bench -- gpu` has the comparisons with llama.cpp, and inside the decode loop.

#include <algorithm>
#include <bit>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <string_view>

#include "../recorder.h"
#include "../rig.h"
#include "platform/shared_library.h"
#include "sampler/gpu/cuda/resources.h"
#include "sampler/sampler.h"

namespace gesso::test {
namespace {

using namespace sampler;

constexpr int32_t kRows = 16;
int32_t repeats = 101;

template <typename Call>
double median_time(Call call) {
  std::vector<double> times;
  for (int32_t repeat = -2; repeat < repeats; ++repeat) {
    const auto start = std::chrono::steady_clock::now();
    call(repeat + 2);
    const std::chrono::duration<double, std::micro> time = std::chrono::steady_clock::now() - start;
    if (repeat >= 0) times.push_back(time.count());
  }
  std::sort(times.begin(), times.end());
  return times[times.size() / 2];
}

// Flat rows are normal, and peaked ones follow Zipf's law, as in `bench sampler`.
std::vector<std::vector<float>> make_rows(int32_t size, bool is_flat) {
  Random random(size);
  std::vector<std::vector<float>> rows(kRows, std::vector<float>(size));
  for (std::vector<float>& row : rows) {
    const double exponent = random.between(1.25, 2);
    for (float& logit : row)
      logit = static_cast<float>(is_flat ? random.normal() : -exponent * std::log(1 - random.between(0, 1)));
  }
  return rows;
}

double time_decode(gpu::Device& device, const gpu::Tuning& tuning, std::span<const Row> rows,
                   const Settings& settings, int32_t batch, void (*afterwards)(gpu::Device&) = nullptr) {
  Random random(1);
  std::vector<int32_t> history(512);
  for (int32_t& token : history)
    token = static_cast<int32_t>(std::pow(rows[0].size, random.between(0, 1))) * 7919LL % rows[0].size;
  const Sampler sampler(settings, history, Target::kPortable);
  gpu::GpuSampler gpu(device, tuning);
  std::vector<Draw> draws(batch);
  std::vector<Step> steps;
  std::vector<gpu::Job> jobs(batch);
  steps.reserve(batch);
  const double time = median_time([&](int32_t repeat) {
    steps.clear();
    for (int32_t job = 0; job < batch; ++job) {
      const int32_t number = repeat * batch + job;
      jobs[job] = {&steps.emplace_back(sampler.next_step(number)), rows[number % kRows], &draws[job]};
    }
    gpu.draw(jobs);
  });
  if (afterwards != nullptr) afterwards(device);
  return jobs[0].decline == gpu::Decline::kNone ? time : NAN;
}

// What each step of the latest call adds to the time of the steps before it.
void print_shares(gpu::Device& device) {
  auto& recorder = dynamic_cast<Recorder&>(device);
  const size_t launches = recorder.launches().size();
  double before = 0;
  for (size_t count = 0; count <= launches; ++count) {
    const double time = median_time([&](int32_t) { recorder.replay(count); });
    std::printf(" %s %.1f", count == 0 ? "upload+wait" : recorder.launches()[count - 1].kernel,
                time - before);
    before = time;
  }
  std::printf(" | all %.1f, following %.1f", before,
              median_time([&](int32_t) { recorder.replay(launches, device.can_follow()); }));
}

void print_decode(Rig& rig, std::span<const int32_t> sizes) {
  for (const bool is_flat : {false, true}) {
    for (const int32_t size : sizes) {
      const std::span<const Row> rows = rig.stage(make_rows(size, is_flat));
      std::printf("%s %d, batches 1/4/8:", is_flat ? "flat" : "peaked", size);
      for (const NamedSettings& named : common_settings(size)) {
        std::printf("  %s", named.name.c_str());
        for (const int32_t batch : {1, 4, 8}) {
          std::printf("%c%.0f", batch == 1 ? ' ' : '/',
                      time_decode(rig.device(), {}, rows, named.settings, batch));
        }
      }
      std::printf("\n");
    }
  }
}

void print_sweep(Rig& rig, int32_t size) {
  const std::span<const Row> rows = rig.stage(make_rows(size, true));
  const std::vector<NamedSettings> all = common_settings(size);
  const std::array chosen{all[0], all[1], all[2], all[4], all[7]};
  Recorder recorder(rig.device());
  for (const NamedSettings& named : chosen) {
    for (const int32_t batch : {1, 8}) {
      std::printf("%s x%d:", named.name.c_str(), batch);
      std::printf(", with the host %.1f\n",
                  time_decode(recorder, {}, rows, named.settings, batch, print_shares));
    }
  }
  for (const gpu::Tuning tuning : std::vector<gpu::Tuning>{{128, 256, 2048},
                                                           {256, 256, 2048},
                                                           {128, 256, 4096},
                                                           {256, 256, 4096, 0},
                                                           {256, 256, 4096},
                                                           {512, 256, 4096},
                                                           {256, 256, 8192},
                                                           {256, 128, 4096},
                                                           {256, 512, 4096}}) {
    std::printf("threads %u, settle %u, slice %u, few %u, batches 1/8:", tuning.threads,
                tuning.settle_threads, tuning.slice_size, tuning.few_slices);
    for (const NamedSettings& named : chosen) {
      const auto time = [&](int32_t batch) {
        return time_decode(rig.device(), tuning, rows, named.settings, batch);
      };
      std::printf("  %s %.1f/%.1f", named.name.c_str(), time(1), time(8));
    }
    std::printf("\n");
  }
}

// A copy moves each byte twice, so half its time is what reading takes at the card's bandwidth.
double time_to_read(gpu::Device& device, const void* address, size_t bytes) {
  using namespace gpu::cuda;
  Status (*copy)(Address, Address, size_t, Stream) = nullptr;
  platform::SharedLibrary("libcuda.so.1").bind("cuMemcpyDtoDAsync_v2", copy);
  const PrimaryContext context(0);
  const auto target = device.allocate(bytes, gpu::Memory::kDevice);
  constexpr int32_t kCopies = 4;
  const double time = median_time([&](int32_t) {
    for (int32_t count = 0; count < kCopies; ++count) {
      check(context.call(copy, std::bit_cast<Address>(target->address()), std::bit_cast<Address>(address),
                         bytes, nullptr),
            "copy");
    }
    check(context.call(driver().cuStreamSynchronize, nullptr), "wait");
  });
  return time / kCopies / 2;
}

void print_canvas(Rig& rig, int32_t row_count, int32_t size) {
  std::vector<std::vector<float>> logits = make_rows(size, false);
  logits.reserve(row_count);
  while (std::ssize(logits) < row_count) logits.push_back(logits[logits.size() % kRows]);
  const std::vector<double> uniforms(row_count, 0.6);
  const Canvas canvas{rig.stage(logits), uniforms, 0.8};
  std::vector<CanvasCell> cells(row_count);
  const size_t bytes = sizeof(float) * row_count * size;
  const double reading = time_to_read(rig.device(), canvas.rows.front().data, bytes);
  std::printf("reading the canvas: %.1f, at %.0f GB/s\n", reading,
              static_cast<double>(bytes) / reading / 1000);
  Recorder recorder(rig.device());
  for (const uint32_t threads : {32U, 64U, 128U}) {
    for (const uint32_t slice : {2048U, 4096U, 8192U}) {
      gpu::GpuSampler gpu(recorder, {.canvas_threads = threads, .canvas_slice_size = slice});
      const double time = median_time([&](int32_t) { gpu.reduce_canvas(canvas, cells); });
      std::printf("canvas, threads %u, slice %u: %.1f (%.2fx):", threads, slice, time, time / reading);
      print_shares(recorder);
      std::printf("\n");
    }
  }
}

}  // namespace
}  // namespace gesso::test

// `small` only shows that the program works.
int main(int count, char** words) try {
  using namespace gesso::test;
  const bool is_small = count > 1 && std::string_view(words[1]) == "small";
  const std::vector<int32_t> sizes = is_small ? std::vector{300} : std::vector{32000, 151936, 262144};
  if (is_small) repeats = 1;
  Rig rig;
  std::printf("%s\n", rig.device().name().c_str());
  print_decode(rig, sizes);
  print_sweep(rig, sizes.back());
  print_canvas(rig, is_small ? kRows : 256, sizes.back());
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
