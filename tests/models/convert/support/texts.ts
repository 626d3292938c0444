/** Texts on which pre-tokenizers disagree: digits, contractions, case, spaces, line ends and other scripts. */
export const TEXTS = [
  "The painter's studio wasn't cold, and THEY'RE sure it'll dry by 10:45.",
  'In 2024 she sold 1234567 prints at $3.50 each (about 12%).',
  'def mixPaint(x):\n    return x/2  # half\n\n\n\tend\r\n</a>/\n/b',
  '  two spaces first, and three last   ',
  'Crème brûlée, 絵の具と筆, краска 🎨!',
  'gesso and a gesso',
];

/** Long enough for rope scaling to show in the logits. */
export const PROMPT = TEXTS.join('\n');
