import { GgmlType, type GgufFileInfo } from 'node-llama-cpp';
import { cacheConflict, isQuantised, loadValue, type CacheType } from '../../../../contract/load-options.ts';
import type { ModelToLoad } from '../../protocol/calls.ts';

const GGML_TYPES: Record<CacheType, GgmlType> = {
  f32: GgmlType.F32,
  f16: GgmlType.F16,
  bf16: GgmlType.BF16,
  q8_0: GgmlType.Q8_0,
  q5_1: GgmlType.Q5_1,
  q5_0: GgmlType.Q5_0,
  q4_1: GgmlType.Q4_1,
  q4_0: GgmlType.Q4_0,
  iq4_nl: GgmlType.IQ4_NL,
};
/** Each of the quantised types stores this many values under one scale. */
const BLOCK = 32;

export interface CacheTypes {
  keyType?: GgmlType;
  valueType?: GgmlType;
}

interface Attention {
  head_count?: number | number[];
  key_length?: number;
  value_length?: number;
  key_length_mla?: number;
}

/**
 * The chosen types, as ggml numbers them. It refuses what llama.cpp would, since a dry run that fails is
 * replaced by a guess without a word.
 */
export function cacheTypesFor({ family, pooling, options }: ModelToLoad, file: GgufFileInfo): CacheTypes {
  if (family !== 'autoregressive' || pooling) return {};
  const conflict = cacheConflict(options);
  if (conflict) throw new Error(conflict);

  const cacheTypeK = loadValue(options, 'cacheTypeK');
  const cacheTypeV = loadValue(options, 'cacheTypeV');
  const { attention = {}, embedding_length: width = 0 } = file.architectureMetadata as {
    attention?: Attention;
    embedding_length?: number;
  };
  const heads = Math.max(...[attention.head_count ?? 0].flat());
  const usual = heads > 0 ? width / heads : 0;
  for (const [type, length = usual] of [
    [cacheTypeK, attention.key_length],
    [cacheTypeV, attention.value_length],
  ] as const) {
    if (!isQuantised(type) || length % BLOCK === 0) continue;
    throw new Error(
      `a ${type} cache stores blocks of ${BLOCK} values, and its attention heads have ${length}. Choose the f16 cache`,
    );
  }
  if (attention.key_length_mla && cacheTypeK !== cacheTypeV) {
    throw new Error('it keeps keys and values in one cache. Choose the same type for both');
  }
  return { keyType: GGML_TYPES[cacheTypeK], valueType: GGML_TYPES[cacheTypeV] };
}
