// The products' kernels and their plans, on the emulator or, with GESSO_TEST_DEVICE=cuda, on a card. The
// reference is ggml's CPU back end, given the same weights as floats.
#include <ggml-backend-impl.h>
#include <ggml-impl.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <random>
#include <string_view>
#include <utility>

#include "../kernels/ggml/library.h"
#include "../sampler/harness.h"
#include "emulator.h"
#include "models/cuda/card.h"
#include "models/cuda/products.h"
#include "models/ggml/operations.h"

namespace gesso::test {
namespace {

using namespace models;
using namespace models::cuda;

constexpr std::array kTypes{GGML_TYPE_Q4_K, GGML_TYPE_Q6_K, GGML_TYPE_Q5_0, GGML_TYPE_Q8_0};
constexpr Capabilities kH100{227 * 1024, kHopperTilings};
constexpr Capabilities kA100{163 * 1024, kAmpereTilings};
constexpr Capabilities kGeForce{99 * 1024, kAmpereTilings};

bool is_on_card() {
  const char* device = std::getenv("GESSO_TEST_DEVICE");
  return device != nullptr && std::string_view(device) == "cuda";
}

Owned<ggml_backend> open_backend(bool on_card) {
  open_ggml();
  return {api().ggml_backend_dev_init(on_card ? best_gpu() : cpu_device(), nullptr), api().ggml_backend_free};
}

// Counts what reaches the card or the emulator, and can make a mistake.
class Spy final : public Queue {
 public:
  // A real card stands in for a lesser one.
  Spy(ggml_backend_t backend, const Capabilities& card)
      : queue_(is_on_card() ? open_card(backend, card.tilings.narrow.has_warpgroups) : open_emulator(card)),
        shared_bytes_(std::min(card.shared_bytes, queue_->capabilities().shared_bytes)) {}

  [[nodiscard]] Capabilities capabilities() const override {
    return {shared_bytes_, queue_->capabilities().tilings};
  }
  void launch(const Launch& launch) override {
    kernels.push_back(launch.kernel);
    if (launch.kernel != dropped) queue_->launch(launch);
  }
  void follow_ggml() override { queue_->follow_ggml(); }
  void lead_ggml() override { queue_->lead_ggml(); }
  std::function<void()> record(std::function<void()> work) override {
    ++recordings;
    return queue_->record(std::move(work));
  }

  std::vector<Kernel> kernels;
  int32_t recordings = 0;
  std::optional<Kernel> dropped;

 private:
  std::unique_ptr<Queue> queue_;
  uint32_t shared_bytes_;
};

// A graph and its random operands, which are the same for the subject and the reference.
class Scene {
 public:
  using Build = std::function<std::vector<Tensor>(Scene&, const Operations&)>;

  // NOLINTNEXTLINE(bugprone-random-generator-seed): the subject and the reference must draw the same.
  Scene(ggml_backend_t backend, bool is_reference, const Build& build)
      : backend_(backend),
        is_reference_(is_reference),
        context_(make_context(kSize, api().ggml_graph_overhead_custom(kSize, false))),
        buffer_(nullptr, api().ggml_backend_buffer_free) {
    graph = api().ggml_new_graph_custom(context_.get(), kSize, false);
    results_ = build(*this, {.context = context_.get(), .norm_epsilon = 1e-6F, .graph = graph});
    for (Tensor result : results_) api().ggml_build_forward_expand(graph, result);
    buffer_.reset(api().ggml_backend_alloc_ctx_tensors_from_buft(
        context_.get(), api().ggml_backend_dev_buffer_type(backend->device)));
  }

  Tensor floats(const Shape& shape, float size = 1) {
    return operand(GGML_TYPE_F32, shape, [=, this](Tensor tensor) { upload(tensor, noise(tensor, size)); });
  }

  Tensor weights(ggml_type type, const Shape& shape) {
    return operand(is_reference_ ? GGML_TYPE_F32 : type, shape, [=, this](Tensor tensor) {
      std::vector<float> values = noise(tensor, 0.1F);
      const ggml_type_traits& traits = *api().ggml_get_type_traits(type);
      std::vector<std::byte> blocks(values.size() / traits.blck_size * traits.type_size);
      traits.from_float_ref(values.data(), blocks.data(), std::ssize(values));
      traits.to_float(blocks.data(), values.data(), std::ssize(values));
      return is_reference_ ? upload(tensor, values) : upload(tensor, blocks);
    });
  }

