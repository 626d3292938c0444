#include "sampler/cpu/cpu_backend.h"

#include "sampler/core/logit.h"
#include "sampler/cpu/support.h"

namespace gesso::sampler::cpu {

void CpuBackend::draw(const Step& step, Row row, Draw& result) {
  scratch_.reserve(step.settings);
  result.token = kNoToken;
  result.algorithm = step.route;
  result.capped = false;
  result.nan_count = row_.open(row);
  const double model_best = row_.best();
  if (model_best == -kInfinity) return;

  const Totals model = step.top_count > 0 ? row_.weigh() : Totals{};
  list_top(row_, model, step.top_count, scratch_.candidates, result.model);
  result.trace.open(step, result.model, model_best + model.log_mass, model.entropy());
  row_.apply(step.mask);
  if (!step.mask.empty() && row_.best() == -kInfinity) return;

  Support support(step, row_, scratch_);
  for (size_t index = 0; index < step.settings.stages.size(); ++index) {
    if (!support.run_stage(index)) return;
    support.sift(step.settings.stages[index], result.trace);
  }
  support.draw(result);
  result.model.logprob = sanitize(logit_at(row, result.token)) - model_best - model.log_mass;
}

}  // namespace gesso::sampler::cpu
