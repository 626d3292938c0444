import type { GgufHeader } from './header.ts';

// Whether our llama.cpp can run a model, going by its header. A scan cannot ask llama.cpp, which only an engine loads.

export const LLAMA_RELEASE = 'v0.9.0';

/** Raise the number with any change to the rules below, so that files which were scanned are judged again. */
export const SUPPORT_VERSION = `${LLAMA_RELEASE}/3`;

/** The architectures of that release. A test holds the list to its source. */
export const LLAMA_ARCHITECTURES = `
  afmoe apertus arcee arctic arwkv7 baichuan bailingmoe bailingmoe2 bailingmoe3 beam bert bitnet bloom
  chameleon chatglm clef clover_moe codeshell cogvlm cohere2 cohere2moe command-r dbrx deci deepseek deepseek2
  deepseek2-ocr deepseek32 deepseek4 deepseek41 dflash dots1 dots3note dream eagle3 ernie4_5 ernie4_5-moe
  eurobert exaone exaone-moe exaone4 falcon falcon-h1 flint gemma gemma-embedding gemma-embedding2 gemma2
  gemma3 gemma3n gemma4 gemma4-assistant glm-dsa glm4 glm4moe glm5-next gpt-oss gpt2 gptj gptneox granite
  granite_swa granitehybrid granitemoe graniteswitch grok grovemoe hrm_text hunyuan-dense hunyuan-moe
  hunyuan_vl hy_v3 hy_v4 internlm2 jais jais2 jamba jina-bert-v2 jina-bert-v3 k2-horizon kimi-k3 kimi-linear
  kolibri1 laguna lfm2 lfm2moe lfm3 limite llada llada-moe llama llama-embed llama4 maincoder maion-coder
  mamba mamba2 maple mellum metis16 mimo2 minicpm minicpm3 minimax-01 minimax-m2 minimax-m3 mistral-large4
  mistral3 mistral4 modern-bert mpt muse-glimmer muse-spark nanbeige nemotron nemotron_h nemotron_h_moe
  neo-bert nomic-bert nomic-bert-moe olmo olmo2 olmoe openelm orion paddleocr pangu-embedded phi2 phi3 phimoe
  plamo plamo2 plamo3 plm pockettts qwen qwen2 qwen2moe qwen2vl qwen3 qwen35 qwen35moe qwen3moe qwen3next
  qwen3tts qwen3vl qwen3vlmoe qwen4exp refact rnd1 rwkv6 rwkv6qwen2 rwkv7 seed_oss sensenova_u1 smallthinker
  smollm3 spark2_5 stablelm starcoder starcoder2 step35 t5 t5encoder talkie vllm-decision2 wavtokenizer-dec
  xverse
`
  .trim()
  .split(/\s+/);

/** Gesso has a graph of its own for this one. */
const OWN_ARCHITECTURE = 'diffusion-gemma';

/** llama.cpp runs these, but they have no logits: they score the options that a prompt lists. */
const DECISION_ARCHITECTURES = ['clef', 'vllm-decision2'];

/** llama.cpp refuses a file with any tensor that it has no use for. */
const FOREIGN_TENSORS: [name: RegExp, what: string][] = [
  [/^(v|a|s|mm|model\.vision_tower)\./, 'the weights for images or sound are in the same file'],
  [/^(mtp|dense)\.|^blk\.\d+\.(ssm_dt$|attn_g\.|ffn_latent_in\.)/, 'its tensors have other names'],
];

/** Under these keys llama.cpp finds nothing, and would run the model with wrong positions. */
const FOREIGN_ROPE_KEYS = [
  'gemma3.rope.global.freq_base',
  'laguna.rope.swa.freq_base',
  'mistral3.rope.scaling.beta_fast',
  'mistral3.rope.scaling.mscale_all_dim',
  'mistral3.rope.scaling_beta',
];

const NEEDS_ROPE_SECTIONS = /^qwen(35|3vl)(moe)?$/;

const LLAMA_3_TOKENS = 128_256;

type Model = Pick<GgufHeader, 'metadata' | 'arrayLengths' | 'tensors'>;

/** What marks a file that Ollama converted for its own engine, as its `llama/compat` folder describes them. */
function ollamaMark(architecture: string, { metadata, arrayLengths, tensors }: Model): string | undefined {
  const foreign = FOREIGN_TENSORS.find(([pattern]) => tensors.some(({ name }) => pattern.test(name)));
  if (foreign) return foreign[1];
  const has = (tensor: string): boolean => tensors.some(({ name }) => name === tensor);
  if (architecture === 'lfm2' && has('output_norm.weight')) return 'its tensors have other names';

  const sections = arrayLengths.get(`${architecture}.rope.dimension_sections`) ?? 0;
  if (NEEDS_ROPE_SECTIONS.test(architecture) && sections !== 4) {
    return `it has ${sections} rope sections in place of 4`;
  }
  const lacksEpsilon = architecture === 'gemma3' && !metadata.has('gemma3.attention.layer_norm_rms_epsilon');
  if (lacksEpsilon || FOREIGN_ROPE_KEYS.some((key) => metadata.has(key)))
    return 'its settings have other names';

  if (!/^gemma(3n?|4)$/.test(architecture)) return undefined;
  const tokens = arrayLengths.get('tokenizer.ggml.tokens');
  const isMisfit = tensors.some(
    ({ name, shape }) => name.endsWith('token_embd.weight') && shape[1] !== tokens,
  );
  const isMislabelled = architecture === 'gemma4' && metadata.get('tokenizer.ggml.model') === 'llama';
  return isMisfit || isMislabelled ? 'its vocabulary is stored in another way' : undefined;
}

/** Why a whole, well-formed model cannot run here, as a clause. Null if nothing in its header says so. */
export function obstacleTo(architecture: string, model: Model): string | null {
  if (architecture === OWN_ARCHITECTURE) return null;
  if (!LLAMA_ARCHITECTURES.includes(architecture)) {
    return `its architecture, "${architecture}", is unknown to llama.cpp ${LLAMA_RELEASE}`;
  }
  if (DECISION_ARCHITECTURES.includes(architecture)) {
    return 'it is a decision model, which scores a list of options and writes no text';
  }
  const isLlama3 = model.arrayLengths.get('tokenizer.ggml.tokens') === LLAMA_3_TOKENS;
  if (isLlama3 && (model.metadata.get('tokenizer.ggml.pre') ?? 'default') === 'default') {
    return 'it is an early conversion of Llama 3 that names no pre-tokenizer, so every prompt would be split wrongly';
  }
  const mark = ollamaMark(architecture, model);
  return mark ? `it is laid out for Ollama’s own engine (${mark}), and not for llama.cpp` : null;
}