  // The first `used` of each token's ranking, as a router gives them. Only the first `popular` experts
  // appear.
  Tensor routing(int32_t experts, int32_t popular, int32_t used, int64_t tokens) {
    Tensor ranks = operand(GGML_TYPE_I32, {experts, tokens, 1, 1}, [=, this](Tensor tensor) {
      std::vector<int32_t> ids(experts * tokens);
      for (size_t at = 0; at < ids.size(); ++at) ids[at] = static_cast<int32_t>(at % experts);
      for (auto row = ids.begin(); row != ids.end(); row += experts)
        std::shuffle(row, row + popular, random_);
      upload(tensor, ids);
    });
    return api().ggml_view_2d(context_.get(), ranks, used, tokens, ranks->nb[1], 0);
  }

  // With new operands each time. Returns each row of each result.
  std::vector<std::vector<float>> compute() {
    api().ggml_backend_buffer_clear(buffer_.get(), 0xff);
    for (const auto& [tensor, fill] : operands_) fill(tensor);
    EXPECT_EQUAL(api().ggml_backend_graph_compute(backend_, graph), GGML_STATUS_SUCCESS);
    std::vector<std::vector<float>> rows;
    for (Tensor result : results_) {
      for (size_t at = 0; at < api().ggml_nbytes(result); at += result->nb[1])
        api().ggml_backend_tensor_get(result, rows.emplace_back(result->ne[0]).data(), at, result->nb[1]);
    }
    return rows;
  }

  ggml_cgraph* graph;

 private:
  static constexpr size_t kSize = 64;

  Tensor operand(ggml_type type, const Shape& shape, std::function<void(Tensor)> fill) {
    Tensor tensor = api().ggml_new_tensor(context_.get(), type, GGML_MAX_DIMS, shape.data());
    return operands_.emplace_back(tensor, std::move(fill)).first;
  }

  std::vector<float> noise(Tensor tensor, float size) {
    std::vector<float> values(tensor->ne[0] * tensor->ne[1] * tensor->ne[2]);
    for (float& value : values) value = size * std::uniform_real_distribution<float>(-1, 1)(random_);
    return values;
  }

  template <typename Element>
  static void upload(Tensor tensor, const std::vector<Element>& values) {
    api().ggml_backend_tensor_set(tensor, values.data(), 0, values.size() * sizeof(Element));
  }

  ggml_backend_t backend_;
  bool is_reference_;
  Owned<ggml_context> context_;
  Owned<ggml_backend_buffer> buffer_;
  std::minstd_rand random_;
  std::vector<std::pair<Tensor, std::function<void(Tensor)>>> operands_;
  std::vector<Tensor> results_;
};

void expect_agreement(Scene& subject, Scene& reference, double tolerance = 3e-3) {
  const auto found = subject.compute();
  const auto wanted = reference.compute();
  for (size_t row = 0; row < wanted.size(); ++row) {
    double size = 0;
    double error = 0;
    for (size_t at = 0; at < wanted[row].size(); ++at) {
      size = std::hypot(size, wanted[row][at]);
      error = std::hypot(error, found[row][at] - wanted[row][at]);
    }
    EXPECT_NEAR(error, 0, tolerance * size);
  }
}

struct Rig {
  explicit Rig(const Capabilities& card = kH100, const Choice& choice = {})
      : spy(backend.get(), card), runner(backend.get(), spy, choice) {}

  // Returns the kernels that it took.
  std::vector<Kernel> check(const Scene::Build& build, double tolerance = 3e-3) {
    Scene subject(backend.get(), false, build);
    Scene reference(cpu.get(), true, build);
    expect_agreement(subject, reference, tolerance);
    return std::exchange(spy.kernels, {});
  }

