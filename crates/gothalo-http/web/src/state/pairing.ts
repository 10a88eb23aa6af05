// Trading a code for a bearer, and giving the bearer up.

import { ApiError, Client } from "../api/client";
import type { Machine } from "./machine";
import { addMachine, machines, removeMachine } from "./machines";

export const ownBase = new URL(".", location.href).href;

export interface Invitation {
  address: string;
  code: string;
}

interface Paired {
  id: string;
  bearer: string;
  server_id: string;
  server_name: string;
  read_only?: boolean;
}

/** Reads the link of `gothalo pair --web`, or the JSON of `gothalo pair`. The address is empty if it names none. */
export function readInvitation(text: string): Invitation | undefined {
  const link = /^(https?:\/\/[^#\s]+)#pair=([\w-]+)$/i.exec(text.trim());
  if (link) return { address: link[1] ?? "", code: link[2] ?? "" };
  try {
    const { url = "", code } = JSON.parse(text);
    return typeof url === "string" && typeof code === "string" ? { address: url, code } : undefined;
  } catch {
    return undefined;
  }
}

function baseOf(address: string): string {
  const typed = address.trim();
  try {
    const url = new URL(typed.includes("://") ? typed : `${location.protocol}//${typed}`);
    if (/^https?:$/.test(url.protocol)) return url.origin + url.pathname.replace(/\/*$/, "/");
  } catch {
    // It gets the same words as an address of another scheme.
  }
  throw new Error("that is not a web address");
}

export async function pair({ address, code }: Invitation) {
  const base = baseOf(address);
  const request = { code, device_name: deviceName() };
  const paired = await new Client(base).post<Paired>("/pair", request).catch((error) => {
    throw explained(error, base);
  });
  if (!paired?.bearer || !paired.server_id) throw new Error("that address is not a gothalo bridge");
  const replaced = machines.value.find((machine) => machine.base === base);
  const { id: device, bearer, server_id: id, server_name: name, read_only: readOnly } = paired;
  addMachine({ id, name, base, bearer, device, readOnly });
  // Nobody holds the earlier bearer now, so it should not stay among the bridge's devices.
  if (replaced?.id === id) replaced.post("/unpair").catch(() => undefined);
}

/** Has the bridge revoke this device, and then forgets all about it. */
export async function signOut(machine: Machine) {
  await machine.post("/unpair", {}, { retryMs: 0 }).catch((error) => {
    if (!(error instanceof ApiError && error.status === 401)) throw error;
  });
  removeMachine(machine);
}

function explained(error: unknown, base: string): unknown {
  if (!(error instanceof ApiError)) return new Error("that address is not a gothalo bridge");
  if (error.status === 403 && error.message.includes("code")) {
    return new Error("That code is wrong, used or over five minutes old. Run “gothalo pair --web” for another.");
  }
  if (error.status !== 0 || base.startsWith(`${location.origin}/`)) return error;
  if (location.protocol === "https:" && base.startsWith("http:")) {
    return new Error("This app came over HTTPS, so the browser lets it reach only HTTPS addresses.");
  }
  const setting = `GOTHALO_ALLOWED_ORIGINS=${location.origin}`;
  return new Error(`${error.message} If it is running, let this app in: restart it with ${setting}.`);
}

/** An iPad calls itself a Mac. */
export const isApplePhone = /iPhone|iPad|Macintosh/.test(navigator.userAgent) && navigator.maxTouchPoints > 1;

function deviceName(): string {
  const system = /iPhone|iPad|Android|Mac|Windows|Linux(?!.*Android)/.exec(navigator.userAgent)?.[0];
  return `Web app${system ? ` on ${system === "Mac" && isApplePhone ? "iPad" : system}` : ""}`;
}
