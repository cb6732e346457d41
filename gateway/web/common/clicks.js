// A double click or tap is one wish. Its first half may change the button, or move another under
// the finger, so the second half presses no button or link, unless that has `data-repeats`.

const DOUBLE_TAP_MS = 500;
const FINGER_PX = 40;
const MOUSE_PX = 4;

/** How long it takes to notice that the page has changed, and to stop tapping. */
const REACTION_MS = 1500;

/** @type {MouseEvent | undefined} */
let previous;
let isTouching = false;

/** @type {{click: MouseEvent, button: Element, until: number} | undefined} */
let guarded;

/** @type {(a: MouseEvent, b: MouseEvent) => boolean} */
const isSameSpot = (a, b) => Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY) < (isTouching ? FINGER_PX : MOUSE_PX);

/**
 * The system counts a mouse's clicks, but not every phone counts taps.
 * @param {MouseEvent} click
 * @param {Element} control
 */
function isRepeat(click, control) {
  if (click.detail > 1) return true;
  const isImpatient = guarded && click.timeStamp < guarded.until && isSameSpot(click, guarded.click);
  if (isImpatient && control !== guarded?.button && !control.closest("dialog")) return true;
  return isTouching && previous !== undefined && click.timeStamp - previous.timeStamp < DOUBLE_TAP_MS && isSameSpot(click, previous);
}

/**
 * Whoever waits for an answer taps again, at any pace. So until just after the answer, nothing
 * that takes the button's place can be pressed.
 * @template T
 * @param {Element} button that has just been pressed
 * @param {Promise<T>} answer
 */
export function guardSpot(button, answer) {
  const spot = previous && { click: previous, button, until: Infinity };
  guarded = spot;
  return answer.finally(() => spot && (spot.until = performance.now() + REACTION_MS));
}

export function ignoreSecondClicks() {
  addEventListener("pointerdown", ({ pointerType }) => (isTouching = pointerType !== "mouse"), { capture: true });
  addEventListener("click", (click) => {
    const isByKeyboard = click.detail === 0;
    const control = /** @type {Element} */ (click.target).closest(":is(a, button):not([data-repeats])");
    if (!isByKeyboard && control && isRepeat(click, control)) {
      click.preventDefault();
      click.stopPropagation();
    } else if (guarded && control?.closest("dialog") && guarded.until === Infinity) {
      // A dialog on the way to the answer, such as a captcha, is where the finger now is.
      guarded.click = click;
    } else if (guarded && !isSameSpot(click, guarded.click) && control) {
      guarded = undefined;
    }
    previous = isByKeyboard ? undefined : click;
  }, { capture: true });
}
