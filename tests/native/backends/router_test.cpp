// Needs the stand-ins for Apple's libraries and NVIDIA's driver:
// tests/engine/process/hardware/backends/router.test.ts runs it.
#include "sampler/router.h"
#include "sampler/host.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdio>
#include <cstring>
#include <string>
#include <utility>
#include <vector>

#include "../sampler/fixtures.h"
#include "../sampler/harness.h"
#include "sampler/cpu/instruction_sets.h"

namespace gesso::test {
namespace {

using namespace sampler;
using enum Stage;

constexpr int32_t kSize = 1500;
constexpr int32_t kRows = 4;

// A tensor of logits. In opaque memory its addresses lead nowhere, as Vulkan's do.
class Tensor final : public Source {
 public:
  explicit Tensor(Home home) : home_(home) {
    Random random(1);
    logits_ = make_logits(Shape::kFlat, kSize * kRows, random);
  }

  [[nodiscard]] Home home() const override { return home_; }
  [[nodiscard]] std::string memory_name() const override { return "Test0"; }
  [[nodiscard]] const void* address() const override {
    return home_ == Home::kOpaque ? std::bit_cast<const float*>(uintptr_t{4096}) : logits_.data();
  }
  void copy(const void* from, std::span<std::byte> to) const override {
    copied += to.size() / sizeof(float);
    const ptrdiff_t offset = static_cast<const float*>(from) - static_cast<const float*>(address());
    std::memcpy(to.data(), &logits_.at(offset), to.size());
  }

  [[nodiscard]] Row row(size_t index) const {
    return {static_cast<const float*>(address()) + index * kSize, kSize, Format::kF32};
  }
  [[nodiscard]] Row host_row(size_t index) const { return {&logits_[index * kSize], kSize, Format::kF32}; }

  // Until it is awaited, the tensor holds another step's logits.
  void begin_writing() {
    std::ranges::reverse(logits_);
    is_being_written_ = true;
  }
  [[nodiscard]] bool is_being_written() const override { return is_being_written_; }
  void await() override {
    if (std::exchange(is_being_written_, false)) std::ranges::reverse(logits_);
  }

  // In logits.
  mutable int64_t copied = 0;

