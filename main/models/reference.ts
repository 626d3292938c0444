import { existsSync } from 'node:fs';
import { unescape as percentDecode } from 'node:querystring';

/** `hf:owner/repo[@revision][:selector]` */
export interface HubReference {
  repo: string;
  /** A branch, tag or commit; null for the main branch. */
  revision: string | null;
  /** A quantisation, or the path of a GGUF in the repository; null for the best that fits. */
  selector: string | null;
}

const REPO = String.raw`(?<repo>\w[\w.-]*/\w[\w.-]*)`;
const SHORT_FORM = new RegExp(`^${REPO}(@(?<revision>[^:]+))?(:(?<selector>.+))?$`);
const PAGE_PATH = new RegExp(`^${REPO}/(?<view>tree|blob|resolve)/(?<revision>[^/]+)(/(?<selector>.+))?$`);
const HUB_ADDRESS = /^(https?:\/\/)?(www\.)?(huggingface\.co|hf\.co)\//i;

function fromGroups(groups: Partial<Record<string, string>> = {}): HubReference | null {
  const { repo, revision = 'main', selector = null } = groups;
  return repo === undefined ? null : { repo, revision: revision === 'main' ? null : revision, selector };
}

function parseAddress(address: string): HubReference | null {
  const { pathname, searchParams } = new URL(address.replace(HUB_ADDRESS, 'https://huggingface.co/'));
  const path = pathname.slice(1).replace(/\/$/, '');
  const page = PAGE_PATH.exec(path)?.groups;
  const reference = fromGroups(page ?? SHORT_FORM.exec(path)?.groups);
  if (!reference) return null;
  const selector = reference.selector && percentDecode(reference.selector);
  return {
    repo: reference.repo,
    revision: reference.revision && percentDecode(reference.revision),
    // The page of a folder or of some other file still names the repository.
    selector: searchParams.get('show_file_info') ?? (page && !/\.gguf$/i.test(path) ? null : selector),
  };
}

/** A mistyped path must not become a request to the hub, so anything that could be a path is one. */
function parseBareRepo(text: string): HubReference | null {
  const reference = fromGroups(SHORT_FORM.exec(text)?.groups);
  if (!reference || /\.(gguf|safetensors|bin)$/i.test(reference.repo)) return null;
  return existsSync(text.slice(0, text.indexOf('/'))) ? null : reference;
}

/** The repository that `text` names, or null if it should be read as a path. */
export function parseHubReference(text: string): HubReference | null {
  const prefixed = /^hf:(\/\/)?(?<rest>.*)/is.exec(text)?.groups?.rest;
  if (prefixed === undefined && !HUB_ADDRESS.test(text) && !/^https?:\/\//i.test(text)) {
    return parseBareRepo(text);
  }
  const rest = prefixed ?? text;
  const reference = HUB_ADDRESS.test(rest) ? parseAddress(rest) : fromGroups(SHORT_FORM.exec(rest)?.groups);
  if (reference) return reference;
  throw new Error(
    `"${text}" does not name a model on Hugging Face. Write hf:owner/repo or hf:owner/repo:QUANT, or paste the address of the model's page.`,
  );
}

export function formatHubReference({ repo, revision, selector }: HubReference): string {
  return `hf:${repo}${revision === null ? '' : `@${revision}`}${selector === null ? '' : `:${selector}`}`;
}
