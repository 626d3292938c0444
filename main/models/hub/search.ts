import { z } from 'zod';
import { repoSchema, type HubListing, type HubPage } from '../../../contract/hub.ts';
import { jsonText } from '../../store/sqlite/json.ts';
import { parseHubReference } from '../reference.ts';
import type { HubClient } from './client.ts';
import { MissingError, notAHubError } from './failures.ts';

// @huggingface/hub's listModels keeps its cursor to itself, and would follow a mirror's link to another host.

const PAGE_SIZE = 20;
const FIELDS = ['downloads', 'likes', 'lastModified', 'gated', 'private', 'pipeline_tag', 'gguf'];
const NOT_TEXT =
  /-to-(image|video|speech|audio|3d)$|speech-recognition|^(image|audio|video)-(classification|segmentation)/;
const SEES = /^(image-text-to-text|image-to-text|visual-question-answering)$/;

export interface SearchRequest {
  query: string;
  cursor?: string;
  limit?: number;
}

/** One odd field must not lose a result, nor one odd result the page. */
const entrySchema = z.object({
  id: repoSchema,
  downloads: z.number().catch(0),
  likes: z.number().catch(0),
  lastModified: z.iso.datetime({ offset: true }).nullable().catch(null),
  gated: z.enum(['auto', 'manual']).or(z.boolean()).catch(false),
  private: z.boolean().catch(false),
  pipeline_tag: z.string().catch(''),
  gguf: z.object({ total: z.number().positive() }).nullable().catch(null),
});

function toListing(entry: z.infer<typeof entrySchema>): HubListing {
  return {
    repo: entry.id,
    downloads: entry.downloads,
    likes: entry.likes,
    updatedAt: entry.lastModified === null ? null : Date.parse(entry.lastModified),
    parameters: entry.gguf?.total ?? null,
    gated: entry.gated !== false,
    private: entry.private,
    vision: SEES.test(entry.pipeline_tag),
    forText: !NOT_TEXT.test(entry.pipeline_tag),
  };
}

/** Someone who pastes a link means the repository that it leads to. */
function wordsOf(query: string): string {
  const text = query.trim();
  return /^(hf:|https?:|(www\.)?(huggingface|hf)\.co\/)/i.test(text)
    ? (parseHubReference(text)?.repo ?? text)
    : text;
}

function cursorIn(link: string | null): string | null {
  const next = /<([^>]+)>\s*;\s*rel="?next\b/.exec(link ?? '')?.[1] ?? '';
  return URL.parse(next)?.searchParams.get('cursor') ?? null;
}

/** An answer of the API itself, for which "not found" says that this is no hub. */
async function readApi<T>(hub: HubClient, path: string, schema: z.ZodType<T>): Promise<[T, string | null]> {
  const { text, link } = await hub.read(`${hub.settings.endpoint}/api/${path}`).catch((error: unknown) => {
    throw error instanceof MissingError ? notAHubError(hub.settings, error) : error;
  });
  const { data, error } = jsonText.pipe(schema).safeParse(text);
  if (error) throw notAHubError(hub.settings, error);
  return [data, link];
}

/** One page of the repositories that hold GGUFs and have `query` in their names, the most downloaded first. */
export async function searchModels(hub: HubClient, request: SearchRequest): Promise<HubPage> {
  const { query, cursor, limit = PAGE_SIZE } = request;
  const parameters = new URLSearchParams({
    filter: 'gguf',
    sort: 'downloads',
    direction: '-1',
    limit: String(limit),
  });
  const words = wordsOf(query);
  if (words !== '') parameters.set('search', words);
  if (cursor !== undefined) parameters.set('cursor', cursor);
  for (const field of FIELDS) parameters.append('expand', field);

  const [entries, link] = await readApi(hub, `models?${parameters.toString()}`, z.array(z.unknown()));
  const listings = entries.flatMap((entry) => entrySchema.safeParse(entry).data ?? []).map(toListing);
  return { listings, cursor: cursorIn(link) };
}

/** The name of the account that the connection's token belongs to. */
export async function accountOf(hub: HubClient): Promise<string> {
  const [{ name }] = await readApi(hub, 'whoami-v2', z.object({ name: z.string() }));
  return name;
}
