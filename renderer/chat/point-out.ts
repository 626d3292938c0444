const HIGHLIGHT = 'found';

function rangesOf(element: Element, words: string[]): Range[] {
  const ranges: Range[] = [];
  const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  for (let node = walker.nextNode(); node; node = walker.nextNode()) {
    const text = node.textContent ?? '';
    for (const word of new Set(words)) {
      for (let at = text.indexOf(word); at >= 0; at = text.indexOf(word, at + word.length)) {
        const range = new Range();
        range.setStart(node, at);
        range.setEnd(node, at + word.length);
        ranges.push(range);
      }
    }
  }
  return ranges;
}

/** The element around a word may be many screens tall, or a line of code many wide, so the word itself is centred. */
function centre(range: Range): void {
  for (let box = range.startContainer.parentElement; box; box = box.parentElement) {
    if (getComputedStyle(box).overflowX !== 'auto') continue;
    const [word, view] = [range.getBoundingClientRect(), box.getBoundingClientRect()];
    box.scrollBy(word.x - view.x - (view.width - word.width) / 2, word.y - view.y - view.height / 2);
  }
}

/** Scrolls to the first of these words in a message, and marks them all, until the returned function is called. */
export function pointOut(message: HTMLElement, words: string[]): () => void {
  const ranges = rangesOf(message, words);
  CSS.highlights.set(HIGHLIGHT, new Highlight(...ranges));
  message.focus({ preventScroll: true });
  message.scrollIntoView();
  if (ranges[0]) centre(ranges[0]);
  return () => {
    CSS.highlights.delete(HIGHLIGHT);
  };
}
