#pragma once

#include <ggml.h>

#include <cstdint>

// The convolution before a delta net, which has four taps and so keeps a window of each channel's last three
// inputs. Plain loops beat ggml's here: it crosses all the channels' inputs for each token, and calls memcpy
// for each window.
namespace gesso::llama::cpu {

bool is_supported_convolution(const ggml_tensor& node);

// One thread's share of such a node.
void convolve(const ggml_tensor& node, int32_t thread, int32_t threads);

// Whether the node stores windows in the cache: a CPY of the last windows, or a SET_ROWS of those of several
// snapshots.
bool stores_windows(const ggml_tensor& node);

// One thread's share of such a node.
void store_windows(const ggml_tensor& node, int32_t thread, int32_t threads);

}  // namespace gesso::llama::cpu
