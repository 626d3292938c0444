#pragma once

#include <ggml-backend.h>
#include <gguf.h>
#include <llama.h>

#include <string>
#include <vector>

// What the runtime calls in llama.cpp and ggml. The prebuilt libraries have no import library and their
// names differ by back end, so nothing is linked: the table is filled from libraries opened by path.
#define GESSO_LLAMA_FUNCTIONS(X) \
  X(ggml_backend_buffer_get_type) \
  X(ggml_backend_buft_is_host) \
  X(ggml_backend_buft_name) \
  X(ggml_backend_dev_backend_reg) \
  X(ggml_backend_dev_by_type) \
  X(ggml_backend_free) \
  X(ggml_backend_graph_compute) \
  X(ggml_backend_init_by_type) \
  X(ggml_backend_reg_get_proc_address) \
  X(ggml_backend_tensor_get) \
  X(ggml_build_forward_expand) \
  X(ggml_custom_4d) \
  X(ggml_free) \
  X(ggml_init) \
  X(ggml_is_contiguous) \
  X(ggml_new_graph_custom) \
  X(gguf_add_tensor) \
  X(gguf_find_key) \
  X(gguf_free) \
  X(gguf_get_key) \
  X(gguf_get_kv_type) \
  X(gguf_get_n_kv) \
  X(gguf_get_val_str) \
  X(gguf_init_empty) \
  X(gguf_init_from_file) \
  X(gguf_set_arr_data) \
  X(gguf_set_kv) \
  X(gguf_set_val_bool) \
  X(gguf_set_val_f32) \
  X(gguf_set_val_str) \
  X(gguf_set_val_u32) \
  X(llama_attach_threadpool) \
  X(llama_chat_apply_template) \
  X(llama_context_default_params) \
  X(llama_decode) \
  X(llama_encode) \
  X(llama_free) \
  X(llama_get_embeddings) \
  X(llama_get_embeddings_seq) \
  X(llama_get_logits) \
  X(llama_get_memory) \
  X(llama_init_from_model) \
  X(llama_log_set) \
  X(llama_memory_clear) \
  X(llama_memory_seq_cp) \
  X(llama_memory_seq_pos_max) \
  X(llama_memory_seq_pos_min) \
  X(llama_memory_seq_rm) \
  X(llama_model_chat_template) \
  X(llama_model_default_params) \
  X(llama_model_free) \
  X(llama_model_get_vocab) \
  X(llama_model_has_encoder) \
  X(llama_model_init_from_user) \
  X(llama_model_is_diffusion) \
  X(llama_model_is_hybrid) \
  X(llama_model_is_recurrent) \
  X(llama_model_load_from_file) \
  X(llama_model_n_embd_out) \
  X(llama_model_n_swa) \
  X(llama_sampler_chain_add) \
  X(llama_sampler_chain_init) \
  X(llama_sampler_free) \
  X(llama_sampler_init) \
  X(llama_set_sampler) \
  X(llama_state_seq_get_data_ext) \
  X(llama_state_seq_get_size_ext) \
  X(llama_state_seq_set_data_ext) \
  X(llama_synchronize) \
  X(llama_token_to_piece) \
  X(llama_tokenize) \
  X(llama_vocab_bos) \
  X(llama_vocab_eos) \
  X(llama_vocab_fim_mid) \
  X(llama_vocab_fim_pre) \
  X(llama_vocab_fim_suf) \
  X(llama_vocab_get_add_bos) \
  X(llama_vocab_get_attr) \
  X(llama_vocab_get_suppress_tokens) \
  X(llama_vocab_is_eog) \
  X(llama_vocab_n_tokens) \
  X(llama_vocab_type)

namespace gesso::runtime {

struct LlamaApi {
// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a member's name.
#define GESSO_DECLARE(name) decltype(&::name) name = nullptr;
  GESSO_LLAMA_FUNCTIONS(GESSO_DECLARE)
#undef GESSO_DECLARE
};

// Fills the table for the whole process. The first call that succeeds wins.
void open_llama(const std::vector<std::string>& library_paths);

// Throws unless open_llama has succeeded.
const LlamaApi& api();

// For another table over the same libraries. Throws when none of them has the function.
void* find_function(const char* name);

}  // namespace gesso::runtime
