import type { Memory } from '../../../../contract/engine.ts';

export const NONE: Memory = { ram: 0, vram: 0 };

export function placed(bytes: number, onGpu: boolean): Memory {
  return onGpu ? { ram: 0, vram: bytes } : { ram: bytes, vram: 0 };
}

export function sum(...parts: Memory[]): Memory {
  return parts.reduce((total, { ram, vram }) => ({ ram: total.ram + ram, vram: total.vram + vram }), NONE);
}

/** How much more `memory` is than `over`, in each place, and never below zero. */
export function excess(memory: Memory, over: Memory): Memory {
  return { ram: Math.max(0, memory.ram - over.ram), vram: Math.max(0, memory.vram - over.vram) };
}
