#pragma once

#include <cstdint>

#include "sampler/core/candidate.h"
#include "sampler/core/noise.h"
#include "sampler/cpu/blocked_row.h"

// The reference's draw, with noise computed only for the tokens that could still win.
namespace gesso::sampler::cpu {

// The candidates are sorted by rank.
Candidate gumbel_max(const Candidates& candidates, const Noise& noise);

// Draws among the tokens whose value is at least `floor`, which the best must be, at `temperature`.
int32_t gumbel_max(BlockedRow& row, const Noise& noise, float floor, double temperature);

}  // namespace gesso::sampler::cpu
