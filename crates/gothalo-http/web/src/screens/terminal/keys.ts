// The keys that a phone's keyboard lacks.

import { ArrowDown, ArrowLeft, ArrowRight, ArrowUp, CornerDownLeft, type IconNode } from "lucide";

export interface Key {
  name: string;
  /** The bridge turns an arrow into the form that the program expects. */
  bytes: string;
  icon?: IconNode;
}

export const NAMED: Key[] = [
  { name: "Esc", bytes: "\x1b" },
  { name: "Tab", bytes: "\t" },
];

export const DRAWN: Key[] = [
  { name: "Left", bytes: "\x1b[D", icon: ArrowLeft },
  { name: "Down", bytes: "\x1b[B", icon: ArrowDown },
  { name: "Up", bytes: "\x1b[A", icon: ArrowUp },
  { name: "Right", bytes: "\x1b[C", icon: ArrowRight },
  { name: "Enter", bytes: "\r", icon: CornerDownLeft },
];

/** What a terminal sends for this input while Ctrl is held. */
export function withControl(input: string): string {
  if (/^[@-_a-z ]$/.test(input)) return String.fromCharCode(input.charCodeAt(0) & 0x1f);
  const arrow = input.startsWith("\x1b") && /^[[O]([A-D])$/.exec(input.slice(1));
  return arrow ? `\x1b[1;5${arrow[1]}` : input;
}
