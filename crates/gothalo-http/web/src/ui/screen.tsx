// The frame of every screen, and what stands in for missing content.

import { ChevronLeft, type IconNode } from "lucide";
import type { ComponentChildren } from "preact";
import { back } from "../router";
import { Button } from "./button";
import { Icon } from "./icon";

interface Props {
  title: string;
  subtitle?: ComponentChildren;
  /** Shows a back button, which goes to this path if there is no history. */
  back?: string;
  actions?: ComponentChildren;
  /** Stays under the title. */
  top?: ComponentChildren;
  /** Stays at the bottom, in reach of the thumb. */
  footer?: ComponentChildren;
  /** The children get the whole space as a flex column, and scroll by themselves. */
  fill?: boolean;
  children: ComponentChildren;
}

export function Screen(props: Props) {
  return (
    <div class="screen">
      <header class={props.back ? "bar nested" : "bar"}>
        {props.back && <Button kind="quiet" icon={ChevronLeft} label="Back" onClick={() => back(props.back)} />}
        <div class="bar-title">
          <h1 class="clip">{props.title}</h1>
          {props.subtitle && <p class="clip">{props.subtitle}</p>}
        </div>
        {props.actions}
      </header>
      {props.top}
      {props.fill ? (
        <div class="fill">{props.children}</div>
      ) : (
        <div class="scroll">
          <div class="page">{props.children}</div>
        </div>
      )}
      {props.footer && <div class="footer">{props.footer}</div>}
    </div>
  );
}

export function Empty(props: { icon: IconNode; title: string; children?: ComponentChildren }) {
  return (
    <div class="empty">
      <Icon of={props.icon} size={32} />
      <h2>{props.title}</h2>
      {props.children}
    </div>
  );
}

export function Loading() {
  return (
    <div class="empty loading" role="progressbar" aria-label="Loading">
      <span class="spinner" />
    </div>
  );
}
