import { execFileSync } from 'node:child_process';
import { expect, it } from 'vitest';
import { SNIPPETS } from '../../renderer/api/snippets.ts';

const model = `Ann's "best" $MODEL@box`;
const key = `it's-"a"-$KEY\\0123456789`;
const written = (language: string) =>
  SNIPPETS.filter((snippet) => snippet.language === language).map(({ write }) =>
    write({ address: 'ADDRESS', model, key }),
  );

it("a model's name and the key each stay one string in Python", () => {
  const keys = written('python').map((code) => JSON.parse(/key(?:=|": )(".*")/.exec(code)[1]));
  expect(keys).toEqual([key, key, key]);
  const names = written('python').map((code) => JSON.parse(/model=(.*),\n/.exec(code)[1]));
  expect(names).toEqual([model, model, model]);
});

it("a model's name and the key stay text in a shell", ({ skip }) => {
  skip(process.platform === 'win32', 'It needs a POSIX shell.');
  const printingItsArguments = String.raw`curl() { printf '%s\0' "$@"; }`;
  const script = `${printingItsArguments}\n${written('shell')[0]}`;
  const words = execFileSync('sh', ['-c', script], { encoding: 'utf8' }).split('\0');
  expect(words).toContain(`Authorization: Bearer ${key}`);
  expect(JSON.parse(words.at(-2)).model).toBe(model);
});
