// An agent's Markdown. HTML in it shows as text, an image is only a link, and a link only leads to the web.

import DOMPurify, { type Config } from "dompurify";
import { Marked } from "marked";
import { useLayoutEffect, useRef } from "preact/hooks";

const escaped = (text: string) => text.replace(/[&<>"]/g, (it) => `&#${it.charCodeAt(0)};`);

const marked = new Marked({
  breaks: true,
  tokenizer: { html: () => undefined, tag: () => undefined },
  renderer: {
    image: ({ href, text }) => `<a href="${escaped(href)}">Image: ${escaped(text || href)}</a>`,
    checkbox: ({ checked }) => (checked ? "☑ " : "☐ "),
  },
});

const ALLOWED = {
  ALLOWED_TAGS:
    "a blockquote br code del em h1 h2 h3 h4 h5 h6 hr li ol p pre strong table tbody td th thead tr ul".split(" "),
  ALLOWED_ATTR: ["href", "class", "start", "align"],
  ADD_URI_SAFE_ATTR: ["start", "align"],
  ALLOWED_URI_REGEXP: /^(?:https?:\/\/|mailto:)/i,
  ALLOW_DATA_ATTR: false,
  ALLOW_ARIA_ATTR: false,
  RETURN_DOM_FRAGMENT: true,
} satisfies Config;

function rendered(text: string): DocumentFragment | string {
  try {
    return DOMPurify.sanitize(marked.parse(text, { async: false }), ALLOWED) ?? text;
  } catch {
    // Thousands of nested quotes overflow the parser's stack.
    return text;
  }
}

async function colour(code: Element) {
  const { highlight } = await import("./highlight");
  const html = highlight(code.textContent ?? "", code.className.replace("language-", "").toLowerCase());
  // The highlighter escapes all of the code.
  if (html) code.innerHTML = html;
}

export function Markdown({ text }: { text: string }) {
  const box = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const element = box.current;
    if (!element) return;
    element.replaceChildren(rendered(text));
    for (const link of element.querySelectorAll("a[href]"))
      Object.assign(link, { target: "_blank", rel: "noreferrer" });
    // What scrolls sideways must be in the keyboard's reach.
    for (const wide of element.querySelectorAll<HTMLElement>("pre, table")) wide.tabIndex = 0;
    // Offline, the code stays plain.
    for (const code of element.querySelectorAll("pre > code[class]")) colour(code).catch(() => undefined);
  }, [text]);
  return <div ref={box} class="markdown" />;
}
