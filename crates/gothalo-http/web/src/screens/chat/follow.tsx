// A list that stays at its end while it grows, unless the person has scrolled away to read.

import { ArrowDown } from "lucide";
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { Button } from "../../ui/button";

interface Props {
  /** The number of the first item. When it falls, what was in view stays in view. */
  first?: number;
  /** A new one brings the end into view. */
  cause?: string;
  /** Called as it grows with the end in view. */
  onEnd(): void;
  children: ComponentChildren;
}

/** Pixels from the end that count as the end, and past which there is a button to get back. */
const NEAR = 32;
const FAR = 400;

export function Follow({ first, cause, onEnd, children }: Props) {
  const scroller = useRef<HTMLDivElement>(null);
  const state = useRef({ following: true, top: 0, first }).current;
  const [far, setFar] = useState(false);
  const left = (box: HTMLElement) => box.scrollHeight - box.scrollTop - box.clientHeight;
  const toEnd = () => {
    state.following = true;
    scroller.current?.scrollTo(0, scroller.current.scrollHeight);
    state.top = scroller.current?.scrollTop ?? 0;
  };

  // Read before the page changes. Safari has no scroll anchoring, so it is done here for every browser.
  const before = first !== state.first && scroller.current ? left(scroller.current) : 0;
  useLayoutEffect(() => {
    const box = scroller.current;
    if (state.following) toEnd();
    else if (box && (first ?? 0) < (state.first ?? 0)) box.scrollTop += left(box) - before;
    state.first = first;
  }, [first]);
  useLayoutEffect(() => void (cause && toEnd()), [cause]);
  useLayoutEffect(() => {
    const box = scroller.current as HTMLElement;
    const observer = new ResizeObserver(() => {
      state.following ||= left(box) < NEAR;
      if (!state.following) return setFar(left(box) > FAR);
      toEnd();
      onEnd();
    });
    for (const element of [box, ...box.children]) observer.observe(element);
    return () => observer.disconnect();
  }, []);

  const scrolled = ({ currentTarget: box }: { currentTarget: HTMLElement }) => {
    if (left(box) < NEAR) state.following = true;
    else if (box.scrollTop < state.top) state.following = false;
    state.top = box.scrollTop;
    setFar(!state.following && left(box) > FAR);
  };
  // What is unfolded should grow downwards from the finger, and not push itself out of view.
  const clicked = ({ target }: Event) => {
    if ((target as Element).closest("summary")) state.following = false;
  };
  return (
    <div class="follow">
      {/* biome-ignore lint/a11y: the click only watches its summaries, which take the keyboard themselves. */}
      <section
        ref={scroller}
        class="scroll"
        aria-label="Conversation"
        // biome-ignore lint/a11y/noNoninteractiveTabindex: what scrolls must take the keyboard.
        tabIndex={0}
        onScroll={scrolled}
        onClick={clicked}
      >
        <div class="page">{children}</div>
      </section>
      {far && <Button class="to-end" icon={ArrowDown} label="Go to the end" onClick={toEnd} />}
    </div>
  );
}
