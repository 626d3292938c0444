#pragma once

#include <ggml.h>

#include "kernels/attention/attention.h"

// Reads a node of GGML_OP_FLASH_ATTN_EXT for our attention kernels.
namespace gesso::llama::cpu {

// Whether the node is attention that our kernels can compute. The other functions take only such nodes.
bool is_supported_attention(const ggml_tensor& node);

// Whether one arrangement serves both nodes.
bool share_mask(const ggml_tensor& first, const ggml_tensor& second);

kernels::AttentionShape attention_shape(const ggml_tensor& node);
kernels::AttentionMask attention_mask(const ggml_tensor& node);
kernels::AttentionOperands attention_operands(const ggml_tensor& node);

}  // namespace gesso::llama::cpu
