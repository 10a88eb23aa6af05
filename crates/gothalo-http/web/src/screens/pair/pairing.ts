// Trading a code for a bearer.

import { Client } from "../../api/client";
import { addMachine } from "../../state/machines";

export const ownBase = new URL(".", location.href).href;

export async function pair(base: string, code: string) {
  const paired = await new Client(base).post<{ bearer: string; server_id: string; server_name: string }>("/pair", {
    code,
    device_name: "Web app",
  });
  addMachine({ id: paired.server_id, name: paired.server_name, base, bearer: paired.bearer });
}
