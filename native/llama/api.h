#pragma once

#include <ggml-alloc.h>
#include <ggml-backend.h>
#include <gguf.h>
#include <llama.h>

#include <memory>
#include <string>
#include <type_traits>
#include <vector>

// Every function of llama.cpp and ggml that Gesso calls. The prebuilt libraries have no import library and
// their names differ by back end, so nothing is linked: the table is filled from libraries opened by path.
#define GESSO_REQUIRED_FUNCTIONS(X) \
  X(ggml_add) \
  X(ggml_argsort_top_k) \
  X(ggml_backend_alloc_ctx_tensors_from_buft) \
  X(ggml_backend_alloc_ctx_tensors_from_buft_size) \
  X(ggml_backend_buffer_clear) \
  X(ggml_backend_buffer_free) \
  X(ggml_backend_buffer_get_type) \
  X(ggml_backend_buffer_set_usage) \
  X(ggml_backend_buft_alloc_buffer) \
  X(ggml_backend_buft_is_host) \
  X(ggml_backend_buft_name) \
  X(ggml_backend_dev_backend_reg) \
  X(ggml_backend_dev_buffer_from_host_ptr) \
  X(ggml_backend_dev_buffer_type) \
  X(ggml_backend_dev_by_type) \
  X(ggml_backend_dev_count) \
  X(ggml_backend_dev_description) \
  X(ggml_backend_dev_get) \
  X(ggml_backend_dev_get_props) \
  X(ggml_backend_dev_host_buffer_type) \
  X(ggml_backend_dev_init) \
  X(ggml_backend_dev_memory) \
  X(ggml_backend_dev_name) \
  X(ggml_backend_dev_supports_op) \
  X(ggml_backend_dev_type) \
  X(ggml_backend_free) \
  X(ggml_backend_graph_compute) \
  X(ggml_backend_init_by_type) \
  X(ggml_backend_reg_get_proc_address) \
  X(ggml_backend_sched_alloc_graph) \
  X(ggml_backend_sched_free) \
  X(ggml_backend_sched_graph_compute) \
  X(ggml_backend_sched_new) \
  X(ggml_backend_sched_reserve) \
  X(ggml_backend_sched_reserve_size) \
  X(ggml_backend_sched_reset) \
  X(ggml_backend_tensor_alloc) \
  X(ggml_backend_tensor_get) \
  X(ggml_backend_tensor_set) \
  X(ggml_build_forward_expand) \
  X(ggml_clamp) \
  X(ggml_concat) \
  X(ggml_cont) \
  X(ggml_cpy) \
  X(ggml_custom_4d) \
  X(ggml_div) \
  X(ggml_fill_inplace) \
  X(ggml_flash_attn_ext) \
  X(ggml_free) \
  X(ggml_gated_delta_net) \
  X(ggml_geglu) \
  X(ggml_geglu_split) \
  X(ggml_gelu_erf) \
  X(ggml_get_first_tensor) \
  X(ggml_get_max_tensor_size) \
  X(ggml_get_next_tensor) \
  X(ggml_get_rows) \
  X(ggml_get_type_traits) \
  X(ggml_graph_overhead_custom) \
  X(ggml_init) \
  X(ggml_is_contiguous) \
  X(ggml_mul) \
  X(ggml_mul_mat) \
  X(ggml_mul_mat_id) \
  X(ggml_nbytes) \
  X(ggml_new_graph_custom) \
  X(ggml_new_tensor) \
  X(ggml_new_tensor_2d) \
  X(ggml_norm) \
  X(ggml_permute) \
  X(ggml_prec_set_acc) \
  X(ggml_repeat_4d) \
  X(ggml_reset) \
  X(ggml_reshape_3d) \
  X(ggml_reshape_4d) \
  X(ggml_rms_norm) \
  X(ggml_rope_ext) \
  X(ggml_scale) \
  X(ggml_set_input) \
  X(ggml_set_output) \
  X(ggml_set_rows) \
  X(ggml_sigmoid) \
  X(ggml_soft_max) \
  X(ggml_soft_max_ext) \
  X(ggml_sum_rows) \
  X(ggml_tensor_overhead) \
  X(ggml_transpose) \
  X(ggml_view_1d) \
  X(ggml_view_2d) \
  X(ggml_view_3d) \
  X(gguf_add_tensor) \
  X(gguf_find_key) \
  X(gguf_free) \
  X(gguf_get_arr_data) \
  X(gguf_get_arr_n) \
  X(gguf_get_arr_type) \
  X(gguf_get_data_offset) \
  X(gguf_get_key) \
  X(gguf_get_kv_type) \
  X(gguf_get_n_kv) \
  X(gguf_get_n_tensors) \
  X(gguf_get_tensor_name) \
  X(gguf_get_tensor_ne) \
  X(gguf_get_tensor_offset) \
  X(gguf_get_tensor_size) \
  X(gguf_get_tensor_type) \
  X(gguf_get_val_data) \
  X(gguf_get_val_str) \
  X(gguf_init_empty) \
  X(gguf_init_from_file) \
  X(gguf_set_arr_data) \
  X(gguf_set_kv) \
  X(gguf_set_val_bool) \
  X(gguf_set_val_f32) \
  X(gguf_set_val_str) \
  X(gguf_set_val_u32) \
  X(llama_adapter_lora_init) \
  X(llama_attach_threadpool) \
  X(llama_batch_ext_add_embd) \
  X(llama_batch_ext_add_token) \
  X(llama_batch_ext_clear) \
  X(llama_batch_ext_free) \
  X(llama_batch_ext_init) \
  X(llama_batch_ext_set_embd_state) \
  X(llama_batch_ext_set_embd_token) \
  X(llama_batch_ext_set_output_logits) \
  X(llama_batch_ext_set_pos) \
  X(llama_chat_apply_template) \
  X(llama_context_default_params) \
  X(llama_free) \
  X(llama_get_embeddings) \
  X(llama_get_embeddings_seq) \
  X(llama_get_logits) \
  X(llama_get_memory) \
  X(llama_init_from_model) \
  X(llama_log_set) \
  X(llama_max_devices) \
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
  X(llama_model_is_hybrid) \
  X(llama_model_is_recurrent) \
  X(llama_model_load_from_file) \
  X(llama_model_meta_val_str) \
  X(llama_model_n_embd) \
  X(llama_model_n_embd_out) \
  X(llama_model_n_layer) \
  X(llama_model_n_swa) \
  X(llama_n_rs_seq) \
  X(llama_process) \
  X(llama_sampler_chain_add) \
  X(llama_sampler_chain_init) \
  X(llama_sampler_free) \
  X(llama_sampler_init) \
  X(llama_set_adapters_lora) \
  X(llama_set_causal_attn) \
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