 private:
  Home home_;
  bool is_being_written_ = false;
  std::vector<float> logits_;
};

Sampler sampler_with(std::vector<Stage> stages, Target target, bool check = false) {
  Settings settings = settings_with(kSize, std::move(stages));
  settings.repeat_penalty = 1.3;
  settings.smoothing_factor = 0.2;
  return {settings, std::vector<int32_t>{1, 2, 3}, target, check};
}

// Draws a row with each sampler in one call, and expects the reference's tokens. `mask` is for the last.
std::vector<Draw> draw(Router& router, const Tensor& tensor, const std::vector<Sampler>& samplers,
                       Mask mask = {}) {
  std::vector<Draw> draws(samplers.size());
  std::vector<Request> requests;
  requests.reserve(samplers.size());
  for (size_t index = 0; index < samplers.size(); ++index) {
    requests.push_back({&samplers[index], samplers[index].next_step(), tensor.row(index), &draws[index]});
  }
  requests.back().step.mask = mask;
  router.draw(requests);
  for (size_t index = 0; index < samplers.size(); ++index) {
    Draw expected;
    backend_for(Target::kReference).draw(requests[index].step, tensor.host_row(index), expected);
    EXPECT_EQUAL(draws[index].token, expected.token);
  }
  return draws;
}

Dispatch reduce(Router& router, const Tensor& tensor, Target wanted) {
  const std::vector<Row> rows{tensor.row(0), tensor.row(1), tensor.row(3)};
  const std::vector<double> uniforms{0.1, 0.5, 0.9};
  std::vector<CanvasCell> cells(rows.size());
  const Canvas canvas{rows, uniforms, 0.8};
  const Dispatch dispatch = router.reduce(canvas, wanted, 1, cells);
  const int64_t copied = tensor.copied;
  EXPECT_EQUAL(router.check(canvas, 1, cells), 0);
  tensor.copied = copied;
  return dispatch;
}

std::string describe(const Dispatch& dispatch) {
  const std::string name(dispatch.target == cpu::supported_targets().back() ? "cpu"
                                                                            : name_of(dispatch.target));
  const std::string detour =
      dispatch.detour ? text(", ", name_of(dispatch.detour->from), " ", dispatch.detour->cause) : "";
  return name + (dispatch.copied ? " copied" : " in place") + detour;
}

TEST(each_home_and_choice_has_its_route) {
  const Target cpu = cpu::supported_targets().back();
  const std::array homes{Home::kHost, Home::kUnified, Home::kCuda, Home::kOpaque};
  const std::vector<std::pair<Target, std::array<const char*, 4>>> table{
      {Target::kAutomatic, {"cpu in place", "cpu in place", "cuda in place", "cpu copied"}},
      {cpu, {"cpu in place", "cpu in place", "cpu copied", "cpu copied"}},
      {Target::kReference,
       {"reference in place", "reference in place", "reference copied", "reference copied"}},
      {Target::kAccelerate,
       {"accelerate in place", "accelerate in place", "accelerate copied", "accelerate copied"}},
      {Target::kMetal, {"metal copied", "metal in place", "metal copied", "metal copied"}},
      {Target::kCuda, {"cuda copied", "cuda copied", "cuda in place", "cuda copied"}},
  };
  for (size_t column = 0; column < homes.size(); ++column) {
    Tensor tensor(homes[column]);
    Router router(&tensor);
    EXPECT_EQUAL(router.obstacle().has_value(), homes[column] == Home::kOpaque);
    for (const auto& [wanted, routes] : table) {
      set_context(routes[column]);
      tensor.copied = 0;
      const Draw drawn = draw(router, tensor, {sampler_with({kTopK, kTemperature}, wanted)}).front();
      EXPECT_EQUAL(describe(drawn.dispatch), routes[column]);
      EXPECT_EQUAL(describe(reduce(router, tensor, wanted)), routes[column]);
      EXPECT_EQUAL(tensor.copied, drawn.dispatch.copied && !is_readable(homes[column]) ? 4 * kSize : 0);
    }
  }
}

TEST(a_step_waits_once_and_copies_only_the_rows_that_are_declined) {
  for (const auto& [home, target] :
       {std::pair{Home::kCuda, Target::kCuda}, {Home::kUnified, Target::kMetal}}) {
    Tensor tensor(home);
    Router router(&tensor);
    std::vector<Sampler> samplers{sampler_with({kPenalties, kTopK, kTopP}, target),
                                  sampler_with({kTopP}, target), sampler_with({kTemperature}, target),
                                  sampler_with({kMinP}, target)};
    for (const Draw& drawn : draw(router, tensor, samplers)) EXPECT(drawn.dispatch.target == target);
    EXPECT_EQUAL(router.waits(), 1);
    EXPECT_EQUAL(tensor.copied, 0);

    samplers[1] = sampler_with({kSmoothing}, target);
    const std::vector<int32_t> banned{draw(router, tensor, samplers).back().token};
    const std::vector<uint32_t> allowed((kSize + 31) / 32, 0x0ff00ff0);
    tensor.copied = 0;
    const std::vector<Draw> draws = draw(router, tensor, samplers, {banned, allowed});
    const std::string host = text(home == Home::kCuda ? "cpu copied, " : "cpu in place, ", name_of(target));
    EXPECT_EQUAL(describe(draws[1].dispatch), host + " stages");
    for (const size_t row : {0, 2, 3}) EXPECT(draws[row].dispatch.target == target);
    EXPECT_EQUAL(tensor.copied, home == Home::kCuda ? kSize : 0);

    const int64_t waits = router.waits();
    std::vector<CanvasCell> cell(1);
    const Row row = tensor.row(2);
    const double uniform = 0.5;
    router.reduce({{&row, 1}, {&uniform, 1}, 1}, target, 1, cell);
    EXPECT_EQUAL(router.waits() - waits, 1);
  }
}

TEST(nothing_reads_logits_that_are_still_being_written) {
  Tensor tensor(Home::kCuda);
  Router router(&tensor);
  for (const Target wanted : {Target::kAutomatic, Target::kReference, Target::kMetal}) {
    for (const Stage stage : {kTopK, kSmoothing}) {
      tensor.begin_writing();
      draw(router, tensor, {sampler_with({stage}, wanted)});
      EXPECT(!tensor.is_being_written());
    }
    tensor.begin_writing();
    reduce(router, tensor, wanted);
  }
}

TEST(a_checked_step_on_a_gpu_carries_the_token_of_the_reference) {
  Tensor tensor(Home::kCuda);
  Router router(&tensor);
  const std::vector<Draw> draws =
      draw(router, tensor,
           {sampler_with({kTopP}, Target::kAutomatic, true), sampler_with({kTopP}, Target::kAutomatic)});
  EXPECT_EQUAL(describe(draws[0].dispatch), "cuda in place");
  EXPECT(draws[0].expected == draws[0].token && !draws[1].expected);
}

TEST(the_check_of_a_canvas_counts_each_wrong_cell) {
  Tensor tensor(Home::kOpaque);
  Router router(&tensor);
  const std::vector<Row> rows{tensor.row(0), tensor.row(1), tensor.row(2), tensor.row(3)};
  const std::vector<double> uniforms(kRows, 0.5);
  std::vector<CanvasCell> cells(kRows);
  router.reduce({rows, uniforms, 1}, Target::kAutomatic, 1, cells);
  cells[0].argmax += 1;
  cells[1].drawn += 20;
  cells[2].entropy += 0.01;
  EXPECT_EQUAL(router.check({rows, uniforms, 1}, 1, cells), 3);
}

TEST(a_banned_token_has_no_chance_wherever_the_canvas_is_reduced) {
  for (const auto& [home, wanted] : {std::pair{Home::kCuda, Target::kAutomatic},
                                     {Home::kCuda, Target::kReference},
                                     {Home::kOpaque, Target::kAutomatic},
                                     {Home::kHost, Target::kAutomatic},
                                     {Home::kHost, Target::kMetal}}) {
    Tensor tensor(home);
    Router router(&tensor);
    const Row row = tensor.row(0);
    const double uniform = 0.5;
    CanvasCell free;
    CanvasCell limited;
    router.reduce({{&row, 1}, {&uniform, 1}, 0}, wanted, 1, {&free, 1});
    router.reduce({{&row, 1}, {&uniform, 1}, 0, false, {&free.argmax, 1}}, wanted, 1, {&limited, 1});
    EXPECT(limited.argmax != free.argmax && limited.argmax != kNoToken);
  }
}

TEST(rows_that_are_not_f32_are_left_to_the_cpu) {
  Random random(2);
  const StoredRow stored(make_logits(Shape::kPeaked, kSize, random), Format::kBF16);
  for (const Target target : {Target::kAccelerate, Target::kMetal, Target::kCuda}) {
    const Sampler sampler = sampler_with({kTopK}, target);
    Draw drawn;
    const Request request{&sampler, sampler.next_step(), stored.row(), &drawn};
    Router router;
    router.draw({&request, 1});
    EXPECT_EQUAL(describe(drawn.dispatch), text("cpu in place, ", name_of(target), " format"));
  }
}

// With a fault planted in a stand-in, this prints where a token and a canvas went, and why.
TEST(sampling_goes_on_whatever_fails) {
  for (const auto& [home, target] : {std::pair{Home::kUnified, Target::kAccelerate},
                                     {Home::kUnified, Target::kMetal},
                                     {Home::kCuda, Target::kCuda}}) {
    Tensor tensor(home);
    Router router(&tensor);
    const std::vector<Sampler> samplers{sampler_with({kTopP}, target), sampler_with({kTopK}, target)};
    if (home == Home::kCuda) tensor.begin_writing();
    for (const Dispatch& dispatch :
         {draw(router, tensor, samplers).back().dispatch, reduce(router, tensor, target)}) {
      std::puts(text(describe(dispatch), dispatch.detour ? text(": ", dispatch.detour->reason) : "").c_str());
    }
  }
}

}  // namespace
}  // namespace gesso::test
