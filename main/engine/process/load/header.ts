import type { GgufFileInfo, GgufInsights, GgufInsightsResourceRequirements } from 'node-llama-cpp';
import { isRecord } from '../../../../contract/is-record.ts';
import { versionOf } from '../../../gguf/on-disk.ts';
import { partsOf } from '../../../gguf/split.ts';
import { importNodeLlamaCpp } from '../hardware/node-llama-cpp.ts';
import { HeaderFile } from './header-file.ts';
import type { Library } from './library.ts';

/** A model's and its draft model's. */
const KEPT = 2;
/** No list or text that sizes a model is longer. A vocabulary and a chat template are. */
const LONGEST_VALUE = 1024;

type DryRun = 'estimateModelResourceRequirementsV2' | 'estimateContextResourceRequirementsV2';
type Facts = Pick<
  GgufInsights,
  'ggufFileInfo' | 'totalLayers' | 'trainContextSize' | 'modelSize' | 'isRecurrent' | 'isHybrid' | 'swaSize'
>;

/** What node-llama-cpp says of a file. Of a long list or text in its metadata, only the `length` is left. */
export type Insights = Facts & Pick<GgufInsights, DryRun>;

interface Learnt {
  facts: Facts;
  dryRuns: Map<string, GgufInsightsResourceRequirements>;
}

const known = new Map<string, Insights>();

/**
 * A file's header, with the dry runs made on it. A large vocabulary takes seconds to read, so the latest are kept, and
 * `folder` keeps them for later processes.
 */
export async function insightsInto(path: string, library: Library, folder?: string): Promise<Insights> {
  const { backend, gpus, llama } = library;
  const subject = JSON.stringify([path, backend, gpus.map(({ name }) => name)]);
  const version = JSON.stringify([versionOf(partsOf(path)), llama.llamaCppRelease]);
  const key = subject + version;
  const insights = known.get(key) ?? (await learn(path, library, new HeaderFile(folder, subject, version)));
  known.delete(key);
  known.set(key, insights);
  for (const old of [...known.keys()].slice(0, -KEPT)) known.delete(old);
  return insights;
}

/** Asks node-llama-cpp only what `file` does not hold. */
async function learn(path: string, library: Library, file: HeaderFile<Learnt>): Promise<Insights> {
  let reading: Promise<GgufInsights> | undefined;
  const source = (): Promise<GgufInsights> => (reading ??= read(path, library));
  let learnt = file.read();
  if (!learnt) file.write((learnt = { facts: factsOf(await source()), dryRuns: new Map() }));
  const { facts, dryRuns } = learnt;

  const dryRun = async (
    options: object,
    run: (insights: GgufInsights) => Promise<GgufInsightsResourceRequirements>,
  ): Promise<GgufInsightsResourceRequirements> => {
    const key = JSON.stringify(options);
    const remembered = dryRuns.get(key);
    if (remembered) return remembered;
    const result = await run(await source());
    file.write({ facts, dryRuns: dryRuns.set(key, result) });
    return result;
  };
  return {
    ...facts,
    estimateModelResourceRequirementsV2: (options) =>
      dryRun(options, (insights) => insights.estimateModelResourceRequirementsV2(options)),
    estimateContextResourceRequirementsV2: (options) =>
      dryRun(options, (insights) => insights.estimateContextResourceRequirementsV2(options)),
  };
}

async function read(path: string, library: Library): Promise<GgufInsights> {
  const { GgufInsights, readGgufFileInfo } = await importNodeLlamaCpp();
  const file = await readGgufFileInfo(path, { sourceType: 'filesystem', logWarnings: false });
  return GgufInsights.from(file, await library.handle());
}

function factsOf(insights: GgufInsights): Facts {
  const { totalLayers, trainContextSize, modelSize, isRecurrent, isHybrid, swaSize } = insights;
  const { metadata, architectureMetadata, fullTensorInfo } = insights.ggufFileInfo;
  const ggufFileInfo = {
    metadata: abridged(metadata),
    architectureMetadata: abridged(architectureMetadata),
    fullTensorInfo: fullTensorInfo?.map(({ name, dimensions, ggmlType }) => ({ name, dimensions, ggmlType })),
  } as GgufFileInfo;
  return { ggufFileInfo, totalLayers, trainContextSize, modelSize, isRecurrent, isHybrid, swaSize };
}

function abridged(value: unknown): unknown {
  if (Array.isArray(value) || typeof value === 'string')
    return value.length > LONGEST_VALUE ? { length: value.length } : value;
  if (!isRecord(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, abridged(inner)]));
}
