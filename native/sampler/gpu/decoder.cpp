#include "sampler/gpu/decoder.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <stdexcept>
#include <string>

#include "sampler/cpu/gumbel_max.h"

namespace gesso::sampler::gpu {
namespace {

// Typical sampling can drop the best token, and a low temperature can then leave too little for integer sums.
constexpr uint64_t kLeastMass = uint64_t{1} << (kWeightBits - 12);

Algorithm algorithm_of(const Plan& plan) {
  if (plan.ending == Ending::kBest) return Algorithm::kArgmax;
  if (plan.ending == Ending::kList) return Algorithm::kSelectFirst;
  return plan.cut == Cut::kNone ? Algorithm::kGumbelMax : Algorithm::kRejection;
}

double log_mass_of(const Result& result) {
  return std::log(std::ldexp(static_cast<double>(result.mass), -static_cast<int>(kWeightBits)));
}

double entropy_of(const Result& result) {
  const double mean_depth = static_cast<double>(result.weighted_depth) / static_cast<double>(result.mass);
  return std::max(0.0, log_mass_of(result) + std::numbers::ln2 * mean_depth);
}

// The kernels run their filters as one, so which removed a token is known only if there was no other.
Fate fate_on_device(const Step& step, const Program& program, const Trace& trace) {
  Fate fate = Fate::kKept;
  for (size_t index = program.patch_end; index < program.host_begin; ++index) {
    const Stage stage = step.settings.stages[index];
    if (stage == Stage::kXtc || (stage == Stage::kTemperature && !is_greedy(step.settings))) continue;
    fate = fate == Fate::kKept || fate == trace.fate_at(stage) ? trace.fate_at(stage) : Fate::kUnknown;
  }
  return fate == Fate::kKept ? Fate::kUnknown : fate;
}

// Of a wide support only the likeliest come back, and a token that is not among them may or may not be in it.
void trace_wide(const Logprobs& final, bool is_whole, Fate removed, Trace& trace) {
  for (Trace::Entry& entry : trace.entries()) {
    if (entry.fate != Fate::kKept) continue;
    const auto found = std::ranges::find(final.top, entry.token, &TokenLogprob::token);
    if (found != final.top.end()) {
      entry.chance = std::exp(found->logprob);
    } else {
      entry.fate = is_whole ? removed : Fate::kUnknown;
      entry.chance = is_whole ? 0 : std::numeric_limits<double>::quiet_NaN();
    }
  }
}

}  // namespace

void Decoder::draw(Queue& queue, const Tuning& tuning, std::span<Job> jobs, const AwaitModel& await_model) {
  tasks_.clear();
  orders_.clear();
  for (Job& job : jobs) job.decline = add_order(job);
  if (!orders_.empty()) {
    tasks_.run(queue, tuning, await_model);
  } else if (await_model) {
    await_model();
  }
  for (const Order& order : orders_) order.job->decline = finish(order);
}

Decline Decoder::add_order(Job& job) {
  const Step& step = *job.step;
  if (job.row.size != step.settings.vocabulary_size) {
    throw std::invalid_argument("a row has " + std::to_string(job.row.size) +
                                " logits, but its sampler expects " +
                                std::to_string(step.settings.vocabulary_size));
  }
  if (job.row.format != Format::kF32) return Decline::kFormat;
  Order order{&job, program_for(step)};
  if (order.program.decline != Decline::kNone) return order.program.decline;

  Plan& plan = order.program.plan;
  plan.patch = tasks_.add_patch(step, order.program.patch_end);
  order.task = tasks_.add(plan, job.row);
  if (step.top_count > 0) {
    Plan top = plan_for_top(job.row.size, step.top_count);
    order.model_task = order.patched_task = tasks_.add(top, job.row);
    if (plan.ending == Ending::kDraw && plan.patch.layer_count > 0) {
      top.patch = plan.patch;
      order.patched_task = tasks_.add(top, job.row);
    }
  }
  if (step.settings.trace) order.entropy_task = tasks_.add(plan_for_entropy(job.row.size), job.row);
  orders_.push_back(order);
  return Decline::kNone;
}

Decline Decoder::finish(const Order& order) {
  const Step& step = *order.job->step;
  const Result& result = tasks_.result(order.task);
  const bool has_top = step.top_count > 0;
  if (result.status == Status::kOutOfRange) return Decline::kOutOfRange;
  if (has_top && tasks_.result(order.model_task).status == Status::kOutOfRange) return Decline::kOutOfRange;

  Draw& draw = *order.job->result;
  draw.token = kNoToken;
  draw.algorithm = algorithm_of(order.program.plan);
  draw.nan_count = static_cast<int32_t>(result.nan_count);
  draw.capped = result.status == Status::kCapped;
  draw.model.top.clear();
  draw.final.top.clear();
  if (result.status == Status::kEmpty) return Decline::kNone;

  describe_model(order);
  float unpatched = result.chosen.unpatched;
  const Decline decline =
      order.program.plan.ending == Ending::kDraw ? finish_draw(order) : finish_list(order, unpatched);
  if (decline != Decline::kNone || !has_top) return decline;

  const Result& model = tasks_.result(order.model_task);
  draw.model.logprob = double{unpatched} - model.best - std::log(double{model.row_mass});
  return Decline::kNone;
}

void Decoder::describe_model(const Order& order) {
  const Step& step = *order.job->step;
  Draw& draw = *order.job->result;
  double log_partition = 0;
  if (step.top_count > 0) {
    const Result& model = tasks_.result(order.model_task);
    const double log_mass = std::log(double{model.row_mass});
    list_top(order.model_task, step.top_count, 1, log_mass, draw.model);
    log_partition = model.best + log_mass;
  }
  const double entropy = step.settings.trace ? entropy_of(tasks_.result(order.entropy_task)) : 0;
  draw.trace.open(step, draw.model, log_partition, entropy);
}

// The reference's own stages run on the list, so the rest of the step is exactly the reference's.
Decline Decoder::finish_list(const Order& order, float& unpatched) {
  const Step& step = *order.job->step;
  const Program& program = order.program;
  const Result& result = tasks_.result(order.task);
  const std::span<const Listed> list = tasks_.list(order.task);
  if (result.count > list.size()) return Decline::kStages;

  const auto& stages = step.settings.stages;
  Candidates& candidates = scratch_.candidates;
  scratch_.reserve(step.settings);
  if (program.plan.ending == Ending::kBest) {
    candidates.assign(1, {result.chosen.logit, static_cast<int32_t>(result.chosen.token)});
  } else {
    read_list(order.task);
  }
  Draw& draw = *order.job->result;
  draw.trace.sift(fate_on_device(step, program, draw.trace), candidates);
  for (size_t index = program.patch_end; index < stages.size() && !candidates.empty(); ++index) {
    // The GPU's filters have had their effect, but the listed logits are still untempered.
    if (index >= program.host_begin || stages[index] == Stage::kTemperature) {
      reference::run_stage(stages[index], step, scratch_);
      draw.trace.sift(draw.trace.fate_at(stages[index]), candidates);
    }
  }
  if (candidates.empty()) return Decline::kNone;

  reference::describe(candidates, cpu::gumbel_max(candidates, step.noise), step.top_count, draw);
  if (ends_with(step.settings, Stage::kAdaptiveP)) draw.prior = scratch_.priors[draw.token];
  for (const Listed& listed : list) {
    if (static_cast<int32_t>(listed.token) == draw.token) unpatched = listed.unpatched;
  }
  return Decline::kNone;
}

Decline Decoder::finish_draw(const Order& order) {
  const Result& result = tasks_.result(order.task);
  if (result.mass < kLeastMass) return Decline::kOutOfRange;
  const Step& step = *order.job->step;
  const double log_mass = log_mass_of(result);
  const double temperature = order.program.temperature;

  Draw& draw = *order.job->result;
  draw.token = static_cast<int32_t>(result.chosen.token);
  draw.entropy = entropy_of(result);
  draw.final.logprob = std::min(0.0, (double{result.chosen.logit} - result.best) / temperature - log_mass);
  if (step.top_count > 0) list_top(order.patched_task, result.count, temperature, log_mass, draw.final);
  trace_wide(draw.final, draw.final.top.size() == result.count,
             fate_on_device(step, order.program, draw.trace), draw.trace);
  return Decline::kNone;
}

void Decoder::read_list(size_t task) {
  scratch_.candidates.clear();
  for (const Listed& listed : tasks_.list(task)) {
    scratch_.candidates.push_back({listed.logit, static_cast<int32_t>(listed.token)});
  }
  sort_by_rank(scratch_.candidates);
}

void Decoder::list_top(size_t task, size_t count, double temperature, double log_mass, Logprobs& logprobs) {
  read_list(task);
  const Candidates& ranked = scratch_.candidates;
  for (const Candidate& candidate : std::span(ranked).first(std::min(count, ranked.size()))) {
    logprobs.top.push_back(
        {candidate.token, (candidate.logit - ranked.front().logit) / temperature - log_mass});
  }
}

}  // namespace gesso::sampler::gpu
