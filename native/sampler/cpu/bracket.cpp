#include "sampler/cpu/bracket.h"

#include <algorithm>
#include <cmath>
#include <span>

#include "sampler/core/formulas.h"
#include "sampler/core/route.h"
#include "sampler/cpu/float_order.h"

namespace gesso::sampler::cpu {
namespace {

// The first levels to try, in nats from where the order starts. Most rows of a real model are cut within
// them, and few of their blocks reach so high, so these sweeps cost almost nothing.
constexpr double kNear = 3;
constexpr double kMiddle = 6;
constexpr double kFar = 9;

// Ties arrive in order, however many they are, and must not cost a sort.
template <typename Order>
void sort_unless_sorted(Candidates& candidates, Order order) {
  if (!std::is_sorted(candidates.begin(), candidates.end(), order)) {
    std::sort(candidates.begin(), candidates.end(), order);
  }
}

}  // namespace

Bracket::Bracket(BlockedRow& row, const Totals& totals, double p, int32_t min_keep,
                 std::optional<double> mean)
    : row_(row),
      totals_(totals),
      wanted_mass_(p * totals.mass),
      wanted_count_(std::max(min_keep, 1)),
      mean_(mean),
      inner_{next_above(level_at(0)), {0, 0}},
      outer_{mean ? -kInfinity : -kLargest, {row.size(), totals.mass}} {}

Bracket Bracket::for_top_p(BlockedRow& row, double p, int32_t min_keep, float floor) {
  Bracket bracket(row, row.weigh(), p, min_keep, std::nullopt);
  bracket.outer_.level = floor;
  bracket.open(p);
  return bracket;
}

Bracket Bracket::for_typical(BlockedRow& row, double p, int32_t min_keep) {
  const Totals totals = row.weigh();
  Bracket bracket(row, totals, p, min_keep, row.best() - totals.mean_depth * row.temperature());
  bracket.open(p);
  return bracket;
}

float Bracket::level_at(double distance) const {
  return saturate((mean_ ? 0.0 : row_.best()) - distance * row_.temperature());
}

Interval Bracket::prefix(float level) const {
  if (!mean_) return {level, kInfinity};
  return {round_up(*mean_ + level), round_down(*mean_ - level)};
}

bool Bracket::suffices(Tally tally) const {
  return tally.count >= wanted_count_ && (mean_ ? tally.mass > wanted_mass_ : tally.mass >= wanted_mass_);
}

bool Bracket::is_short() const { return outer_.tally.count <= kShortList; }

void Bracket::open(double p) {
  probe(level_at(kNear), level_at(kMiddle));
  if (outer_.level >= level_at(kMiddle)) return;
  // Tokens deeper than this cannot together hold the mass that is to be dropped.
  const double deepest = std::log(row_.size() / (1 - p)) - totals_.log_mass;
  probe(level_at(std::min(kFar, deepest)), level_at(deepest));
}

void Bracket::probe(float first, float second) {
  const auto within = [&](float level) { return std::clamp(level, outer_.level, next_below(inner_.level)); };
  const float high = within(std::max(first, second));
  const float low = within(std::min(first, second));
  const Tallies tallies = row_.tally(prefix(high), prefix(low));
  for (const Side side : {Side{high, tallies.inner}, Side{low, tallies.outer}}) {
    if (side.level < outer_.level) continue;
    // Nothing past the outer level is kept, even if it falls short.
    (suffices(side.tally) || side.level == outer_.level ? outer_ : inner_) = side;
  }
}

void Bracket::bisect_with(float level) { probe(level, bit_midpoint(outer_.level, inner_.level)); }

// Aims both pivots at where the cut would be if mass were spread evenly. Whenever that fails to halve the
// undecided tokens it bisects bit patterns instead, so the number of sweeps is bounded for any row.
void Bracket::converge() {
  bool aims = true;
  while (undecided() > kShortList && !are_adjacent(outer_.level, inner_.level)) {
    const int32_t before = undecided();
    const double share = (wanted_mass_ - inner_.tally.mass) / (outer_.tally.mass - inner_.tally.mass);
    const double width = double{inner_.level} - outer_.level;
    const auto level = [&](double fraction) { return saturate(inner_.level - fraction * width); };
    if (!std::isfinite(share * width)) {
      bisect_with(outer_.level);
    } else if (aims) {
      probe(level(share - 0.125), level(share + 0.03125));
    } else {
      bisect_with(level(0.5));
    }
    aims = undecided() <= before / 2;
  }
}

void Bracket::list_undecided(Candidates& candidates) {
  const Interval outer = prefix(outer_.level);
  candidates.clear();
  if (inner_.tally.count == 0) {
    row_.gather(outer, row_.size(), candidates);
  } else {
    const Interval inner = prefix(inner_.level);
    if (mean_) row_.gather({next_above(inner.high), outer.high}, row_.size(), candidates);
    row_.gather({outer.low, next_below(inner.low)}, row_.size(), candidates);
  }
  if (mean_) {
    sort_unless_sorted(candidates, nearer_to(*mean_ / row_.temperature()));
  } else {
    sort_unless_sorted(candidates, kRanksBefore);
  }
}

bool Bracket::cut(Candidates& candidates) {
  converge();
  if (is_short()) inner_.tally = {0, 0};
  list_undecided(candidates);

  const double best = row_.best() / row_.temperature();
  Tally tally = inner_.tally;
  size_t kept = 0;
  for (; kept < candidates.size() && !suffices(tally); ++kept) {
    tally.count += 1;
    tally.mass += std::exp(candidates[kept].logit - best);
  }
  if (inner_.tally.count == 0 && kept <= kShortList) {
    candidates.resize(kept);
    return true;
  }
  row_.clip(prefix(outer_.level));
  for (const Candidate& candidate : std::span(candidates).subspan(kept))
    row_.set(candidate.token, -kInfinity);
  return false;
}

}  // namespace gesso::sampler::cpu