  Owned<ggml_backend> cpu = open_backend(false);
  Owned<ggml_backend> backend = open_backend(is_on_card());
  Spy spy;
  Runner runner;
};

Scene::Build product(ggml_type type, int64_t columns, int64_t rows, int64_t tokens, float size = 1) {
  return [=](Scene& scene, const Operations& op) {
    Tensor weights = scene.weights(type, {columns, rows, 1, 1});
    return std::vector{op.project(weights, scene.floats({columns, tokens, 1, 1}, size))};
  };
}

// A block's experts, with an operation of ggml's at each end.
Scene::Build experts(int32_t count, int32_t popular, int32_t used, int64_t tokens) {
  return [=](Scene& scene, const Operations& op) {
    Tensor chosen = op.run_next(scene.routing(count, popular, used, tokens));
    Tensor x = op.scale(scene.floats({256, tokens, 1, 1}), 3);
    Tensor input = op.reshape(op.normalize(x, scene.floats({256, 1, 1, 1})), 256, 1, tokens);
    Tensor both =
        api().ggml_mul_mat_id(op.context, scene.weights(GGML_TYPE_Q4_K, {256, 192, count, 1}), input, chosen);
    Tensor down = scene.weights(GGML_TYPE_Q5_0, {96, 36, count, 1});
    return std::vector{
        op.scale(api().ggml_mul_mat_id(op.context, down, api().ggml_geglu(op.context, both), chosen), 2)};
  };
}

using enum Kernel;
using Kernels = std::vector<Kernel>;

void check_edges_of_tiles(const Capabilities& card) {
  Rig rig(card);
  const auto [narrow, wide] = card.tilings;
  for (const ggml_type type : kTypes) {
    const int64_t block = api().ggml_get_type_traits(type)->blck_size;
    for (const auto& [columns, rows, tokens] : std::initializer_list<std::array<int64_t, 3>>{
             {block, 32, 1}, {256 + block, narrow.rows() + 4, narrow.tokens}, {1024, 36, wide.tokens + 1}}) {
      set_context(
          text(api().ggml_get_type_traits(type)->type_name, " ", columns, " x ", rows, " x ", tokens));
      const Kernel tiling = tokens > narrow.tokens ? kMultiplyWide : kMultiplyNarrow;
      EXPECT(rig.check(product(type, columns, rows, tokens)) == Kernels{kPrepareInputs, tiling});
    }
  }
}

TEST(every_format_is_right_at_the_edges_of_amperes_tiles) { check_edges_of_tiles(kA100); }
TEST(every_format_is_right_at_the_edges_of_hoppers_tiles) { check_edges_of_tiles(kH100); }

TEST(activations_may_be_zero_or_beyond_half_precision) {
  Rig rig;
  for (const float size : {0.0F, 1e-12F, 1e12F}) rig.check(product(GGML_TYPE_Q4_K, 256, 32, 3, size));
}

TEST(a_card_with_little_shared_memory_gets_narrow_tiles) {
  EXPECT(Rig(kGeForce).check(product(GGML_TYPE_Q8_0, 64, 32, 70)) ==
         Kernels{kPrepareInputs, kMultiplyNarrow});
}

TEST(any_routing_is_right_and_is_sorted_once) {
  Rig rig;
  const auto twice = [](Kernel tiling) {
    return Kernels{kSortChoices, kPrepareInputs, tiling, kPrepareInputs, tiling};
  };
  EXPECT(rig.check(experts(8, 8, 2, 1)) == twice(kMultiplyNarrow));
  EXPECT(rig.check(experts(8, 8, 3, 20)) == twice(kMultiplyNarrow));
  // Every token takes the same two experts, and the rest are idle.
  EXPECT(rig.check(experts(8, 2, 2, 70)) == twice(kMultiplyNarrow));
  EXPECT(rig.check(experts(3, 3, 2, 100)) == twice(kMultiplyWide));
}

TEST(products_of_one_input_are_one_launch_whatever_their_types) {
  const Kernels kernels = Rig().check([](Scene& scene, const Operations& op) {
    Tensor x = scene.floats({256, 5, 1, 1});
    Tensor input = op.normalize(x, scene.floats({256, 1, 1, 1}));
    const auto project = [&](ggml_type type, int64_t rows) {
      return op.project(scene.weights(type, {256, rows, 1, 1}), input);
    };
    return std::vector{project(GGML_TYPE_Q8_0, 260), project(GGML_TYPE_Q4_K, 108),
                       project(GGML_TYPE_Q6_K, 84), project(GGML_TYPE_Q5_0, 60)};
  });
  // Three is the most.
  EXPECT(kernels == Kernels{kPrepareInputs, kMultiplyNarrow, kPrepareInputs, kMultiplyNarrow});
}

TEST(twin_matrices_share_a_tile) {
  Rig rig;
  for (const ggml_type type : kTypes) {
    // 68 rows of Q6_K do not end with a whole chunk.
    for (const int64_t rows : {68, 136}) {
      set_context(text(api().ggml_get_type_traits(type)->type_name, " ", rows));
      rig.check([=](Scene& scene, const Operations& op) {
        Tensor x = scene.floats({256, 3, 1, 1});
        std::vector<Tensor> results(3);
        for (Tensor& result : results) result = op.project(scene.weights(type, {256, rows, 1, 1}), x);
        return results;
      });
    }
  }
}

TEST(a_norm_or_a_gate_is_absorbed_unless_something_else_reads_it) {
  for (const bool is_read : {false, true}) {
    const Scene::Build build = [=](Scene& scene, const Operations& op) {
      Tensor x = scene.floats({256, 5, 1, 1});
      Tensor input = op.normalize(x, scene.floats({256, 1, 1, 1}));
      Tensor gate = op.project(scene.weights(GGML_TYPE_Q4_K, {256, 64, 1, 1}), input);
      Tensor up = op.project(scene.weights(GGML_TYPE_Q4_K, {256, 64, 1, 1}), input);
      Tensor hidden = api().ggml_geglu_split(op.context, gate, up);
      Tensor output = op.project(scene.weights(GGML_TYPE_Q8_0, {64, 32, 1, 1}), hidden);
      return is_read ? std::vector{output, op.scale(input, 2), op.scale(hidden, 2)} : std::vector{output};
    };
    Rig rig;
    rig.check(build);
    const Scene scene(rig.backend.get(), false, build);
    const Plan plan = make_plan(*scene.graph, {}, kH100, nullptr);
    EXPECT_EQUAL(plan.steps.size(), is_read ? 7U : 4U);
  }
}

TEST(other_types_and_shapes_and_what_was_not_chosen_go_to_ggml) {
  // ggml rounds activations to 8 bits.
  constexpr double kTolerance = 0.03;
  EXPECT(Rig().check(product(GGML_TYPE_Q4_0, 256, 32, 3), kTolerance).empty());
  EXPECT(Rig().check(product(GGML_TYPE_Q8_0, 256, 33, 3), kTolerance).empty());
  Rig rig(kH100, {.dense = false, .experts = true});
  EXPECT(rig.check(product(GGML_TYPE_Q8_0, 256, 32, 3), kTolerance).empty());
  EXPECT(!rig.check(experts(4, 4, 2, 2)).empty());
}

TEST(a_graph_that_comes_again_is_recorded_until_it_or_the_scratch_changes) {
  Rig rig;
  Scene subject(rig.backend.get(), false, experts(4, 4, 2, 3));
  Scene reference(rig.cpu.get(), true, experts(4, 4, 2, 3));
  const auto recordings_after = [&](int32_t runs) {
    for (int32_t run = 0; run < runs; ++run) expect_agreement(subject, reference);
    return rig.spy.recordings;
  };
  EXPECT_EQUAL(recordings_after(3), 0);
  subject.graph->uid = 1;
  EXPECT_EQUAL(recordings_after(1), 0);
  EXPECT_EQUAL(recordings_after(3), 1);
  rig.check(product(GGML_TYPE_Q8_0, 1024, 32, 20));
  EXPECT_EQUAL(recordings_after(2), 2);
  subject.graph->uid = 2;
  EXPECT_EQUAL(recordings_after(1), 2);
  EXPECT_EQUAL(recordings_after(1), 3);
}

TEST(the_self_test_passes_and_notices_a_kernel_that_does_nothing) {
  const Owned<ggml_backend> backend = open_backend(is_on_card());
  Spy spy(backend.get(), kH100);
  EXPECT_EQUAL(self_test(backend.get(), spy).value_or("nothing"), "nothing");
  spy.dropped = kMultiplyWide;
  EXPECT_EQUAL(self_test(backend.get(), spy).value_or("nothing"),
               "their products of q4_K weights were wrong");
  spy.dropped = kMultiplyNarrow;
  EXPECT_EQUAL(self_test(backend.get(), spy).value_or("nothing"),
               "their products of q4_K experts were wrong");
}

TEST(only_a_cuda_back_end_is_given_the_kernels) {
  const Owned<ggml_backend> backend = open_backend(is_on_card());
  const Products products(backend.get());
  EXPECT_EQUAL(products.report().has_value(), is_on_card());
  if (products.report()) EXPECT_EQUAL(products.report()->obstacle.value_or("none"), "none");
}

}  // namespace
}  // namespace gesso::test
