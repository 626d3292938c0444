import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { ROOT } from '../../main/support/installation.ts';
import { run } from '../support/command.ts';
import { pinnedTool } from '../support/tools.ts';

const NATIVE = join(ROOT, 'native');
export const GENERATED = join(NATIVE, 'sampler', 'gpu', 'generated');
export const GENERATED_PRODUCTS = join(NATIVE, 'models', 'cuda', 'generated');

/** Maxwell is the oldest that llama.cpp runs on. A fused multiply-add would round unlike Metal and the tests. */
const SAMPLER_FLAGS = ['--gpu-architecture=compute_50', '--std=c++14', '--fmad=false'];
const PRODUCT_FLAGS = ['--std=c++20', '--device-as-default-execution-space'];
/** Ampere is the first to copy into shared memory in the background. Only Hopper has warpgroups. */
const PRODUCT_TARGETS = { ampere: 'compute_80', hopper: 'compute_90a' };

/** MSVC refuses a string literal of more than 16,380 bytes. */
const PIECE = /[^]{1,16000}(?<=\n)/g;

function withIncludes(header: string): string {
  return readFileSync(join(NATIVE, header), 'utf8')
    .replaceAll('\r\n', '\n')
    .replaceAll(/^#include "(.+)"\n/gm, (_line, included: string) => withIncludes(included));
}

const SAMPLER = 'sampler/gpu/kernels';
const PRODUCTS = 'models/cuda/kernels';

function sourceOf(folder: string, ...headers: string[]): string {
  return headers.map((name) => withIncludes(`${folder}/${name}`)).join('\n');
}

/** A text as the elements of a C++ array. */
function embed(folder: string, text: string): string {
  const pieces = (text.match(PIECE) ?? []).map((piece) => `R"piece(${piece})piece",\n`);
  return `// Written by \`npm run kernels\` from native/${folder}/. Do not edit.\n${pieces.join('')}`;
}

function withoutCommentsAndIndentation(text: string): string {
  return text.replaceAll(/^[ \t]*(\/\/.*\n|\n)?/gm, '');
}

async function compile(text: string, flags: string[]): Promise<string> {
  const folder = mkdtempSync(join(tmpdir(), 'gesso-kernels-'));
  try {
    const source = join(folder, 'kernels.cu');
    writeFileSync(source, text);
    const script = join(import.meta.dirname, 'compile_ptx.py');
    return await run({ program: pinnedTool('python3'), args: [script, source, ...flags] });
  } finally {
    rmSync(folder, { recursive: true });
  }
}

/** Metal compiles on the user's Mac, so what ships is the source. */
export function embeddedMetal(): string {
  return embed(SAMPLER, withoutCommentsAndIndentation(sourceOf(SAMPLER, 'prelude_metal.h', 'kernels.h')));
}

export async function embeddedPtx(): Promise<string> {
  return embed(SAMPLER, await compile(sourceOf(SAMPLER, 'prelude_cuda.h', 'kernels.h'), SAMPLER_FLAGS));
}

export async function embeddedProductsPtx(target: keyof typeof PRODUCT_TARGETS): Promise<string> {
  const source = sourceOf(PRODUCTS, 'prelude.h', 'records.h', 'kernels.h');
  const flags = [`--gpu-architecture=${PRODUCT_TARGETS[target]}`, ...PRODUCT_FLAGS];
  const ptx = withoutCommentsAndIndentation(await compile(source, flags));
  return embed(PRODUCTS, ptx.replaceAll(' \t', ' ').replaceAll(', ', ','));
}
