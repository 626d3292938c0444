// Loaded into the engine. It makes three messages costly to tokenise, on whichever thread that is done: "Hold" takes
// for as long as the file GESSO_TEST_HOLD exists, "Spin" keeps the addon busy for ever, and "Hoard" takes all the
// memory that it can get.
const { existsSync, writeSync } = process.getBuiltinModule('node:fs');
const { createRequire } = process.getBuiltinModule('node:module');

const addon = createRequire(__filename)('../../../build/gesso.node');
const { Tokenizer } = addon;
const { tokenize } = Tokenizer.prototype;
const nothing = new Int32Array(new SharedArrayBuffer(4));

function costly(text) {
  if (text.includes('Hold') && existsSync(process.env.GESSO_TEST_HOLD)) {
    writeSync(2, 'holding\n');
    while (existsSync(process.env.GESSO_TEST_HOLD)) Atomics.wait(nothing, 0, 0, 5);
  }
  if (text.includes('Spin')) {
    writeSync(2, 'holding\n');
    for (;;) tokenize.call(this, 'word '.repeat(3000));
  }
  if (text.includes('Hoard')) for (const hoard = []; ;) hoard.push(new Array(10_000).fill(0.5));
  return tokenize.call(this, text);
}

addon.Tokenizer = function (...args) {
  return Object.defineProperty(new Tokenizer(...args), 'tokenize', { value: costly });
};
