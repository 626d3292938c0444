import type { Command } from 'commander';
import { formatBytes, formatCompact, formatCount } from '../../../contract/format.ts';
import {
  drafterWords,
  projectorWords,
  repoSchema,
  VERDICTS,
  type HubFit,
  type HubListing,
  type Quantization,
} from '../../../contract/hub.ts';
import type { Hub } from '../../models/hub/hub.ts';
import { parseHubReference, type HubReference } from '../../models/reference.ts';
import { wholeNumber } from './input.ts';
import { print, tabulate } from './terminal.ts';
import { withServices } from './with-services.ts';

const DEFAULT_LIMIT = 20;
const LARGEST_PAGE = 100;

interface Flags {
  limit?: number;
  contextLength?: number;
  json?: true;
}

export function addSearchCommand(program: Command): void {
  program
    .command('search')
    .description('search Hugging Face for GGUF models, or see which quantisations of one fit this computer')
    .argument('[words...]', 'part of a name; or owner/repo, for its quantisations')
    .option('--limit <number>', `how many repositories to list (${DEFAULT_LIMIT})`, wholeNumber(1, 1000))
    .option('--context-length <number>', 'with owner/repo, the context to fit', wholeNumber(64, 4_194_304))
    .option('--json', 'print JSON')
    .action((words: string[], flags: Flags) => {
      const query = words.join(' ').trim();
      // Here owner/repo is never a path, whatever the working directory holds.
      const reference = parseHubReference(repoSchema.safeParse(query).success ? `hf:${query}` : query);
      if (reference && flags.limit)
        throw new Error('--limit is for a search by words, not for one repository.');
      if (!reference && flags.contextLength)
        throw new Error('--context-length needs a repository, as owner/repo.');
      return withServices(({ hub }, signal) =>
        reference ? showRepository(hub, reference, flags, signal) : showListings(hub, query, flags, signal),
      );
    });
}

function listingRow({ repo, parameters, downloads, updatedAt, ...listing }: HubListing): string[] {
  const notes = [
    listing.vision && 'sees images',
    listing.gated && 'gated',
    listing.private && 'private',
    !listing.forText && 'not for text',
  ];
  return [
    repo,
    parameters === null ? '-' : formatCompact(parameters),
    formatCompact(downloads),
    updatedAt === null ? '-' : new Date(updatedAt).toISOString().slice(0, 10),
    notes.filter(Boolean).join(', '),
  ];
}

async function showListings(hub: Hub, query: string, flags: Flags, signal: AbortSignal): Promise<void> {
  const { limit = DEFAULT_LIMIT, json } = flags;
  const found: HubListing[] = [];
  let cursor: string | undefined;
  // Counted in pages, so that a hub which leads on for ever cannot keep us.
  for (let page = 0; page === 0 || (cursor !== undefined && page * LARGEST_PAGE < limit); page++) {
    const next = await hub.search({ query, cursor, limit: Math.min(limit, LARGEST_PAGE) }, signal);
    found.push(...next.listings);
    cursor = next.cursor ?? undefined;
  }
  const listings = found.slice(0, limit);
  if (json) {
    print(listings);
  } else if (listings.length === 0) {
    process.stderr.write(`No GGUF repository has ${JSON.stringify(query)} in its name. Try fewer words.\n`);
  } else {
    const headings = ['REPOSITORY', 'PARAMETERS', 'DOWNLOADS', 'UPDATED', ''];
    process.stdout.write(tabulate([headings, ...listings.map(listingRow)]));
    const more = cursor !== undefined || found.length > limit ? 'There are more: raise --limit. ' : '';
    process.stderr.write(`${more}To see what fits this computer, run \`gesso search OWNER/REPO\`.\n`);
  }
}

function quantizationRow(quantization: Quantization, hubFit: HubFit): string[] {
  const { estimates, recommended } = hubFit;
  const { selector, bytes, parts, quality, whole, fitsOnDisk } = quantization;
  const estimate = estimates.find((other) => other.selector === selector);
  const notes = [
    selector === recommended && 'recommended',
    parts > 1 && `${parts} parts`,
    projectorWords(quantization),
    drafterWords(quantization, hubFit),
    !whole && 'a part is missing',
    !fitsOnDisk && 'too little disk space',
  ];
  const fit = estimate ? [formatBytes(estimate.memoryBytes), VERDICTS[estimate.verdict]] : ['-', '-'];
  return [selector, formatBytes(bytes), ...fit, quality, notes.filter(Boolean).join(', ')];
}

async function showRepository(
  hub: Hub,
  reference: HubReference,
  flags: Flags,
  signal: AbortSignal,
): Promise<void> {
  const quantizations = await hub.quantizations(reference, signal);
  if (quantizations.length === 0) {
    throw new Error(
      `${reference.repo} holds no GGUF model. If it has safetensors, \`gesso pull\` may convert them.`,
    );
  }
  const fit = await hub.fit(reference, flags.contextLength, signal);
  if (flags.json) {
    print({ repo: reference.repo, quantizations, ...fit });
    return;
  }
  const rows = quantizations.map((quantization) => quantizationRow(quantization, fit));
  process.stdout.write(tabulate([['QUANTISATION', 'SIZE', 'MEMORY', 'HERE', 'QUALITY', ''], ...rows]));
  const best = quantizations.find(({ selector }) => selector === fit.recommended);
  const remarks = [
    ...fit.caveats.map((caveat) => `[warning] ${caveat}`),
    fit.availableBytes !== null &&
      `Memory is for a context of ${formatCount(fit.contextLength, 'token')}. This computer has ${formatBytes(fit.availableBytes)}.`,
    best && `To download the recommended one, run \`gesso pull ${best.reference}\`.`,
  ];
  for (const remark of remarks) if (remark) process.stderr.write(`${remark}\n`);
}
