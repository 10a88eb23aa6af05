import { useEffect, useRef } from "preact/hooks";

/** Stands for more to come, and calls back when scrolling brings it near. Give it a new key for each batch. */
export function WhenNear({ label, onNear }: { label: string; onNear(): void }) {
  const mark = useRef<HTMLDivElement>(null);
  useEffect(() => {
    const options = { root: mark.current?.closest(".scroll"), rootMargin: "600px" };
    const observer = new IntersectionObserver((seen) => seen.some((it) => it.isIntersecting) && onNear(), options);
    if (mark.current) observer.observe(mark.current);
    return () => observer.disconnect();
  }, []);
  return (
    <div ref={mark} class="near" role="progressbar" aria-label={label}>
      <span class="spinner" />
    </div>
  );
}
