import { formatCount } from '../../../../contract/format.ts';
import type { Layers, Offload } from './layers.ts';

/** Two or more GPUs, in llama.cpp's order. */
export interface Cards {
  gpus: { name: string; room: number }[];
  /** Each one's share of the layers, if the user chose. */
  shares: number[] | undefined;
}

/** What one GPU takes of a model. */
export interface Portion {
  name: string;
  room: number;
  layers: number;
  bytes: number;
}

/** `room` is for all the GPUs together. A lone GPU has nothing to share. */
export function cardsOf(
  gpus: { name: string; freeBytes: number }[],
  room: number,
  tensorSplit: string | undefined,
): Cards | undefined {
  if (gpus.length < 2) return undefined;
  const shares = tensorSplit?.split(',').map(Number);
  if (shares && shares.length !== gpus.length) {
    const names = gpus.map(({ name }) => name).join(', ');
    throw new Error(
      `the split over GPUs has ${formatCount(shares.length, 'share')}, and this computer has ${gpus.length} GPUs (${names}). Give a share for each, with 0 for one that is to stay unused`,
    );
  }
  const free = total(gpus.map(({ freeBytes }) => freeBytes)) || 1;
  return { gpus: gpus.map(({ name, freeBytes }) => ({ name, room: (room * freeBytes) / free })), shares };
}

/**
 * Deals a model that takes `vram` in all to the GPUs, in runs of layers. Left alone, llama.cpp deals the layers by
 * free memory, which is right while they weigh the same, and then this gives nothing. Without its experts a layer
 * weighs a small part of the others, so then they are dealt by their bytes.
 */
export function splitOver(
  cards: Cards | undefined,
  layers: Layers,
  offload: Offload,
  vram: number,
): Portion[] {
  if (!cards || offload.gpuLayers === 0 || (!cards.shares && layers.movedBytes(offload) === 0)) return [];
  const { gpus, shares } = cards;
  const weights = layers.onGpu(offload).map(({ dense, experts }) => dense + experts);
  const sizes = weights.map((bytes) => bytes + (vram - total(weights)) / weights.length);
  const ends = fractions(shares ?? gpus.map(({ room }) => room));
  const places = shares
    ? sizes.map((_, index) => index / sizes.length)
    : fractions(sizes).map((end, index) => end - (sizes[index] ?? 0) / vram / 2);
  const owners = places.map((place) => ends.findIndex((end) => end > place));
  return gpus.map((gpu, index) => {
    const own = sizes.filter((_, layer) => owners[layer] === index);
    return { ...gpu, layers: own.length, bytes: total(own) };
  });
}

function total(values: number[]): number {
  return values.reduce((sum, value) => sum + value, 0);
}

/** Where each part ends, between 0 and 1. */
function fractions(parts: number[]): number[] {
  return parts.map((_, index) => total(parts.slice(0, index + 1)) / total(parts));
}