// These are null where a build lacks them. Each comes with its type, since a public header may not declare
// it. They are also sought in the registry of the CPU back end, which is a library that ggml opens by itself.
#define GESSO_OPTIONAL_FUNCTIONS(X) \
  X(ggml_backend_cpu_set_threadpool, decltype(&::ggml_backend_cpu_set_threadpool)) \
  X(ggml_backend_set_n_threads, ggml_backend_set_n_threads_t) \
  X(ggml_threadpool_free, decltype(&::ggml_threadpool_free)) \
  X(ggml_threadpool_new, decltype(&::ggml_threadpool_new))

// These come from src/llama-ext.h, and are exported under C++ names: first the Itanium ABI's, then MSVC's.
#define GESSO_STAGING_FUNCTIONS(X) \
  X(llama_get_embeddings_layer_inp, float*(llama_context*, uint32_t), \
    "_Z30llama_get_embeddings_layer_inpP13llama_contextj", \
    "?llama_get_embeddings_layer_inp@@YAPEAMPEAUllama_context@@I@Z") \
  X(llama_get_embeddings_nextn, float*(llama_context*), "_Z26llama_get_embeddings_nextnP13llama_context", \
    "?llama_get_embeddings_nextn@@YAPEAMPEAUllama_context@@@Z") \
  X(llama_set_embeddings_layer_inp, void(llama_context*, uint32_t, bool), \
    "_Z30llama_set_embeddings_layer_inpP13llama_contextjb", \
    "?llama_set_embeddings_layer_inp@@YAXPEAUllama_context@@I_N@Z") \
  X(llama_set_embeddings_nextn, void(llama_context*, bool, bool), \
    "_Z26llama_set_embeddings_nextnP13llama_contextbb", \
    "?llama_set_embeddings_nextn@@YAXPEAUllama_context@@_N1@Z")

namespace gesso::llama {

struct Api {
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are a member's name and type.
#define GESSO_DECLARE(name) decltype(&::name) name = nullptr;
#define GESSO_DECLARE_AS(name, Type) Type name = nullptr;
#define GESSO_DECLARE_STAGING(name, Type, itanium, msvc) std::add_pointer_t<Type> name = nullptr;
  GESSO_REQUIRED_FUNCTIONS(GESSO_DECLARE)
  GESSO_STAGING_FUNCTIONS(GESSO_DECLARE_STAGING)
  GESSO_OPTIONAL_FUNCTIONS(GESSO_DECLARE_AS)
#undef GESSO_DECLARE
#undef GESSO_DECLARE_AS
#undef GESSO_DECLARE_STAGING
  // NOLINTEND(bugprone-macro-parentheses)
};

// Fills the table for the whole process, once ggml has loaded its back ends. The first call that succeeds
// wins.
void open_llama(const std::vector<std::string>& library_paths);

// Throws unless open_llama has succeeded.
const Api& api();

// Any function that the opened libraries export, or null.
void* find_function(const char* name);

// An object of llama.cpp's or ggml's, with the function that frees it.
template <typename Object>
using Owned = std::unique_ptr<Object, void (*)(Object*)>;

}  // namespace gesso::llama
