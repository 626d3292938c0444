import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { chromium } from 'playwright-core';

const NAMES = ['chromium', 'chromium-browser', 'google-chrome', 'google-chrome-stable'];
/** The same pages without the browser's own interface, which takes a third of a test's time. Benchmarks keep it. */
const HEADLESS_SHELLS = ['chromium-headless-shell', 'chrome-headless-shell'];
const USUAL_PLACES = [
  '/Applications/Google Chrome.app/Contents/MacOS/Google Chrome',
  'C:\\Program Files\\Google\\Chrome\\Application\\chrome.exe',
  'C:\\Program Files (x86)\\Microsoft\\Edge\\Application\\msedge.exe',
];
const FLAGS = [
  '--disable-gpu',
  '--disable-quic',
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
];

export const NO_CHROMIUM = 'Chromium was not found. Install it, or set GESSO_CHROMIUM to its path.';

export function findChromium(names = NAMES) {
  const folders = (process.env.PATH ?? '').split(delimiter);
  const onPath = names.flatMap((name) => folders.map((folder) => join(folder, name)));
  const { GESSO_CHROMIUM } = process.env;
  return (GESSO_CHROMIUM ? [GESSO_CHROMIUM] : [...onPath, ...USUAL_PLACES]).find((path) => existsSync(path));
}

export function launchChromium({ preferShell = false } = {}) {
  const executablePath = findChromium(preferShell ? [...HEADLESS_SHELLS, ...NAMES] : NAMES);
  if (!executablePath) throw new Error(NO_CHROMIUM);
  return chromium.launch({ executablePath, args: FLAGS });
}
