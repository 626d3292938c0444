import { resolveSettings, type SettingsPatch } from '../contract/settings.ts';
import { prepareSampler } from '../main/sampler/sampler.ts';
import { blankVocabulary, seededRandom } from '../tests/sampler/support/peer.ts';
import { type BenchAddon, loadBenchAddon, type Method, type Rows, type Times } from './sampler/native.ts';
import { describeRows, flatRows, peakedRows, realRows, ROW_COUNT } from './sampler/rows.ts';
import { SETTING_CASES } from './support/setting-cases.ts';
import { paired } from './support/statistics.ts';
import type { Row, Suite } from './support/suite.ts';

const VOCABULARIES = [32_000, 65_536, 151_936, 262_144];
const BATCHES = [1, 4, 8];
const CANVAS = { rows: 256, size: 262_144 };
const HISTORY_LENGTH = 512;
const PEER = 'llama.cpp';

interface Figures {
  ours: number;
  peer: number;
  speedup: number;
}

type Cell = Row & Figures;

function compare(times: Times, against: 'peer' | 'floor', divisor: number): Figures {
  const scaled = (arm: Float64Array): number[] => Array.from(arm, (time) => time / divisor);
  return paired(scaled(times.ours), scaled(times[against]));
}

/** Like text, it uses a few tokens often and most seldom. */
function history(size: number): Int32Array {
  const random = seededRandom(size);
  return Int32Array.from({ length: HISTORY_LENGTH }, () => (Math.floor(size ** random()) * 7919) % size);
}

function timeCell(addon: BenchAddon, name: string, rows: Rows, patch: SettingsPatch, method: Method): Cell {
  const settings = resolveSettings({ ...patch, seed: 1 });
  const { config } = prepareSampler(settings, blankVocabulary(rows.size));
  const times = addon.timeDecode({ ...rows, settings, config, history: history(rows.size), ...method });
  const steps = ROW_COUNT / method.batch;
  return {
    name,
    unit: 'µs',
    peer_name: PEER,
    ...compare(times, 'peer', steps),
    dispatch: `${times.kernels} ${Object.keys(times.algorithms).join(' and ')}`,
    note: `floor ${compare(times, 'floor', steps).peer.toFixed(1)} µs`,
  };
}

/** One cell for each setting and method. A time is for one step of the whole batch. */
function timeRows(addon: BenchAddon, kind: string, rows: Rows, methods: Method[]): Cell[] {
  return Object.entries(SETTING_CASES).flatMap(([setting, patch]) =>
    methods.map((method) =>
      timeCell(addon, `${kind} ${rows.size}, batch ${method.batch}: ${setting}`, rows, patch, method),
    ),
  );
}

function summarise(kind: string, cells: Cell[], rows: Rows): Row[] {
  const mean = (field: 'ours' | 'peer' | 'speedup'): number =>
    Math.exp(cells.reduce((sum, cell) => sum + Math.log(cell[field]), 0) / cells.length);
  const worst = cells.reduce((least, cell) => (cell.speedup < least.speedup ? cell : least));
  return [
    {
      name: `${kind}: geometric mean of ${cells.length} cells`,
      unit: 'µs',
      ours: mean('ours'),
      peer: mean('peer'),
      peer_name: PEER,
      speedup: mean('speedup'),
      dispatch: '',
      note: `at ${rows.size}, ${describeRows(rows)}`,
    },
    { ...worst, name: `${kind}: least gain`, note: worst.name },
  ];
}

function timeCanvas(addon: BenchAddon, rounds: number): Row[] {
  const { logits: some, size } = peakedRows(CANVAS.size);
  const logits = new Float32Array(CANVAS.rows * size);
  for (let start = 0; start < logits.length; start += some.length) logits.set(some, start);
  const uniforms = Float64Array.from({ length: CANVAS.rows }, seededRandom(1));
  const times = addon.timeCanvas({ logits, size, uniforms, rounds, batch: CANVAS.rows, cached: false });
  const row = {
    name: `canvas ${CANVAS.rows} x ${size}`,
    unit: 'ms',
    dispatch: `${times.kernels} canvas, one thread`,
  };
  return [
    { ...row, peer_name: 'three scalar passes', ...compare(times, 'peer', 1000) },
    { ...row, peer_name: 'just reading it', ...compare(times, 'floor', 1000) },
  ];
}

/** The summary comes first, and every cell after it. */
export const suite: Suite = async ({ quick }) => {
  const addon = await loadBenchAddon();
  const rounds = quick ? 6 : 9;
  const sizes = quick ? [32_000, 151_936] : VOCABULARIES;
  const peaked = sizes.map(peakedRows);
  const groups = [
    { kind: 'peaked', sets: peaked, batches: quick ? [1] : BATCHES },
    { kind: 'real', sets: [await realRows(addon)] },
    { kind: 'flat', sets: (quick ? sizes.slice(0, 1) : sizes).map(flatRows) },
    { kind: 'uncached', sets: peaked.slice(-1), cached: false },
  ];
  const summary: Row[] = [];
  const details: Row[] = [];
  for (const { kind, sets, batches = [1], cached = true } of groups) {
    const methods = batches.map((batch) => ({ batch, cached, rounds }));
    const cells = sets.flatMap((rows) => timeRows(addon, kind, rows, methods));
    summary.push(...sets.slice(-1).flatMap((rows) => summarise(kind, cells, rows)));
    details.push(...cells);
  }
  return [...summary, ...timeCanvas(addon, rounds), ...details];
};
