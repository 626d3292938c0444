/*
 * A press often changes what the next one would meet: Send becomes Stop, a row takes a deleted row's place, the focus
 * moves on. So the second half of a double click, and an Enter that is doubled or held, are dropped here, before any
 * handler sees them. Controls that are meant to be pressed in quick succession lie inside a `data-stepper`.
 */

/** The usual double-click time. A longer one that the user has set shows in a click's `detail`. */
const DOUBLE_MS = 500;
/** How far a hand may slip between the two clicks. */
const SLIP_PX = 8;
/** How long the result of a click may take to show. */
const RESULT_MS = 2000;

const ROLES = ['button', 'checkbox', 'menuitem', 'menuitemradio', 'option', 'radio', 'switch', 'tab'];
const CONTROLS = ['a[href]', 'button', 'label', ...ROLES.map((role) => `[role=${role}]`)].join();
const ACTING_KEYS = ['Enter', 'Delete', 'Backspace'];

interface Press {
  /** Null on text, in a field or on empty space. */
  control: Element | null;
  /** When it came, or when what it was aimed at last changed. */
  time: number;
}

let lastClick: (Press & { x: number; y: number }) | null = null;
let lastKey: (Press & { key: string }) | null = null;

function controlOf(target: EventTarget | null): Element | null {
  return target instanceof Element ? target.closest(CONTROLS) : null;
}

function isStep(first: Press, control: Element | null): boolean {
  return control === first.control && Boolean(control?.closest('[data-stepper]'));
}

function drop(event: Event): void {
  event.stopImmediatePropagation();
  // Cancelling a pointer event would also keep back the mouse event that can hold the focus where it is.
  if (!event.type.startsWith('pointer')) event.preventDefault();
}

/** A slow result moves things under the pointer late, and the time for a second click then starts again. */
function watchResult(click: NonNullable<typeof lastClick>): void {
  const until = click.time + RESULT_MS;
  const nameOf = (control: Element | null): unknown => control?.ariaLabel ?? control?.textContent;
  let [seen, name] = [click.control, nameOf(click.control)];
  requestAnimationFrame(function look(now) {
    if (lastClick !== click || now > until) return;
    const control = controlOf(document.elementFromPoint(click.x, click.y));
    if (control !== seen || nameOf(control) !== name) click.time = now;
    [seen, name] = [control, nameOf(control)];
    requestAnimationFrame(look);
  });
}

function guardClicks(): void {
  /** Whether the press that is under way would be dropped if it were a second one, and whether it is. */
  let [suspect, dropping] = [false, false];

  function onPointerDown(event: PointerEvent): void {
    const { clientX: x, clientY: y, timeStamp: time } = event;
    const control = controlOf(event.target);
    const first = lastClick;
    [suspect, dropping, lastClick, lastKey] = [false, false, null, null];
    if (event.button !== 0) return;
    lastClick = { x, y, time, control };
    watchResult(lastClick);
    if (!first || Math.hypot(x - first.x, y - first.y) > SLIP_PX) return;

    // Two clicks on text select a word.
    suspect = (first.control ?? control) !== null && !isStep(first, control);
    dropping = suspect && time - first.time < DOUBLE_MS;
    if (!dropping) return;
    // A third click is as hasty, also where the first has left only a dialog's backdrop.
    lastClick.control ??= first.control;
    drop(event);
  }

  function onRest(event: MouseEvent): void {
    dropping ||= suspect && event.detail > 1;
    // A click with no count comes from a key or a script.
    if (dropping && (event.type !== 'click' || event.detail > 0)) drop(event);
  }

  addEventListener('pointerdown', onPointerDown, true);
  for (const type of ['mousedown', 'pointerup', 'mouseup', 'click'] as const)
    addEventListener(type, onRest, true);
}

function guardKeys(): void {
  function onKeyDown(event: KeyboardEvent): void {
    const { key, repeat, timeStamp: time } = event;
    const control = controlOf(event.target);
    const first = lastKey?.key === key ? lastKey : null;
    // Space presses a control, and elsewhere scrolls.
    const acts = ACTING_KEYS.includes(key) || (key === ' ' && (first?.control ?? control) !== null);
    lastClick = null;
    lastKey = acts && !event.isComposing ? { key, time, control: control ?? first?.control ?? null } : null;
    if (lastKey && first && (repeat || time - first.time < DOUBLE_MS) && !isStep(first, control)) drop(event);
  }

  addEventListener('keydown', onKeyDown, true);
  // A key that edited text may do so again at once.
  addEventListener('beforeinput', () => (lastKey = null), true);
}

export function ignoreSecondPresses(): void {
  guardClicks();
  guardKeys();
}
