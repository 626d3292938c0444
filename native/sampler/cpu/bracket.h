#pragma once

#include <cstdint>
#include <optional>

#include "sampler/core/candidate.h"
#include "sampler/cpu/blocked_row.h"

namespace gesso::sampler::cpu {

// Finds where top-p or typical sampling cuts a row, without sorting it.
//
// Both keep the shortest prefix of some order that has enough mass. A "level" names a prefix: for top-p
// the values from the level up, and for typical those within minus the level of the mean. The bracket
// holds an inner level whose prefix is too short and an outer one that is long enough, and each sweep of
// the row moves them together, until few enough tokens lie between to sort.
class Bracket {
 public:
  // No value below `floor` is kept, though all count towards the mass.
  static Bracket for_top_p(BlockedRow& row, double p, int32_t min_keep, float floor);
  static Bracket for_typical(BlockedRow& row, double p, int32_t min_keep);

  [[nodiscard]] float outer() const { return outer_.level; }
  [[nodiscard]] float inner() const { return inner_.level; }
  // Whether everything that may be kept fits a short list.
  [[nodiscard]] bool is_short() const;

  // Tests a level and the bracket's bit midpoint, in one sweep.
  void bisect_with(float level);

  // Makes the cut. Returns true with the survivors in `candidates`, in no order, if they are few; else
  // false, with the others removed from the row.
  bool cut(Candidates& candidates);

 private:
  struct Side {
    float level;
    Tally tally;
  };

  Bracket(BlockedRow& row, const Totals& totals, double p, int32_t min_keep, std::optional<double> mean);

  [[nodiscard]] float level_at(double distance) const;
  [[nodiscard]] Interval prefix(float level) const;
  [[nodiscard]] bool suffices(Tally tally) const;
  [[nodiscard]] int32_t undecided() const { return outer_.tally.count - inner_.tally.count; }
  void open(double p);
  void probe(float first, float second);
  void converge();
  void list_undecided(Candidates& candidates);

  BlockedRow& row_;
  Totals totals_;
  double wanted_mass_;
  int32_t wanted_count_;
  // The mean value, for typical sampling.
  std::optional<double> mean_;
  Side inner_;
  // Until a sweep has moved it, its tally is that of the whole row, which is an upper bound.
  Side outer_;
};

}  // namespace gesso::sampler::cpu
