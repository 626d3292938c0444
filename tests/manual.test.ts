import { existsSync, globSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { marked, type Token } from 'marked';
import { expect, test } from 'vitest';
import { ROOT } from '../main/support/installation.ts';

const PAGES = globSync(['*.md', 'docs/**/*.md'], { cwd: ROOT });
const SOURCE_PATH = /^(\.ci|\.github|bench|contract|docs|main|native|preload|renderer|scripts|tests)\//;

/** Every token of a page, including those inside tables and lists. */
function tokensOf(path: string) {
  const tokens: Token[] = [];
  void marked.walkTokens(marked.lexer(readFileSync(path, 'utf8')), (token) => void tokens.push(token));
  return tokens;
}

/** The anchors that GitHub makes of a page's headings. */
function anchorsOf(path: string) {
  return tokensOf(path)
    .flatMap((token) => (token.type === 'heading' ? [token.text.toLowerCase()] : []))
    .map((heading) => heading.replaceAll(/[^\p{L}\p{N} _-]/gu, '').replaceAll(' ', '-'));
}

function linksIn(token: Token): string[] {
  if (token.type === 'link' || token.type === 'image') return [token.href];
  return token.type === 'html' ? (token.raw.match(/(?<=\b(?:src|srcset|href)=")[^"]+/g) ?? []) : [];
}

function resolves(link: string, page: string) {
  const [file, anchor] = link.split('#');
  const target = file ? join(dirname(page), file) : page;
  return existsSync(target) && (anchor === undefined || anchorsOf(target).includes(anchor));
}

test.each(PAGES)('the links and source paths in %s exist', (page) => {
  const path = join(ROOT, page);
  const tokens = tokensOf(path);
  const links = tokens.flatMap(linksIn).filter((link) => !URL.canParse(link));
  const sourcePaths = tokens
    .flatMap((token) => (token.type === 'codespan' || token.type === 'code' ? token.text.split(/\s/) : []))
    .filter((word) => SOURCE_PATH.test(word));
  expect({
    links: links.filter((link) => !resolves(link, path)),
    sourcePaths: sourcePaths.filter((pattern) => globSync(pattern, { cwd: ROOT }).length === 0),
  }).toEqual({ links: [], sourcePaths: [] });
});
