// Commands and changes, shown as the text that they are.

/** Characters that reorder or hide the text around them, and could make a command read as another. */
const UNSEEN = /[\u061c\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069\ufeff]/g;

export const revealed = (text: string) => text.replace(UNSEEN, (it) => `<U+${it.charCodeAt(0).toString(16)}>`);

/** A unified diff, or the numbered one of an agent's dialog. */
export function DiffText({ text }: { text: string }) {
  const lines = revealed(text).split("\n");
  return (
    <pre class="code diff">
      {lines.map((line, at) => {
        if (line.startsWith("@@") && at === 0 && /^[@\d\s,+-]+$/.test(line)) return null;
        const sign = /^(?: *\d+ )?([-+@])/.exec(line)?.[1] ?? "";
        return (
          <span key={at} class={{ "+": "added", "-": "removed", "@": "muted" }[sign]}>
            {line || " "}
          </span>
        );
      })}
    </pre>
  );
}

/** What a prompt decides on. */
export function Subject({ kind, text }: { kind?: string; text: string }) {
  if (kind === "edit" || kind === "write") return <DiffText text={text} />;
  return <pre class={kind === "plan" || kind === "review" ? "code prose" : "code"}>{revealed(text)}</pre>;
}
