import type { GgmlType, GgufFileInfo } from 'node-llama-cpp';
import { cacheConflict, isQuantised, loadValue, type CacheType } from '../../../../contract/load-options.ts';
import { writesTokens } from '../../../gguf/family.ts';
import { typeNumber } from '../../../gguf/tensor-types.ts';
import type { ModelToLoad } from '../../protocol/calls.ts';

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
export function cacheTypesFor(model: ModelToLoad, file: GgufFileInfo): CacheTypes {
  if (!writesTokens(model)) return {};
  const { options } = model;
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
  return { keyType: numberOf(cacheTypeK), valueType: numberOf(cacheTypeV) };
}

function numberOf(type: CacheType): GgmlType {
  // eslint-disable-next-line @typescript-eslint/no-unsafe-enum-assignment -- The enum has the same numbers, and its package is slow to import.
  return typeNumber(type.toUpperCase() as Uppercase<CacheType>);
}
